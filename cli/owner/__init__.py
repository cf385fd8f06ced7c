"""The owner key, and the only commands that may touch it."""
