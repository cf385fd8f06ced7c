"""The command that leaves a handoff."""
