"""Writing, reading and listing notes."""
