"""The commands that list what needs attention."""
