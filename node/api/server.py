"""The local API: one route for each operation, behind one guard.

Loopback is not always local. A web page can reach it through DNS rebinding, and Tailscale's userspace mode
forwards the tailnet to it. So every call needs the token, and a foreign Host or Origin is refused.
"""

import hmac
import logging
import time
from typing import Any

import msgspec
from aiohttp import web

from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.access import tokens
from hivenode.node.access.scope import UNBOUNDED, Scope
from hivenode.node.access.shown import memories_in
from hivenode.node.activity.recording import record_of_refusal, record_of_reply
from hivenode.node.advice import with_advice
from hivenode.node.api.openapi import openapi_document
from hivenode.node.api.routes import ROUTES
from hivenode.node.dashboard.logins import DASHBOARD_SCOPE, require_allowed
from hivenode.node.dashboard.pages import page_at
from hivenode.node.handlers import HANDLERS
from hivenode.node.health.metrics import CONTENT_TYPE, Metrics
from hivenode.node.names.first_remote import FirstRemotes
from hivenode.node.node import Node
from hivenode.node.presence.handlers import record_call
from hivenode.node.right_of_way import RIGHT_OF_WAY
from hivenode.node.schema.decoding import decode_request
from hivenode.node.schema.fields import Caller, WriteFields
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

log = logging.getLogger(__name__)


class Api:
    def __init__(self, node: Node, port: int, token: str) -> None:
        self._node = node
        self._token = token.encode()
        self._hosts = {f"{host}:{port}" for host in ("127.0.0.1", "localhost")}
        self._origins = {None, *(f"http://{host}" for host in self._hosts)}
        self._metrics = Metrics(node.hive)
        self._first_remotes = FirstRemotes(node.hive.scoped(UNBOUNDED), node.hive.search.index)
        # A handler that asks for a part that it may not have fails now, and not at its first call.
        for handler in HANDLERS.values():
            node.parts_for(handler, UNBOUNDED)

    async def handle(self, request: web.BaseRequest) -> web.Response:
        host, origin = request.headers.get("Host", "").lower(), request.headers.get("Origin")
        if host not in self._hosts or origin not in self._origins:
            message = (
                "this API is for programs on its own machine; call the `url` in api.json, with no Origin"
            )
            return _json(Failure(Problem("unauthorized", message)), 403)
        try:
            return await self._answer(request)
        except HivenodeError as error:
            self._metrics.refusals.labels(error.code).inc()
            return _failure(error.code, with_advice(error))
        except ConnectionError:
            return _failure("invalid", "the request was cut off; send it again")
        except Exception:
            log.exception("%s failed", request.path[:100])
            return _failure(
                "internal", f"the node met a fault; the details are in {self._node.home.log_file}"
            )

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        if (request.method, request.path) == ("GET", "/openapi.json"):
            return _json(openapi_document())
        if request.method == "GET" and (page := page_at(request.path)) is not None:
            return page
        if (request.method, request.path) == ("POST", "/sign-in"):
            return _json({"token": self._node.dashboard_logins.sign_in(_bearer(request))})
        scope = self._scope_of(request)
        if scope is DASHBOARD_SCOPE:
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
        activity, decoded = self._node.hive.activity, None
        try:
            _require_permitted(operation, scope)
            decoded = decode_request(operation.request, await _read_body(request))
            reply = await self._call(operation, decoded, request, scope)
        except HivenodeError as error:
            # The owner's refused requests are left out, since one may hold a string that is being erased.
            if scope.id or not HANDLERS[operation.request].is_admin:
                activity.add(record_of_refusal(operation.name, decoded, error, scope))
            raise
        if record := record_of_reply(operation.name, decoded, reply, scope):
            activity.add(record)
        return _json(reply)

    async def _call(
        self, operation: Operation, decoded: Request[Any], request: web.BaseRequest, scope: Scope
    ) -> object:
        handler = HANDLERS[operation.request]
        if scope is DASHBOARD_SCOPE and isinstance(decoded, WriteFields):
            decoded.channel, decoded.role = "told", "primary"
        started, RIGHT_OF_WAY.last_request = time.perf_counter(), time.monotonic()
        await self._first_remotes.follow(decoded, request.headers, scope)
        record_call(self._node.hive.presence, decoded, scope)
        try:
            reply = await handler.function(decoded, *self._node.parts_for(handler, scope))
        except HivenodeError as error:
            found_nothing = error.code == "not_found" and not handler.is_admin
            if found_nothing and (reason := self._node.hive.membership.why_memories_are_missing()):
                raise HivenodeError(error.code, reason) from error
            raise
        if isinstance(decoded, Caller) and decoded.session:
            self._node.hive.shown.note(decoded.session, memories_in(reply))
        self._metrics.seconds_of(operation.name).observe(time.perf_counter() - started)
        return reply

    def _scope_of(self, request: web.BaseRequest) -> Scope:
        token = _bearer(request)
        if hmac.compare_digest(token.encode(errors="replace"), self._token):
            return UNBOUNDED
        if self._node.dashboard_logins.knows(token):
            return DASHBOARD_SCOPE
        with self._node.hive.store.read() as replica:
            if scope := tokens.find(replica, tokens.id_of(token)):
                return scope
        raise HivenodeError(
            "unauthorized",
            "the token is missing, wrong or revoked; send `Authorization: Bearer TOKEN`, with the one in "
            "api.json or from `hivenode token create`",
        )


def _require_permitted(operation: Operation, scope: Scope) -> None:
    if scope is not UNBOUNDED and scope is not DASHBOARD_SCOPE and HANDLERS[operation.request].is_admin:
        raise HivenodeError(
            "unauthorized", f"a scoped token cannot call {operation.name}; use the one in api.json"
        )
    if operation.writes:
        scope.require_writing()


def _bearer(request: web.BaseRequest) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


async def _read_body(request: web.BaseRequest) -> bytes:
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


def _json(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def _failure(code: str, message: str) -> web.Response:
    return _json(Failure(Problem(code, message)), _STATUSES[code])
