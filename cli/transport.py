"""Makes one HTTP call to a running node."""

import math
import os
import socket
from typing import TypeVar, cast
from urllib.parse import quote

import msgspec

from hivenode.cli.project import folder_of
from hivenode.cli.remote import Remote
from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.home.layout import Endpoint
from hivenode.node.repository import FOLDER_HEADER
from hivenode.node.schema.operation import HIVE_HEADER, OPERATIONS, Failure, Request

# The node refuses a header of more than 8 kB.
_FOLDER_BYTES, _HIVE_CHARS = 4_000, 300

R = TypeVar("R")


def post(
    endpoint: Endpoint,
    request: Request[R],
    timeout_seconds: float | None,
    token: str | None = None,
    hive: str | None = None,
) -> R:
    """Send a request to the node on this machine, and return its reply.

    Raises HivenodeError if the node refuses, and OSError if the node cannot be reached.
    """
    body = _encoded(request)
    token, address = (token or endpoint.token).strip(), endpoint.url.removeprefix("http://")
    if not (token.isascii() and token.isprintable()):
        raise HivenodeError("unauthorized", "that is not a token; copy it whole from `hivenode token create`")
    head = (
        f"POST /v1/{OPERATIONS[type(request)].name} HTTP/1.0\r\nHost: {address}\r\n"
        f"Authorization: Bearer {token}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    )
    folder = os.fsencode(folder_of(getattr(request, "project", None)) or "")
    if 0 < len(folder) <= _FOLDER_BYTES:
        head += f"{FOLDER_HEADER}: {folder.hex()}\r\n"
    if hive:
        head += f"{HIVE_HEADER}: {quote(hive[:_HIVE_CHARS], errors='replace')}\r\n"
    host, _, port = address.rpartition(":")
    # In HTTP/1.0 the reply ends with the connection. `http.client` would add a tenth to every command's time.
    with socket.socket() as connection:
        connection.settimeout(timeout_seconds)
        connection.connect((host, int(port)))
        connection.sendall(head.encode() + b"\r\n" + body)
        with connection.makefile("rb") as stream:
            reply_head, _, reply = stream.read().partition(b"\r\n\r\n")
    try:
        return _decoded(request, reply, is_answered=reply_head[9:12] == b"200")
    except msgspec.DecodeError as error:
        raise ConnectionResetError(f"its answer was cut off or unreadable: {error}") from error


def post_remotely(remote: Remote, request: Request[R], timeout_seconds: float | None) -> R:
    """The same for a node on another machine. Every failure is a HivenodeError."""
    body = _encoded(request)
    try:
        status, reply = remote.post(OPERATIONS[type(request)].name, body, timeout_seconds)
    except OSError as error:
        raise HivenodeError(
            "unavailable",
            f"the node at {remote.url} cannot be reached ({error.strerror or error}); check that it runs "
            "with `--api-listen`, that this machine can reach it, and that its certificate is trusted here",
        ) from error
    except ValueError as error:
        raise HivenodeError("invalid", str(error)) from error
    try:
        return _decoded(request, reply, is_answered=status == 200)
    except msgspec.DecodeError as error:
        raise HivenodeError(
            "unavailable",
            f"{remote.url} answered with status {status}, and not as hivenode does; check the URL",
        ) from error


def _encoded(request: Request[R]) -> bytes:
    for field, value in msgspec.structs.asdict(request).items():
        # JSON would turn these into null, which reads as a field left out.
        if isinstance(value, float) and not math.isfinite(value):
            raise HivenodeError("invalid", f"`{field}` is {value}; give an ordinary number")
    try:
        body = msgspec.json.encode(request)
    except UnicodeEncodeError:
        raise HivenodeError("invalid", "the text is not valid Unicode; convert it to UTF-8 first") from None
    if len(body) > limits.REQUEST_BYTES:
        raise HivenodeError(
            "too_large", f"a request can be {limits.REQUEST_BYTES >> 20} MiB at most; send it in parts"
        )
    return body


def _decoded(request: Request[R], reply: bytes, *, is_answered: bool) -> R:
    if is_answered:
        return cast(R, msgspec.json.decode(reply, type=OPERATIONS[type(request)].reply))
    problem = msgspec.json.decode(reply, type=Failure).error
    raise HivenodeError(problem.code, problem.message)
