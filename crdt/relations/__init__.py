"""How two memories bear on each other: they say the same, conflict, or are distinct."""
