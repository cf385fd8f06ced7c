"""The local HTTP API: its guard, its routes and its description."""
