"""Tasks by how far they have got, and the whole story of one task."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hivenode.node.schema.dispatch import Considered, Receipt
from hivenode.node.schema.fields import Caller, Id, Limit, Offset, ReadFields
from hivenode.node.schema.operation import Request, operation
from hivenode.node.schema.tasks import Task

LaneName = Literal["person", "open", "offered", "claimed", "done"]


class TaskCard(Task, kw_only=True):
    parent_text: Annotated[str | None, Meta(description="The start of its parent's text.")]
    subtasks: Annotated[int, Meta(description="How many it has directly, open or done.")]
    subtasks_done: int


class Lane(Struct, kw_only=True):
    name: Annotated[
        LaneName,
        Meta(description="`person` has the unclaimed tasks that are for a person. No task is in two lanes."),
    ]
    total: int
    tasks: Annotated[list[TaskCard], Meta(description="The latest added, or the latest finished, first.")]
    omitted: int


class Lanes(Struct):
    lanes: list[Lane]


class ShownTask(Struct, kw_only=True):
    task: TaskCard
    wants: Annotated[
        str | None, Meta(description="For a dispatched task that nobody holds, who may have it, in words.")
    ]
    candidates: Annotated[
        list[Considered],
        Meta(description="The present sessions, as its next offer would rank them now. The best is first."),
    ]
    receipts: Annotated[list[Receipt], Meta(description="Newest first.")]
    omitted: Annotated[int, Meta(description="The receipts after these.")]


@operation("task_lanes", Lanes, writes=False)
class TaskLanes(ReadFields, Request[Lanes], kw_only=True):
    """Every task, by how far it has got. `offset` and `limit` apply to each lane."""

    lane: Annotated[LaneName | None, Meta(description="The other lanes then give only their totals.")] = None
    parent: Annotated[Id | None, Meta(description="Only the direct subtasks of this task.")] = None
    offset: Offset = 0
    limit: Limit = 20


@operation("task_show", ShownTask, writes=False)
class TaskShow(Caller, Request[ShownTask], kw_only=True):
    """One task, with who would be offered it next and a page of its receipts."""

    id: Id
    offset: Offset = 0
    limit: Limit = 100
