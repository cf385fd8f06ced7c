"""What agents' clients run: hooks, the MCP server and the Hermes provider."""
