"""Offering tasks to agents, and the view of who holds what."""
