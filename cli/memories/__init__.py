"""The commands that write, find and explain memories."""
