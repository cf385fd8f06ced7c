"""The commands for notes."""
