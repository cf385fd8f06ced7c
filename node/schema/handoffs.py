"""The request that leaves a handoff, and its reply."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.fields import Branch, Name, ProjectWriteFields
from hivenode.node.schema.memories import Memory
from hivenode.node.schema.operation import Request, operation
from hivenode.node.schema.tasks import Task, Worker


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
