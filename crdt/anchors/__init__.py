"""Anchors: what a memory records about the code that it describes."""
