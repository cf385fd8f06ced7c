"""Joining a hive, and the commands for its devices and their addresses."""
