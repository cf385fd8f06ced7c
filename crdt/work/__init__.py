"""Tasks and handoffs."""
