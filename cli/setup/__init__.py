"""Changing other programs' settings, and changing them back."""
