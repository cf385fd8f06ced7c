"""An MCP server with hivenode's tools, for any transport."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION
from hivenode.node.mcp.advice import reworded
from hivenode.node.mcp.guidance import INSTRUCTIONS
from hivenode.node.mcp.tools import Tool

Answer = str | dict[str, Any] | types.InputRequiredResult


def named_session(context: ServerRequestContext[Any]) -> str | None:
    """The session that a call names, if any. Codex names it, because all of its windows are one process."""
    meta: dict[str, Any] = dict(context.meta or {})
    session = meta.get("sessionId") or meta.get("threadId")
    return session if isinstance(session, str) else None


def make_server(
    tools: Mapping[str, Tool],
    schema_of: Callable[[Tool], dict[str, Any]],
    answer: Callable[[ServerRequestContext[Any], types.CallToolRequestParams], Awaitable[Answer]],
    instructions: str = INSTRUCTIONS,
) -> Server[Any]:
    """`answer` gives text or JSON data for the model, or raises HivenodeError."""
    listed = [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=schema_of(tool),
            annotations=types.ToolAnnotations(
                read_only_hint=tool.only_reads,
                # This hint means nothing for a tool that only reads.
                destructive_hint=None if tool.only_reads else False,
                open_world_hint=False,
            ),
        )
        for name, tool in tools.items()
    ]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: ServerRequestContext[Any], asked: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            reply = await answer(context, asked)
        except HivenodeError as error:
            text = f"{error.code}: {reworded(error.message)}"
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        if isinstance(reply, types.InputRequiredResult):
            return reply
        if isinstance(reply, str):
            return types.CallToolResult(content=[types.TextContent(text=reply)])
        text = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=reply)

    return Server(
        "hivenode",
        version=VERSION,
        instructions=instructions if tools else None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
