"""The API as other machines reach it: with scoped tokens only, and with MCP at `/mcp`."""

import asyncio
import time
from urllib.parse import urlsplit

from aiohttp import web

from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.access.tokens import NoValidToken
from hivenode.node.api.remote_mcp import RemoteMcp
from hivenode.node.api.server import Api, failure, json_response
from hivenode.node.dashboard.pages import page_at
from hivenode.node.node import Node
from hivenode.node.peers.listener import Connection
from hivenode.node.schema.operation import Failure, Problem

_WINDOW_SECONDS = 60
_REMEMBERED_ADDRESSES = 10_000
# An address that has failed too often waits this long for each further refusal.
_DELAY_SECONDS = 0.25


class RemoteApi:
    def __init__(self, api: Api, node: Node) -> None:
        self._api = api
        self._listener = node.remote_listener
        self._mcp = RemoteMcp(api, node)
        # By address, when its latest minute of failures began, and how many there have been in it.
        self._failures: dict[str | None, tuple[float, int]] = {}

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if not self._is_addressed_well(request):
            message = (
                "this node does not go by that Host, or is not that Origin; `start --api-name` adds a name"
            )
            return json_response(Failure(Problem("unauthorized", message)), 403)
        return await self._api.guarded(request, self._answer(request))

    def _is_addressed_well(self, request: web.BaseRequest) -> bool:
        """A browser names the page that makes a call. Only the node's own dashboard may."""
        host, origin = request.headers.get("Host", "").lower(), request.headers.get("Origin")
        try:
            is_own_page = origin is None or urlsplit(origin.lower()).netloc == host
            return is_own_page and self._listener.is_own_name(urlsplit(f"//{host}").hostname or "")
        except ValueError:
            return False

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        try:
            is_open = request.path in ("/sign-in", "/openapi.json") or page_at(request.path) is not None
            scope = None if is_open else self._api.scope_of(request, is_remote=True)
            if scope and isinstance(request.protocol, Connection):
                request.protocol.stop_timing()
            if scope and request.path == "/mcp":
                return await self._mcp.answer(request, scope)
            return await self._api.answer(request, is_remote=True)
        except NoValidToken as error:
            return await self._refuse(request, error)

    async def _refuse(self, request: web.BaseRequest, error: HivenodeError) -> web.Response:
        """A valid token is never held up, since all the callers behind a proxy have one address."""
        now = time.monotonic()
        began, count = self._failures.pop(request.remote, (now, 0))
        began, count = (now, 1) if now - began > _WINDOW_SECONDS else (began, count + 1)
        self._failures[request.remote] = began, count
        if len(self._failures) > _REMEMBERED_ADDRESSES:
            del self._failures[next(iter(self._failures))]
        if count <= limits.FAILED_ATTEMPTS:
            response = failure(error.code, error.message)
            response.headers["WWW-Authenticate"] = 'Bearer realm="hivenode"'
            return response
        await asyncio.sleep(_DELAY_SECONDS)
        response = failure("quota", f"too many failed attempts from this address; {error.message}")
        response.headers["Retry-After"] = str(int(began + _WINDOW_SECONDS - now) + 1)
        response.force_close()
        return response
