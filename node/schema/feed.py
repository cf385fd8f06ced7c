"""The feed of changes."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.node import limits
from hivenode.node.schema.fields import Limit, ReadFields
from hivenode.node.schema.memories import Memory
from hivenode.node.schema.operation import Request, operation


class Event(Struct, kw_only=True):
    cursor: str
    id: str
    change: Annotated[str, Meta(description="`added`, `updated`, `removed`, `forgotten` or `erased`.")]
    memory: Annotated[Memory | None, Meta(description="As it is now. Null unless added or updated.")]


class Events(Struct, kw_only=True):
    events: list[Event]
    cursor: Annotated[str, Meta(description="The next call's `after`.")]
    more: Annotated[bool, Meta(description="Whether to call again without waiting.")]


@operation("feed", Events, writes=False)
class Feed(ReadFields, Request[Events], kw_only=True):
    """Each change to a memory once, in the order in which it reached this node."""

    after: Annotated[str, Meta(max_length=4_000, description="A cursor, `0` for the start, or `now`.")] = "0"
    limit: Limit = 100
    wait_seconds: Annotated[
        float, Meta(ge=0, le=limits.FEED_WAIT_SECONDS, description="How long to wait for a first event.")
    ] = 0
