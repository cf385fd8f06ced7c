"""Offering each task to the best present agent. There is no leader, and nothing is launched."""
