"""Tasks: memories that can be offered, claimed for a while, closed and reopened."""
