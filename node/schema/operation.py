"""The table of operations. The HTTP routes, the OpenAPI document and the client all come from it."""

from collections.abc import Callable
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

import msgspec

from hivenode.node import limits

# In a call to the node, this header names the hive that the call is for. It is percent-encoded.
HIVE_HEADER = "Hivenode-Hive"

R = TypeVar("R")


class Request(msgspec.Struct, Generic[R], forbid_unknown_fields=True, omit_defaults=True):
    """The input of an operation whose reply is `R`."""

    most_bytes: ClassVar[int] = limits.REQUEST_BYTES


class Perform(Protocol):
    async def __call__(self, request: Request[R]) -> R:
        """Carry out a request, in whichever hive it belongs to."""


class Operation(NamedTuple):
    name: str
    request: type[Request[Any]]
    reply: type
    writes: bool


OPERATIONS: dict[type[Request[Any]], Operation] = {}

_Type = TypeVar("_Type", bound=type)
_RequestType = TypeVar("_RequestType", bound=type[Request[Any]])


def operation(name: str, reply: type, *, writes: bool) -> Callable[[_RequestType], _RequestType]:
    def register(request: _RequestType) -> _RequestType:
        OPERATIONS[request] = Operation(name, request, reply, writes)
        return request

    return register


def published_as(name: str) -> Callable[[_Type], _Type]:
    """Keep the name that a type has in the OpenAPI document, where generated clients depend on it."""

    def rename(shape: _Type) -> _Type:
        shape.__name__ = name
        return shape

    return rename


class Problem(msgspec.Struct):
    code: str
    message: str


class Failure(msgspec.Struct):
    error: Problem
