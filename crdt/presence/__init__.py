"""Who is at work, and who is in whose way. Presence is gossiped, and never enters the set."""
