"""The MCP server on stdio. It keeps no connection, so it outlives any restart of the node."""

from contextlib import suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.stdio import stdio_server

from hivenode.cli.agents.calls import ToolCall, ToolCalls
from hivenode.node.mcp.schemas import input_schema
from hivenode.node.mcp.server import Answer, make_server, named_session
from hivenode.node.mcp.tools import TOOLS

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


def serve(calls: ToolCalls) -> None:
    async def answer(context: ServerRequestContext[Any], asked: types.CallToolRequestParams) -> Answer:
        roots = await _root_uris(context, asked) if calls.needs_roots else []
        if isinstance(roots, types.InputRequiredResult):
            return roots
        client = context.session.client_params
        name = client.client_info.name if client else None
        call = ToolCall(asked.name, asked.arguments or {}, name, named_session(context), roots)
        return await anyio.to_thread.run_sync(calls.answer, call, abandon_on_cancel=True)

    async def run() -> None:
        server = make_server(TOOLS if calls.first_home else {}, input_schema, answer)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)
