"""Leaving a handoff, and finding the one that a session should start with."""
