"""The commands that leave and list handoffs."""
