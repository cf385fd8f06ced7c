"""The `tool` commands, for a program's own settings and links."""
