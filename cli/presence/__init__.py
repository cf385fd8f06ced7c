"""The commands that say who is working where."""
