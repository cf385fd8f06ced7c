"""Connections to other devices."""
