"""The local log of what callers did and were given, and an agent's word on what it used."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.fields import Caller, Id, Limit, Name, Offset, ReadFields
from hivenode.node.schema.memories import Memory
from hivenode.node.schema.operation import Problem, Request, operation

CallSort = Literal["given", "searched", "saved", "used", "refused"]


class ActivityMemory(Struct, kw_only=True):
    id: str
    why: Annotated[str | None, Meta(description="Why it was given, such as `pinned` or `prompt 0.62`.")]
    text: Annotated[str | None, Meta(description="Its start, or null if it is gone.")]
    kind: Annotated[str | None, Meta(description="It and the rest are null if it is gone.")] = None
    state: Annotated[str | None, Meta(description="Today's, which may not be what it had then.")] = None
    project: str | None = None
    name: Annotated[str | None, Meta(description="A note's.")] = None


class ActivityItem(Struct, kw_only=True):
    time: str
    operation: Annotated[str, Meta(description="An operation's name, or a hook's event.")]
    sort: Annotated[str, Meta(description="`given`, `searched`, `saved`, `used` or `refused`.")]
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


class LogSpan(Struct, kw_only=True):
    """Whose log it is, and how far back it reaches."""

    device_name: str
    since: Annotated[str | None, Meta(description="Its oldest call, other than a report of use.")]
    uses_since: Annotated[str | None, Meta(description="Its oldest report of use. Those are kept longer.")]
    is_withheld: Annotated[bool, Meta(description="A browser on another machine is given none of it.")]


class SessionSummary(Struct, kw_only=True):
    session: Annotated[str | None, Meta(description="Null for the agent's calls outside any session.")]
    agent: str
    projects: list[str]
    started: str
    last: str
    first_prompt: Annotated[str | None, Meta(description="Its start, redacted.")]
    prompts: int
    given: Annotated[int, Meta(description="Memories, from hooks and `context`.")]
    searched: Annotated[int, Meta(description="Searches.")]
    saved: Annotated[int, Meta(description="Memories, notes and tasks that it wrote or changed.")]
    used: Annotated[int, Meta(description="Memories that it reported as used.")]
    refused: Annotated[int, Meta(description="Calls.")]


class SessionSummaries(Struct, kw_only=True):
    sessions: Annotated[list[SessionSummary], Meta(description="The latest to make a call is first.")]
    omitted: int
    agents: Annotated[list[str], Meta(description="Every agent that `of_agent` would find.")]
    log: LogSpan


class SessionCalls(Struct, kw_only=True):
    summary: SessionSummary
    items: list[ActivityItem]
    omitted: int


class MemoryUsage(Struct, kw_only=True):
    """Each count is of sessions. An agent's calls outside any session count as one."""

    memory: Memory
    used: Annotated[int, Meta(description="Those that reported it as used.")]
    given: Annotated[int, Meta(description="Those that a hook or `context` gave it to.")]
    found: Annotated[int, Meta(description="Those whose searches returned it.")]
    last: str | None


class UsageReport(Struct, kw_only=True):
    memories: list[MemoryUsage]
    omitted: int
    read: Annotated[int, Meta(description="How many memories were given, found or reported as used.")]
    reported: Annotated[int, Meta(description="How many of those were reported as used.")]
    never: Annotated[int, Meta(description="How many memories the log shows none of that for.")]
    log: LogSpan


@operation("activity", ActivityItems, writes=False)
class Activity(ReadFields, Request[ActivityItems], kw_only=True):
    """What was written, searched, refused and given on this device. A scoped token sees only its own."""

    fails: Annotated[
        bool, Meta(description="Only refusals, held writes and searches that found nothing.")
    ] = False
    of_session: Name | None = None
    limit: Limit = 30


@operation("session_list", SessionSummaries, writes=False)
class SessionList(ReadFields, Request[SessionSummaries], kw_only=True):
    """The sessions in this device's activity log. A scoped token sees only its own."""

    of_agent: Name | None = None
    offset: Offset = 0
    limit: Limit = 30


@operation("session_show", SessionCalls, writes=False)
class SessionShow(Caller, Request[SessionCalls], kw_only=True):
    """What one session was given and why, and what it searched for and saved."""

    of_session: Annotated[Name | None, Meta(description="Its whole id.")] = None
    of_agent: Annotated[Name | None, Meta(description="Instead, this agent's calls outside any session.")] = (
        None
    )
    only: CallSort | None = None
    oldest_first: bool = False
    offset: Offset = 0
    limit: Limit = 30


@operation("usage", UsageReport, writes=False)
class Usage(ReadFields, Request[UsageReport], kw_only=True):
    """The live memories that this device's agents use most. A scoped token counts only its own calls.

    Notes, tasks, handoffs and proposals are left out.
    """

    never: Annotated[bool, Meta(description="Instead, those that were never used, oldest first.")] = False
    offset: Offset = 0
    limit: Limit = 30


@operation("used", UsedMemories, writes=True)
class Used(Caller, Request[UsedMemories], kw_only=True):
    """Say which memories helped. They rank a little higher on this device, and gain no confidence."""

    ids: Annotated[list[Id], Meta(min_length=1, max_length=limits.LINKS)]
