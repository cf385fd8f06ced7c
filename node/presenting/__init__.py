"""Stored views as clients see them."""
