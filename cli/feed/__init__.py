"""The command that lists changes."""
