"""The commands for further hives that need no owner key. The others are in `owner/`."""
