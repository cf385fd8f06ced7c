"""Makes one HTTP call to a running node."""

import math
import os
import socket
from typing import TypeVar, cast

import msgspec

from hivenode.cli.project import folder_of
from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.home.layout import Endpoint
from hivenode.node.repository import FOLDER_HEADER
from hivenode.node.schema.operation import OPERATIONS, Failure, Request

# The node refuses a header of more than 8 kB.
_FOLDER_BYTES = 4_000

R = TypeVar("R")


def post(
    endpoint: Endpoint, request: Request[R], timeout_seconds: float | None, token: str | None = None
) -> R:
    """Send a request and return its reply.

    Raises HivenodeError if the node refuses, and OSError if the node cannot be reached.
    """
    operation = OPERATIONS[type(request)]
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
    token, address = (token or endpoint.token).strip(), endpoint.url.removeprefix("http://")
    if not (token.isascii() and token.isprintable()):
        raise HivenodeError("unauthorized", "that is not a token; copy it whole from `hivenode token create`")
    head = (
        f"POST /v1/{operation.name} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    )
    folder = os.fsencode(folder_of(getattr(request, "project", None)) or "")
    if 0 < len(folder) <= _FOLDER_BYTES:
        head += f"{FOLDER_HEADER}: {folder.hex()}\r\n"
    host, _, port = address.rpartition(":")
    # In HTTP/1.0 the reply ends with the connection. `http.client` would add a tenth to every command's time.
    with socket.socket() as connection:
        connection.settimeout(timeout_seconds)
        connection.connect((host, int(port)))
        connection.sendall(head.encode() + b"\r\n" + body)
        with connection.makefile("rb") as stream:
            reply_head, _, reply = stream.read().partition(b"\r\n\r\n")
    try:
        if reply_head[9:12] == b"200":
            return cast(R, msgspec.json.decode(reply, type=operation.reply))
        problem = msgspec.json.decode(reply, type=Failure).error
    except msgspec.DecodeError as error:
        raise ConnectionResetError(f"its answer was cut off or unreadable: {error}") from error
    raise HivenodeError(problem.code, problem.message)
