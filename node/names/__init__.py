"""Entities, projects and their aliases."""
