"""Tasks, and advice on who should take one."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.fields import Id, Limit, Name, Names, ProjectWriteFields, ReadFields, WriteFields
from hivenode.node.schema.history import Query
from hivenode.node.schema.memories import Memory
from hivenode.node.schema.operation import Request, operation


class Worker(Struct, kw_only=True):
    agent: str
    session: str | None
    device: str
    device_name: str
    time: str


class Claimant(Worker, kw_only=True):
    until: str


class Assignee(Struct, kw_only=True):
    agent: str
    session: str | None
    device: str
    device_name: str
    until: Annotated[str | None, Meta(description="When its offer or its claim runs out.")] = None
    reasons: list[str] = []


class Task(Memory, kw_only=True):
    status: Literal["open", "claimed", "done"]
    holder: Claimant | None
    lost: Annotated[list[Claimant], Meta(description="Claims that were cut short.")]
    done_by: Worker | None
    result: Annotated[str | None, Meta(description="The `why` that it was closed with.")]
    remarks: Annotated[list[str], Meta(description="What the caller should know.")]
    assignee: Annotated[Assignee | None, Meta(description="Who it is offered to, until it is claimed.")] = (
        None
    )
    dispatch: Annotated[
        str | None,
        Meta(
            description="For a dispatched task that nobody holds: `offered`, `waiting` for a suitable "
            "agent, or `unwanted` once its offers are used up."
        ),
    ] = None
    parent: str | None = None
    person: Annotated[str | None, Meta(description="The person whom it is for.")] = None


class Tasks(Struct):
    tasks: list[Task]
    omitted: int
    remarks: Annotated[list[str], Meta(description="The claims that the caller has lost.")]
    held: Annotated[int, Meta(description="How many more are held for review, and so are not listed.")] = 0


class Candidate(Struct, kw_only=True):
    agent: str
    score: float
    present: bool
    devices: list[str]
    evidence: Annotated[list[str], Meta(description="The ids of the memories that count most for it.")]
    reasons: list[str]


class Routing(Struct):
    agents: Annotated[list[Candidate], Meta(description="Best first.")]


class NewTaskFields(ProjectWriteFields, kw_only=True):
    text: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    tags: Names = []
    parent: Annotated[Id | None, Meta(description="The task that it is a part of.")] = None
    person: Annotated[Name | None, Meta(description="It is for this person, and no agent is offered it.")] = (
        None
    )


@operation("task_add", Task, writes=True)
class TaskAdd(NewTaskFields, Request[Task], kw_only=True):
    """Add a task. The same text is the same task, and reopens it if it is done."""


@operation("task_list", Tasks, writes=False)
class TaskList(ReadFields, Request[Tasks], kw_only=True):
    """Open and claimed tasks, oldest first."""

    all: Annotated[bool, Meta(description="Then those that are done, newest first.")] = False
    for_people: Annotated[bool, Meta(description="Only those that are for a person.")] = False
    limit: Limit = 100


@operation("task_claim", Task, writes=True)
class TaskClaim(WriteFields, Request[Task], kw_only=True):
    """Take a task, or renew your lease on it. It is a `conflict` if another holds it."""

    id: Id
    lease_seconds: Annotated[int, Meta(ge=1, le=limits.LEASE_SECONDS)] = 3_600


@operation("task_done", Task, writes=True)
class TaskDone(WriteFields, Request[Task], kw_only=True):
    """Close a task."""

    id: Id


@operation("task_reopen", Task, writes=True)
class TaskReopen(WriteFields, Request[Task], kw_only=True):
    """Open a task that is done, or release whoever holds it."""

    id: Id


@operation("task_decline", Task, writes=True)
class TaskDecline(WriteFields, Request[Task], kw_only=True):
    """Turn down an offer, so that the task goes to the next agent at once."""

    id: Id


@operation("route", Routing, writes=False)
class Route(ReadFields, Request[Routing], kw_only=True):
    """Which agents know most about a task. It only advises."""

    text: Query
    limit: Limit = 10
