"""Which function answers each operation."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar, get_type_hints

from hivenode.node.schema.operation import Request

_Function = Callable[..., Awaitable[Any]]
_F = TypeVar("_F", bound=_Function)


class Handler(NamedTuple):
    function: _Function
    takes_scope: bool


HANDLERS: dict[type[Request[Any]], Handler] = {}


def handler(function: _F) -> _F:
    """Register `function(node, request)` for the operation that its request's type names.

    Scoped tokens can call it only if it also takes a `scope`, so a new operation is closed to them at first.
    """
    hints = get_type_hints(function)
    HANDLERS[hints["request"]] = Handler(function, "scope" in hints)
    return function
