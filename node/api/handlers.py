"""Which function answers each operation."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar, get_type_hints

from hivenode.node.access.lens import Lens
from hivenode.node.access.tokens import Scope
from hivenode.node.node import Node
from hivenode.node.schema.operation import Request

_Function = Callable[..., Awaitable[Any]]
_F = TypeVar("_F", bound=_Function)
_R = TypeVar("_R", bound=Callable[[Lens, Any], Any])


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


def reader(function: _R) -> _R:
    """Register `function(lens, request)` for an operation that needs nothing but one snapshot.

    It runs in a thread, so it may take as long as it needs without holding up other requests.
    """

    async def answer(node: Node, request: Request[Any], scope: Scope) -> Any:
        return await node.store.read_in_thread(lambda replica: function(Lens(replica, scope), request))

    HANDLERS[get_type_hints(function)["request"]] = Handler(answer, takes_scope=True)
    return function
