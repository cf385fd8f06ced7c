"""The commands for entities and projects."""
