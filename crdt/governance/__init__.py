"""The owner's acts, and what they add up to: who is a member, which entries count, and what is hidden."""
