"""The signed logs: keys, entries, bodies in general, and the grow-only set that holds them."""
