"""The command that prints an agent's context."""
