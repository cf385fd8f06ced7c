"""One call to a running node."""

import http.client
import math
from typing import TypeVar, cast

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home import Endpoint
from hivenode.node.schema.operation import OPERATIONS, Failure, Request

R = TypeVar("R")


def post(
    endpoint: Endpoint, request: Request[R], timeout_seconds: float | None, token: str | None = None
) -> R:
    """Raises HivenodeError if the node refuses, and OSError if it cannot be reached."""
    operation = OPERATIONS[type(request)]
    for field, value in msgspec.structs.asdict(request).items():
        # JSON would turn these into null, which reads as a field left out.
        if isinstance(value, float) and not math.isfinite(value):
            raise HivenodeError("invalid", f"`{field}` is {value}; give an ordinary number")
    try:
        body = msgspec.json.encode(request)
    except UnicodeEncodeError:
        raise HivenodeError("invalid", "the text is not valid Unicode; convert it to UTF-8 first") from None
    token = (token or endpoint.token).strip()
    if not (token.isascii() and token.isprintable()):
        raise HivenodeError("unauthorized", "that is not a token; copy it whole from `hivenode token create`")
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    connection = http.client.HTTPConnection(endpoint.url.removeprefix("http://"), timeout=timeout_seconds)
    try:
        connection.request("POST", f"/v1/{operation.name}", body, headers)
        response = connection.getresponse()
        if response.status == http.client.OK:
            return cast(R, msgspec.json.decode(response.read(), type=operation.reply))
        problem = msgspec.json.decode(response.read(), type=Failure).error
    except (http.client.HTTPException, msgspec.DecodeError) as error:
        raise ConnectionResetError(f"its answer was cut off or unreadable: {error}") from error
    finally:
        connection.close()
    raise HivenodeError(problem.code, problem.message)
