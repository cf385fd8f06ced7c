"""The page for people, and who may use it."""
