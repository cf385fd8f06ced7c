"""Tasks, handoffs, and advice on who should do what."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.fields import Id, Limit, Name, Names, Placed, Speech, Where
from hivenode.node.schema.memories import Memory
from hivenode.node.schema.operation import Request, operation
from hivenode.node.schema.recall import Query


class Worker(Struct, kw_only=True):
    agent: str
    session: str | None
    device: str
    device_name: str
    time: str


class Claimant(Worker, kw_only=True):
    until: str


class Task(Memory, kw_only=True):
    status: Literal["open", "claimed", "done"]
    holder: Claimant | None
    lost: Annotated[list[Claimant], Meta(description="Claims that were cut short.")]
    done_by: Worker | None
    result: Annotated[str | None, Meta(description="The `why` that it was closed with.")]
    remarks: Annotated[list[str], Meta(description="What the caller should know.")]


class Tasks(Struct):
    tasks: list[Task]
    omitted: int
    remarks: Annotated[list[str], Meta(description="The claims that the caller has lost.")]


class HandedOver(Struct, kw_only=True):
    id: str
    text: str
    project: str | None
    by: Worker
    to: str | None
    tasks: list[Task]
    decisions: list[Memory]
    changed: Annotated[list[Memory], Meta(description="Since the project's last handoff, newest first.")]
    remarks: list[str]


class Candidate(Struct, kw_only=True):
    agent: str
    score: float
    present: bool
    devices: list[str]
    evidence: Annotated[list[str], Meta(description="The ids of the memories that count most for it.")]
    reasons: list[str]


class Routing(Struct):
    agents: Annotated[list[Candidate], Meta(description="Best first.")]


@operation("task_add", Task, writes=True)
class TaskAdd(Placed, Request[Task], kw_only=True):
    """Add a task. The same text is the same task, and reopens it if it is done."""

    text: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    tags: Names = []


@operation("task_list", Tasks, writes=False)
class TaskList(Where, Request[Tasks], kw_only=True):
    """Open and claimed tasks, oldest first."""

    all: Annotated[bool, Meta(description="Then those that are done, newest first.")] = False
    limit: Limit = 100


@operation("task_claim", Task, writes=True)
class TaskClaim(Speech, Request[Task], kw_only=True):
    """Take a task, or renew your lease on it. It is a `conflict` if another holds it."""

    id: Id
    lease_seconds: Annotated[int, Meta(ge=1, le=limits.LEASE_SECONDS)] = 3_600


@operation("task_done", Task, writes=True)
class TaskDone(Speech, Request[Task], kw_only=True):
    """Close a task."""

    id: Id


@operation("task_reopen", Task, writes=True)
class TaskReopen(Speech, Request[Task], kw_only=True):
    """Open a task that is done, or release whoever holds it."""

    id: Id


@operation("handoff", HandedOver, writes=True)
class HandOff(Placed, Request[HandedOver], kw_only=True):
    """Record the open tasks, current decisions and recent changes, for the next session's context."""

    text: Annotated[str, Meta(max_length=limits.WHY_CHARS, description="Where you left off.")] = ""
    to: Annotated[Name | None, Meta(description="Other agents are then not shown it.")] = None


@operation("route", Routing, writes=False)
class Route(Where, Request[Routing], kw_only=True):
    """Which agents know most about a task. It only advises."""

    text: Query
    limit: Limit = 10
