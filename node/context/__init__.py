"""What agents are told without asking: the context block, and the hooks that deliver it."""
