"""Stating, finding and explaining memories."""
