"""The commands that look after the node itself: running, checking, backing up and restoring it."""
