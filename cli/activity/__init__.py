"""The commands for the activity log."""
