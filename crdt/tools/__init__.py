"""The links that other programs keep between memories, each in its own namespace."""
