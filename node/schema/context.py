"""The block of memories that goes into an agent's context."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.node import limits
from hivenode.node.schema.fields import Branch, Id, ReadFields, Worktree
from hivenode.node.schema.history import Query
from hivenode.node.schema.operation import Request, operation


class Injected(Struct):
    text: Annotated[str, Meta(description="Empty if there is nothing to say, or no room to say it.")]
    ids: list[str]
    omitted: int
    warnings: Annotated[
        int, Meta(description="How many of its lines are about collisions, lost claims or offers.")
    ]
    reasons: Annotated[list[str], Meta(description="For each of `ids`, why it is there.")] = []


@operation("context", Injected, writes=False)
class Context(ReadFields, Request[Injected], kw_only=True):
    """For an agent's context: what is relevant to a query, or without one a briefing on the project."""

    query: Annotated[Query | None, Meta(description="Such as the user's prompt. Nothing is an operator.")] = (
        None
    )
    budget: Annotated[int, Meta(ge=0, description="The most characters that `text` may have.")] = 4_000
    proposal: Annotated[
        Id | None, Meta(description="Add the lessons of related proposals, if there is room.")
    ] = None
    only_relevant: Annotated[
        bool, Meta(description="Leave out preferences that the query does not match.")
    ] = False
    known: Annotated[
        list[Id],
        Meta(max_length=limits.REQUEST_ITEMS, description="Whole ids that the agent has been given."),
    ] = []
    worktree: Worktree = None
    branch: Branch = None
    unasked: Annotated[
        bool,
        Meta(description="The agent has not asked, so give only what is likely to help, as a hook does."),
    ] = False
