"""Working with words, for search, the write guard and replies alike."""
