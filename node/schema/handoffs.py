"""Leaving a handoff, and listing those that were left."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.fields import Branch, Id, Limit, Name, Offset, ProjectWriteFields, ReadFields
from hivenode.node.schema.memories import Memory
from hivenode.node.schema.operation import Request, operation
from hivenode.node.schema.tasks import Task, Worker

HandoffStanding = Literal["latest", "replaced", "expired"]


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
    branch: str | None = None
    released: Annotated[
        list[str], Meta(description="The tasks that the writer held, which are now free.")
    ] = []


@operation("handoff", HandedOver, writes=True)
class HandOff(ProjectWriteFields, Request[HandedOver], kw_only=True):
    """Record the open tasks, current decisions and recent changes, and release the writer's claims."""

    text: Annotated[str, Meta(max_length=limits.WHY_CHARS, description="Where you left off.")] = ""
    to: Annotated[Name | None, Meta(description="Other agents are then not shown it.")] = None
    branch: Branch = None


class ListedHandoff(Struct, kw_only=True):
    id: str
    hive: str
    text: str
    project: str | None
    branch: str | None
    by: Worker
    to: str | None
    standing: Annotated[HandoffStanding, Meta(description="Sessions start only with one that is `latest`.")]
    replaced_by: str | None


class Handoffs(Struct):
    handoffs: Annotated[list[ListedHandoff], Meta(description="Newest first.")]
    omitted: int


@operation("handoff_list", Handoffs, writes=False)
class HandoffList(ReadFields, Request[Handoffs], kw_only=True):
    """The latest handoff for each project, branch and recipient. `show` gives what one hands over."""

    all: Annotated[bool, Meta(description="Also those that are replaced or expired.")] = False
    id: Annotated[Id | None, Meta(description="Only this one, whatever its standing.")] = None
    offset: Offset = 0
    limit: Limit = 20
