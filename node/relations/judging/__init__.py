"""Whether a new memory restates, contradicts or is merely near an older one. Start with `judge`."""
