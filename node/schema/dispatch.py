"""Offering a task to the best present agent, and the view of who holds what."""

from typing import Annotated

from msgspec import Meta, Struct, field

from hivenode.crdt import limits
from hivenode.node.schema.fields import Id, Limit, Name, ProjectWriteFields, ReadFields
from hivenode.node.schema.operation import Request, operation
from hivenode.node.schema.presence import System, WorkClass
from hivenode.node.schema.tasks import Assignee, NewTaskFields, Task, Worker


class Considered(Struct, kw_only=True):
    agent: str
    session: str | None
    device_name: str
    score: Annotated[float | None, Meta(description="Null if it cannot be offered the task.")]
    reasons: list[str]


class Dispatched(Struct, kw_only=True):
    task: Annotated[Task | None, Meta(description="Null in a dry run, unless the task exists.")]
    assignee: Annotated[Assignee | None, Meta(description="Who has the offer, or already holds the task.")]
    reasons: Annotated[list[str], Meta(description="Why it went there, or why it waits.")]
    candidates: Annotated[list[Considered], Meta(description="The sessions that are present, best first.")]
    dry_run: bool
    remarks: list[str]


class RoutingPolicy(Struct, kw_only=True):
    project: str
    preferred_device: Annotated[str | None, Meta(description="The device's name.")]
    allowed_agents: Annotated[list[str], Meta(description="If it is empty, all are allowed.")]
    remarks: list[str] = []


class Receipt(Struct, kw_only=True):
    task: str
    action: Annotated[
        str, Meta(description="`dispatched`, `offered`, `declined`, `claimed`, `reopened` or `done`.")
    ]
    by: Worker
    to: Annotated[Assignee | None, Meta(description="For an offer, who it went to and why.")] = None
    why: str | None = None


class Workload(Struct, kw_only=True):
    agent: str
    session: str | None
    device_name: str
    is_present: bool
    work_class: str | None = field(name="class")
    system: str | None
    holds: list[str]
    offered: list[str]


class Board(Struct, kw_only=True):
    workers: Annotated[list[Workload], Meta(description="Those present, and any other who has a task.")]
    tasks: Annotated[list[Task], Meta(description="The open tasks, each followed by its subtasks.")]
    omitted: int
    policies: list[RoutingPolicy]
    receipts: Annotated[list[Receipt], Meta(description="The latest, newest first.")]


@operation("dispatch", Dispatched, writes=True)
class Dispatch(NewTaskFields, Request[Dispatched], kw_only=True):
    """Add a task, and offer it to the best present agent. With nobody suitable, it waits for someone.

    `device`, `to`, `class` and `system` are hard limits, and so is a device that the text names.
    """

    dry_run: Annotated[bool, Meta(description="Only say who would get it, and why.")] = False
    device: Annotated[Name | None, Meta(description="Only this device, by its name or id.")] = None
    to: Annotated[Name | None, Meta(description="Only an agent of this name.")] = None
    work_class: WorkClass = field(default=None, name="class")
    system: System | None = None
    offer_seconds: Annotated[
        Annotated[int, Meta(ge=1, le=limits.LEASE_SECONDS)] | None,
        Meta(description="How long each offer runs. By default, the setting `presence_ttl_seconds`."),
    ] = None


@operation("task_board", Board, writes=False)
class TaskBoard(ReadFields, Request[Board], kw_only=True):
    """Who holds what, what waits, the routing policies and the latest receipts."""

    id: Annotated[
        Id | None, Meta(description="Only this task and its subtasks, with all their receipts.")
    ] = None
    limit: Limit = 100


@operation("task_policy", RoutingPolicy, writes=True)
class TaskPolicy(ProjectWriteFields, Request[RoutingPolicy], kw_only=True):
    """Set who is offered a project's tasks, on every device. What is not given stays."""

    preferred_device: Annotated[Name | None, Meta(description="By its name or id.")] = None
    allowed_agents: Annotated[list[Name], Meta(max_length=limits.ALLOWED_AGENTS)] | None = None
    clear: Annotated[bool, Meta(description="Start from no policy.")] = False
