"""The MCP server. It keeps no connection, so it outlives any restart of the node."""

import json
from contextlib import suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from hivenode.cli.agents.advice import reworded
from hivenode.cli.agents.calls import ToolCall, ToolCalls
from hivenode.cli.agents.guidance import INSTRUCTIONS
from hivenode.cli.agents.tools import TOOLS, input_schema
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION

_ROOTS_SECONDS = 3


async def _root_uris(
    context: ServerRequestContext[Any], asked: types.CallToolRequestParams
) -> list[str] | types.InputRequiredResult:
    """The folders that the client has open. They are asked for on each call, because they can change."""
    session, listed = context.session, (asked.input_responses or {}).get("roots")
    if not (session.client_capabilities and session.client_capabilities.roots is not None):
        return []
    if session.can_send_request:
        with suppress(MCPError, ValueError), anyio.move_on_after(_ROOTS_SECONDS):
            listed = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
    elif asked.request_state is None:
        # Since the protocol of July 2026, a server asks by having the client repeat its call with the answer.
        return types.InputRequiredResult(
            input_requests={"roots": types.ListRootsRequest()}, request_state="asked for roots"
        )
    return [str(root.uri) for root in listed.roots] if isinstance(listed, types.ListRootsResult) else []


def _named_session(context: ServerRequestContext[Any]) -> str | None:
    """The session that a call names, if any. Codex names it, because all of its windows are one process."""
    meta: dict[str, Any] = dict(context.meta or {})
    session = meta.get("sessionId") or meta.get("threadId")
    return session if isinstance(session, str) else None


def serve(calls: ToolCalls) -> None:
    is_enabled = calls.first_home is not None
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
    ) -> types.CallToolResult | types.InputRequiredResult:
        roots = await _root_uris(context, asked) if calls.needs_roots else []
        if isinstance(roots, types.InputRequiredResult):
            return roots
        client = context.session.client_params
        name = client.client_info.name if client else None
        call = ToolCall(asked.name, asked.arguments or {}, name, _named_session(context), roots)
        try:
            reply = await anyio.to_thread.run_sync(calls.answer, call, abandon_on_cancel=True)
        except HivenodeError as error:
            text = f"{error.code}: {reworded(error.message)}"
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        if isinstance(reply, str):
            return types.CallToolResult(content=[types.TextContent(text=reply)])
        text = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=reply)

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
