"""The MCP tools, which `hivenode mcp` serves on stdio and the node at `/mcp`.

Only `server.py` imports the SDK, which is slow to load.
"""
