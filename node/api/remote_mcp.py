"""MCP over streamable HTTP. The SDK keeps the transport's rules, and this connects it to aiohttp and the API.

The server holds no state between requests, so a client outlives a restart of the node. It still gives each
client a session id, which serves as that client's session in the hive.
"""

import asyncio
import secrets
from collections.abc import Mapping, MutableMapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

import msgspec
from aiohttp import web

from hivenode.crdt import limits as format_limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.access.scope import Scope
from hivenode.node.advice import with_advice
from hivenode.node.api.server import Api, read_body
from hivenode.node.mcp.guidance import REMOTE_INSTRUCTIONS
from hivenode.node.mcp.replies import for_model
from hivenode.node.mcp.requests import goes_into_a_project, request_for
from hivenode.node.mcp.schemas import remote_input_schema
from hivenode.node.mcp.tools import TOOLS, tool_named
from hivenode.node.node import Node
from hivenode.node.presence.handlers import end_session
from hivenode.node.schema.context import Injected
from hivenode.node.schema.fields import Caller
from hivenode.node.schema.operation import OPERATIONS, Request

if TYPE_CHECKING:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

_SESSION_HEADER = "Mcp-Session-Id"
_SESSION_PREFIX = "mcp-"


class RemoteMcp:
    def __init__(self, api: Api, node: Node) -> None:
        self._api = api
        self._node = node
        self._manager: asyncio.Future[StreamableHTTPSessionManager] | None = None
        self._running: asyncio.Task[None] | None = None

    async def answer(self, request: web.BaseRequest, scope: Scope) -> web.Response:
        if not scope.id:
            raise HivenodeError("unauthorized", "MCP needs a token from `hivenode token create`")
        session = request.headers.get(_SESSION_HEADER, "").strip()[: format_limits.NAME_CHARS] or None
        if request.method == "DELETE" and session:
            for hive in self._node.hives.all():
                end_session(hive.presence, Caller(session=session), scope)
            return web.Response(status=204)
        # The server never speaks first, so it offers no stream to listen on.
        if request.method != "POST":
            return web.Response(status=405, headers={"Allow": "POST, DELETE"})
        body = await read_body(request)
        if len(body) > limits.MCP_REQUEST_BYTES:
            raise HivenodeError(
                "too_large", f"an MCP request can be {limits.MCP_REQUEST_BYTES >> 20} MiB at most; send less"
            )
        caller = {"scope": scope, "session": session, "project": request.query.get("project")}
        response = await _through_asgi(await self._started(), request, body, caller)
        if response.status == 200 and _is_a_handshake(body):
            response.headers[_SESSION_HEADER] = _SESSION_PREFIX + secrets.token_hex(16)
        return response

    async def _started(self) -> "StreamableHTTPSessionManager":
        """The SDK takes a second and much memory to load, so that waits for the first client."""
        if self._manager is None:
            self._manager = asyncio.get_running_loop().create_future()
            self._running = asyncio.create_task(self._run(self._manager))
        return await asyncio.shield(self._manager)

    async def _run(self, started: "asyncio.Future[StreamableHTTPSessionManager]") -> None:
        try:
            sdk = await asyncio.to_thread(import_module, "mcp.server.streamable_http_manager")
            from hivenode.node.mcp.server import make_server, named_session

            async def answer(context: Any, asked: Any) -> str | dict[str, Any]:
                caller = context.request.scope["hivenode"]
                session = named_session(context) or caller["session"]
                return await self._call(
                    asked.name, asked.arguments or {}, caller["scope"], session, caller["project"]
                )

            server = make_server(TOOLS, remote_input_schema, answer, REMOTE_INSTRUCTIONS)
            manager = sdk.StreamableHTTPSessionManager(
                server, json_response=True, stateless=True, max_request_body_size=limits.REQUEST_BYTES
            )
            async with manager.run():
                started.set_result(manager)
                await asyncio.Event().wait()
        except Exception as error:
            self._manager = None
            if not started.done():
                started.set_exception(error)

    async def _call(
        self, name: str, given: Mapping[str, Any], scope: Scope, session: str | None, project: str | None
    ) -> str | dict[str, Any]:
        tool, arguments = tool_named(name), dict(given)
        project = (arguments.pop("project", None) if tool.takes_folder() else None) or project
        project = project or scope.only_project
        is_full = arguments.pop("full", None) in (True, "true") if tool.takes_full() else False
        request = request_for(tool, arguments, {"session": session, "project": project})
        if project is None and goes_into_a_project(request):
            raise HivenodeError(
                "invalid", "give the project's name as `project`, or set `global` if it is for all"
            )

        async def decoded() -> Request[Any]:
            return request

        try:
            reply = await self._api.perform(OPERATIONS[type(request)], decoded, scope, {})
        except HivenodeError as error:
            raise HivenodeError(error.code, with_advice(error)) from error
        if isinstance(reply, Injected):
            return reply.text or "Nothing is relevant."
        query = getattr(request, "query", None)
        return for_model(msgspec.to_builtins(reply), query=query, is_full=is_full or not tool.lists(request))


class _Message(msgspec.Struct):
    method: str = ""


def _is_a_handshake(body: bytes) -> bool:
    try:
        return msgspec.json.decode(body, type=_Message).method == "initialize"
    except ValueError:
        return False


async def _through_asgi(
    manager: "StreamableHTTPSessionManager", request: web.BaseRequest, body: bytes, caller: dict[str, Any]
) -> web.Response:
    """Give the SDK one whole request, and collect its one whole response."""
    incoming: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body, "more_body": False})
    response, parts = web.Response(), []

    async def send(message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            response.set_status(message["status"])
            response.headers.extend(
                (name.decode(), value.decode()) for name, value in message.get("headers", ())
            )
        else:
            parts.append(message.get("body", b""))

    scope = {
        "type": "http",
        "method": request.method,
        "scheme": request.scheme,
        "path": request.path,
        "query_string": b"",
        "headers": [(name.lower(), value) for name, value in request.raw_headers],
        "hivenode": caller,
    }
    await manager.handle_request(scope, incoming.get, send)
    response.body = b"".join(parts)
    return response
