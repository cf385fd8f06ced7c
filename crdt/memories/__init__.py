"""Memories: what entries say, who stands for it, and how far to believe it."""
