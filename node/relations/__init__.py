"""Restatements, contradictions and other links between memories."""
