"""The set and its views on disk."""
