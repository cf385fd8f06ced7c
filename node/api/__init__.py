"""The local HTTP API: its guard, its routes and a handler for each operation."""
