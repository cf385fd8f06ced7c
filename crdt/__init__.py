"""Entries, the set, governance, views and sync. Time, random bytes and storage come in as arguments."""
