"""Units of time. Every time in the core is in milliseconds since 1970."""

DAY_MS = 86_400_000
