"""The MCP server. It keeps no connection, so it outlives any restart of the node."""

import json
from collections.abc import Callable
from typing import Any

import anyio
import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from hivenode.cli.agents.guidance import INSTRUCTIONS
from hivenode.cli.agents.tools import TOOLS, input_schema
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION
from hivenode.node.schema.recall import Injected

# (tool, arguments, the client's name) to the operation's reply.
Call = Callable[[str, dict[str, Any], str | None], object]


def _brief(value: Any) -> Any:
    """A model pays for every field, and most of a memory's are empty."""
    if isinstance(value, list):
        return list(map(_brief, value))
    if not isinstance(value, dict):
        return value
    if "id" not in value:
        return {name: _brief(member) for name, member in value.items()}
    said = ("confidence", "in_context", "text")
    return {
        name: _brief(member)
        for name, member in value.items()
        if member or (name in said and member is not None)
    }


def serve(call: Call, *, is_enabled: bool) -> None:
    listed = [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=input_schema(tool),
            annotations=types.ToolAnnotations(
                read_only_hint=tool.only_reads, destructive_hint=False, open_world_hint=False
            ),
        )
        for name, tool in TOOLS.items()
        if is_enabled
    ]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: ServerRequestContext[Any], asked: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        try:
            reply = await anyio.to_thread.run_sync(
                call,
                asked.name,
                asked.arguments or {},
                client.client_info.name if client else None,
                abandon_on_cancel=True,
            )
        except HivenodeError as error:
            return types.CallToolResult(
                content=[types.TextContent(text=f"{error.code}: {error.message}")], is_error=True
            )
        if isinstance(reply, Injected):
            return types.CallToolResult(
                content=[types.TextContent(text=reply.text or "Nothing is relevant.")]
            )
        data = _brief(msgspec.to_builtins(reply))
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=data)

    async def run() -> None:
        server: Server[Any] = Server(
            "hivenode",
            version=VERSION,
            instructions=INSTRUCTIONS if is_enabled else None,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)
