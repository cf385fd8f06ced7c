"""Notes: documents that several devices edit at once."""
