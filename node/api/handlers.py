"""Which function answers each operation."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, get_type_hints

from hivenode.node.node import Node
from hivenode.node.schema.operation import Request

Handler = Callable[[Node, Any], Awaitable[Any]]
HANDLERS: dict[type[Request[Any]], Handler] = {}

_H = TypeVar("_H", bound=Handler)


def handler(function: _H) -> _H:
    """Register a function for the operation that its `request` parameter's type names."""
    HANDLERS[get_type_hints(function)["request"]] = function
    return function
