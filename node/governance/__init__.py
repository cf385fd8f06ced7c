"""What the node does for the owner's commands. It prepares and stores acts, and never holds the owner key."""
