"""The local API: one route for each operation, behind one guard.

Loopback is not always local. A web page can reach it through DNS rebinding, and Tailscale's userspace mode
forwards the tailnet to it. So every call needs the token, and a foreign Host or Origin is refused.
"""

import hmac
import logging
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import msgspec
from aiohttp import web
from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.access import tokens
from hivenode.node.access.scope import UNBOUNDED, Scope
from hivenode.node.activity.recording import record_of_refusal, record_of_reply
from hivenode.node.advice import with_advice
from hivenode.node.api.openapi import openapi_document
from hivenode.node.api.routes import ROUTES
from hivenode.node.dashboard.pages import page_at
from hivenode.node.dashboard.permissions import (
    DASHBOARD_SCOPE,
    is_dashboard,
    require_allowed,
    require_known_code,
)
from hivenode.node.handlers import HANDLERS
from hivenode.node.health.metrics import CONTENT_TYPE, Metrics
from hivenode.node.hives.reach import Target
from hivenode.node.home.files import is_full_disk
from hivenode.node.node import Node
from hivenode.node.right_of_way import RIGHT_OF_WAY
from hivenode.node.routing import router
from hivenode.node.schema.decoding import decode_request
from hivenode.node.schema.fields import WriteFields
from hivenode.node.schema.operation import Failure, Operation, Problem, Request

_STATUSES = {
    "invalid": 400,
    "unauthorized": 401,
    "not_found": 404,
    "conflict": 409,
    "stale": 409,
    "forgotten": 410,
    "too_large": 413,
    "quota": 429,
    "internal": 500,
    "unavailable": 503,
}

# Any port is accepted, since a forwarded one seldom keeps its number. DNS rebinding cannot forge the name.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")

log = logging.getLogger(__name__)


class Api:
    """Answers requests whose Host and Origin have been checked, from this machine or from another."""

    def __init__(self, node: Node, token: str) -> None:
        self._node = node
        self._token = token.encode()
        self._metrics = Metrics(node.hive)
        # A handler that asks for a part that it may not have, or has no route, fails now and not when called.
        for operation in ROUTES.values():
            handler = HANDLERS[operation.request]
            node.parts_for(handler, Target.of(node.hive, UNBOUNDED))
            if not handler.is_admin and operation.name not in router.ROUTE_OF:
                raise TypeError(f"{operation.name} has no route in node/routing/router.py")

    async def handle(self, request: web.BaseRequest) -> web.Response:
        """Answer on loopback."""
        host, origin = request.headers.get("Host", "").lower(), request.headers.get("Origin")
        if not _LOOPBACK_HOST.fullmatch(host) or origin not in (None, f"http://{host}"):
            message = (
                "this API is for programs on its own machine; call the `url` in api.json, with no Origin"
            )
            return json_response(Failure(Problem("unauthorized", message)), 403)
        return await self.guarded(request, self.answer(request, is_remote=False))

    async def guarded(self, request: web.BaseRequest, answering: Awaitable[web.Response]) -> web.Response:
        try:
            return await answering
        except HivenodeError as error:
            self._metrics.refusals.labels(error.code).inc()
            return failure(error.code, with_advice(error))
        except ConnectionError:
            return failure("invalid", "the request was cut off; send it again")
        except Exception as error:
            if is_full_disk(error):
                return failure("unavailable", f"the disk of {self._node.home.path} is full; free some space")
            log.exception("%s failed", request.path[:100])
            return failure("internal", f"the node met a fault; the details are in {self._node.home.log_file}")

    async def answer(self, request: web.BaseRequest, *, is_remote: bool) -> web.Response:
        if (request.method, request.path) == ("GET", "/openapi.json"):
            return json_response(openapi_document())
        if request.method == "GET" and (page := page_at(request.path)) is not None:
            return page
        if (request.method, request.path) == ("POST", "/sign-in"):
            return json_response(
                {"token": self._node.dashboard_logins.sign_in(_bearer(request), is_remote=is_remote)}
            )
        scope = self.scope_of(request, is_remote=is_remote)
        if is_dashboard(scope):
            require_allowed(request.path.removeprefix("/v1/")[:100])
        if (request.method, request.path) == ("GET", "/metrics"):
            if scope.projects:
                raise HivenodeError(
                    "unauthorized", "these count the whole hive; use a token with no chosen projects"
                )
            return web.Response(body=self._metrics.render(), headers={"Content-Type": CONTENT_TYPE})
        operation = ROUTES.get(request.path)
        if operation is None:
            raise HivenodeError("not_found", "there is no such operation; GET /openapi.json lists them")
        if request.method != "POST":
            raise HivenodeError("invalid", f"{operation.name} takes POST, with a JSON object")

        async def decode() -> Request[Any]:
            return decode_request(operation.request, await read_body(request))

        return json_response(await self.perform(operation, decode, scope, request.headers))

    async def perform(
        self,
        operation: Operation,
        decode: Callable[[], Awaitable[Request[Any]]],
        scope: Scope,
        headers: Mapping[str, str],
    ) -> Any:
        """Carry out an operation, and log it. Its request is read only if the caller may make it."""
        activity, decoded = self._node.shared.activity, None
        # A page reads again at every change, and what a person looks at is not an agent's use of it.
        is_logged = operation.writes or not is_dashboard(scope)
        try:
            _require_permitted(operation, scope)
            decoded = await decode()
            if is_dashboard(scope):
                require_known_code(decoded, scope, self._node.known_checkouts)
            if is_dashboard(scope) and isinstance(decoded, WriteFields):
                decoded.channel, decoded.role = "told", "primary"
            started, RIGHT_OF_WAY.last_request = time.perf_counter(), time.monotonic()
            reply = await router.answer(self._node, operation, decoded, scope, headers)
        except HivenodeError as error:
            # The owner's refused requests are left out, since one may hold a string that is being erased.
            if is_logged and (scope.id or not HANDLERS[operation.request].is_admin):
                activity.add(record_of_refusal(operation.name, decoded, error, scope))
            raise
        self._metrics.seconds_of(operation.name).observe(time.perf_counter() - started)
        if is_logged and (record := record_of_reply(operation.name, decoded, reply, scope)):
            activity.add(record)
        return reply

    def scope_of(self, request: web.BaseRequest, *, is_remote: bool) -> Scope:
        token = _bearer(request)
        if not is_remote and hmac.compare_digest(token.encode(errors="replace"), self._token):
            return UNBOUNDED
        with self._node.hive.store.read() as replica:
            is_browser = self._node.dashboard_logins.knows(token, is_remote=is_remote)
            scope = DASHBOARD_SCOPE if is_browser else tokens.find(replica, tokens.id_of(token))
        if scope is None:
            sources = "one" if is_remote else "the one in api.json or"
            raise tokens.NoValidToken(
                "unauthorized",
                "the token is missing, wrong, expired or revoked; send `Authorization: Bearer TOKEN`, with "
                f"{sources} from `hivenode token create`",
            )
        return replace(scope, is_remote=True) if is_remote else scope


def _require_permitted(operation: Operation, scope: Scope) -> None:
    if scope is not UNBOUNDED and not is_dashboard(scope) and HANDLERS[operation.request].is_admin:
        advice = "run it on the node's own machine" if scope.is_remote else "use the one in api.json"
        raise HivenodeError("unauthorized", f"a scoped token cannot call {operation.name}; {advice}")
    if operation.writes:
        scope.require_writing()


def _bearer(request: web.BaseRequest) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


async def read_body(request: web.BaseRequest) -> bytes:
    body = bytearray()
    size = request.content_length or 0
    if size <= limits.REQUEST_BYTES and request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    while max(size, len(body)) <= limits.REQUEST_BYTES:
        if not (chunk := await request.content.readany()):
            return bytes(body)
        body += chunk
    raise HivenodeError(
        "too_large", f"a request can be {limits.REQUEST_BYTES >> 20} MiB at most; send it in parts"
    )


def json_response(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def failure(code: str, message: str) -> web.Response:
    return json_response(Failure(Problem(code, message)), _STATUSES[code])
