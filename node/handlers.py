"""Which function answers each operation, and what that function is given.

A handler's first parameter is its request, whose type names the operation. Each further parameter is a part
of the node, and is chosen by its type:

    @handler
    async def route(request: Route, hive: ScopedHive, search: SearchEngine) -> Routing: ...

`node/node.py` lists the parts. Those that ignore a token's scope, such as the store, go only to an
`admin_handler`, and the node does not start if any other handler asks for one.
"""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar, get_type_hints

from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.schema.operation import Request

_Function = Callable[..., Awaitable[Any]]
_F = TypeVar("_F", bound=_Function)
_R = TypeVar("_R", bound=Callable[[ScopedReader, Any], Any])


class Handler(NamedTuple):
    function: _Function
    # The types of its parameters after the request.
    parts: tuple[type, ...]
    is_admin: bool


HANDLERS: dict[type[Request[Any]], Handler] = {}


def handler(function: _F) -> _F:
    """Register a handler that any token can call, and that reaches the hive only through a `ScopedHive`."""
    return _register(function, is_admin=False)


def admin_handler(function: _F) -> _F:
    """Register a handler that scoped tokens cannot call, and that may ask for any part of the node."""
    return _register(function, is_admin=True)


def read_handler(function: _R) -> _R:
    """Register `function(reader, request)`, for an operation that needs nothing but one snapshot.

    It runs in a thread, so it may take as long as it needs without holding up other requests.
    """

    async def answer(request: Request[Any], hive: ScopedHive) -> Any:
        return await hive.read_in_thread(lambda reader: function(reader, request))

    HANDLERS[get_type_hints(function)["request"]] = Handler(answer, (ScopedHive,), is_admin=False)
    return function


def _register(function: _F, *, is_admin: bool) -> _F:
    request, *parts = (kind for name, kind in get_type_hints(function).items() if name != "return")
    HANDLERS[request] = Handler(function, tuple(parts), is_admin)
    return function
