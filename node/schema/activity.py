"""The local log of what callers did and were given, and an agent's word on what it used."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.fields import Caller, Id, Limit, Name, ReadFields
from hivenode.node.schema.operation import Problem, Request, operation


class ActivityMemory(Struct, kw_only=True):
    id: str
    why: Annotated[str | None, Meta(description="Why it was given, such as `pinned` or `prompt 0.62`.")]
    text: Annotated[str | None, Meta(description="Its start, or null if it is gone.")]


class ActivityItem(Struct, kw_only=True):
    time: str
    operation: Annotated[str, Meta(description="An operation's name, or a hook's event.")]
    agent: str
    session: str | None
    subagent: str | None
    project: str | None
    text: Annotated[str | None, Meta(description="The start of the query, prompt, path or error, redacted.")]
    memories: Annotated[list[ActivityMemory], Meta(description="What was written, given or used.")]
    error: Annotated[Problem | None, Meta(description="Why it was refused, held for review or rejected.")]


class ActivityItems(Struct):
    items: Annotated[list[ActivityItem], Meta(description="Newest first.")]
    omitted: int


class UsedMemories(Struct):
    ids: list[str]


@operation("activity", ActivityItems, writes=False)
class Activity(ReadFields, Request[ActivityItems], kw_only=True):
    """What was written, searched, refused and given on this device. A scoped token sees only its own."""

    fails: Annotated[
        bool, Meta(description="Only refusals, held writes and searches that found nothing.")
    ] = False
    of_session: Name | None = None
    limit: Limit = 30


@operation("used", UsedMemories, writes=True)
class Used(Caller, Request[UsedMemories], kw_only=True):
    """Say which memories helped. They rank a little higher on this device, and gain no confidence."""

    ids: Annotated[list[Id], Meta(min_length=1, max_length=limits.LINKS)]
