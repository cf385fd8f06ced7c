"""Ties memories to the code that they are about, and notices when that code changes."""
