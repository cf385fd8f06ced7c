"""What other programs keep for themselves: settings on this node, and links in the hive."""
