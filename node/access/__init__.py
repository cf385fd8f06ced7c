"""Who is calling the local API, and what they may see and write."""
