"""Handoffs: what one session leaves for the next to start with."""
