"""Reads Markdown as a tree of elements, so that a page can show it without ever handling HTML."""
