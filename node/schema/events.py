"""The journal of what happened on this device, and the patterns in it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from hivenode.node.schema.fields import NOT_BLANK, Caller, Limit, Name, Project, ReadFields, Time
from hivenode.node.schema.operation import Request, operation

# The agent that mined patterns are written as.
MINING_AGENT = "event-mining"
# The revision of every proposal that mining drafts.
MINED_REVISION = "mined"
EventOutcome = Literal["success", "failure", "blocked", "cancelled", "unknown"]
PatternKind = Literal["failure", "workflow", "routine"]


class RecordedEvent(Struct, kw_only=True):
    """This is also a line of the journal's files."""

    id: str
    time: str
    title: str
    text: str | None = None
    operation: str
    failure: str | None = None
    outcome: str
    task: str | None = None
    agent: str
    session: str | None = None
    project: str | None = None
    automatic: Annotated[bool, Meta(description="A failed tool or a finished task recorded it.")] = False


class RecordedEvents(Struct):
    events: list[RecordedEvent]
    omitted: int = 0
    remarks: list[str] = []


class Pattern(Struct, kw_only=True):
    kind: PatternKind
    key: Annotated[str, Meta(description="A failure key, or else an operation key.")]
    project: str | None
    title: Annotated[str, Meta(description="That of its latest event.")]
    occasions: Annotated[int, Meta(description="In how many tasks, or sessions, it happened.")]
    first: str
    last: str
    every_hours: Annotated[float | None, Meta(description="A routine's mean gap.")]
    events: Annotated[list[str], Meta(description="The ids of its latest events, one for each occasion.")]
    item: Annotated[str | None, Meta(description="With `enqueue`, the id of its memory or proposal.")] = None
    is_new: Annotated[bool, Meta(description="Whether this call made that item.")] = False


class Patterns(Struct):
    patterns: list[Pattern]
    remarks: list[str]


@operation("event_add", RecordedEvents, writes=True)
class EventAdd(Caller, Request[RecordedEvents], kw_only=True):
    """Record something that happened. It stays on this device, and is never given to an agent unasked."""

    title: Annotated[str, Meta(max_length=500, pattern=NOT_BLANK)]
    operation: Annotated[Name, Meta(description="What was being done, such as `stripe/charge`.")]
    outcome: EventOutcome
    failure: Annotated[Name | None, Meta(description="How it failed, such as `stripe/timeout`.")] = None
    task: Annotated[Name | None, Meta(description="Events of one task are retries of each other.")] = None
    text: Annotated[str, Meta(max_length=8_000)] | None = None
    time: Annotated[Time | None, Meta(description="By default, now.")] = None
    project: Project | None = None
    is_global: bool = field(default=False, name="global")


@operation("event_list", RecordedEvents, writes=False)
class EventList(ReadFields, Request[RecordedEvents], kw_only=True):
    """The journal's events, newest first."""

    limit: Limit = 50
    operation: Annotated[
        Name | None, Meta(description="Only this operation or failure key, or provider.")
    ] = None
    outcome: EventOutcome | None = None
    task: Name | None = None
    since: Time | None = None


@operation("event_mine", Patterns, writes=False)
class EventMine(ReadFields, Request[Patterns], kw_only=True):
    """Find recurring failures, workflows and routines. Without `enqueue`, it changes nothing."""

    enqueue: Annotated[
        bool, Meta(description="Hold each failure for review, and draft a proposal for each of the others.")
    ] = False
