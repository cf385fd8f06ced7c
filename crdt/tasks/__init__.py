"""Tasks: memories that can be claimed for a while, closed and reopened."""
