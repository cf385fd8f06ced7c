"""How memories have changed over time."""

from typing import Annotated

from msgspec import Meta, Struct, field

from hivenode.node.schema.fields import Caller, Id, Kind, Limit, Names, Offset, ReadFields, Time
from hivenode.node.schema.memories import Memory
from hivenode.node.schema.operation import Request, operation, published_as

Query = Annotated[str, Meta(max_length=1 << 20)]


class Step(Struct, kw_only=True):
    time: str
    action: Annotated[str, Meta(description="The entry's kind, such as `claim`, `retract` or `approve`.")]
    device_name: Annotated[str | None, Meta(description="Null for the owner's acts.")]
    agent: str | None
    channel: str | None
    why: str | None
    replacement: str | None
    state: Annotated[str | None, Meta(description="Just after this step.")]
    confidence: float | None
    entry: str


class Timeline(Struct, kw_only=True):
    memory: Memory
    events: list[Step]
    omitted: Annotated[int, Meta(description="Earlier events, or with `spread` those in between.")]
    earlier: Annotated[list[Memory], Meta(description="What it replaced, nearest first.")]
    later: Annotated[list[Memory], Meta(description="What replaced it, nearest first.")]


@published_as("Shift")
class RankChange(Memory, kw_only=True):
    """A memory as it stood at the later time, with what it was at the earlier one. Ranks start at 1."""

    rank: int | None
    previous_rank: int | None
    previous_state: str | None
    previous_confidence: float | None


class Difference(Struct):
    added: list[RankChange]
    removed: list[RankChange]
    changed: Annotated[list[RankChange], Meta(description="In both, with another rank or state.")]


@operation("history", Timeline, writes=False)
class History(Caller, Request[Timeline], kw_only=True):
    """Everything said about a memory, by date, with its state and confidence after each step."""

    id: Id
    limit: Limit = 100
    offset: Annotated[Offset, Meta(description="How many of the latest events to skip.")] = 0
    spread: Annotated[
        bool, Meta(description="Choose the events evenly from the first to the last, as for a plot.")
    ] = False


@operation("diff", Difference, writes=False)
class Diff(ReadFields, Request[Difference], kw_only=True):
    """How the top results of a search differ between two times."""

    query: Query | None = None
    start: Time = field(name="from")
    to: Annotated[Time | None, Meta(description="By default, now.")] = None
    limit: Limit = 20
    kind: Kind | None = None
    tags: Names = []
