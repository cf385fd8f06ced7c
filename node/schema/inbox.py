"""What needs a person, in all of a node's hives."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from hivenode.node import limits
from hivenode.node.schema.fields import Limit, Offset
from hivenode.node.schema.hives import HiveSummary
from hivenode.node.schema.memories import Memory
from hivenode.node.schema.operation import Request, operation
from hivenode.node.schema.peers import Device
from hivenode.node.schema.review import Teaching

Group = Literal["joins", "tasks", "disputes", "conflicts", "held", "code", "patterns"]
GROUPS: tuple[Group, ...] = get_args(Group)
ItemId = Annotated[str, Meta(max_length=200)]


class Speaker(Struct, kw_only=True):
    """One agent on one device that stands for a memory, or against it."""

    agent: str
    device_name: str
    this_device: bool
    stance: Annotated[str, Meta(description="`for` or `against`.")]
    channel: str
    time: str
    session: str | None
    why: str | None


class InboxMemory(Memory, kw_only=True):
    speakers: Annotated[list[Speaker], Meta(description="The earliest few on each side.")]
    speakers_omitted: int
    backed_elsewhere: Annotated[bool, Meta(description="Whether another device stands for it.")]


class InboxItem(Struct, kw_only=True):
    id: Annotated[
        str,
        Meta(description="A memory's id, two with `-` between them, or `HIVE:DEVICE` for a request to join."),
    ]
    group: str
    reason: Annotated[
        str,
        Meta(description="As in `review` and `audit`, or `join`, `for_person` or `mined_proposal`."),
    ]
    hive: Annotated[str, Meta(description="Its hive's name on this device.")]
    since: str
    memories: Annotated[
        list[InboxMemory],
        Meta(description="What waits, and then what it would replace. A conflict has its newest side first."),
    ] = []
    conversation: Teaching | None = None
    device: Annotated[Device | None, Meta(description="The device that asks to join.")] = None
    person: Annotated[str | None, Meta(description="The person whom a task is for.")] = None
    worktree: Annotated[str | None, Meta(description="The checkout in which the code has changed.")] = None
    goes_to: Annotated[
        HiveSummary | None, Meta(description="The hive that would take a correction, if that is another one.")
    ] = None


class InboxPage(Struct, kw_only=True):
    items: list[InboxItem]
    omitted: int
    counts: Annotated[dict[str, int], Meta(description="How many items each group has.")]
    is_complete: Annotated[
        bool, Meta(description="False while a large hive is first searched for conflicts and changed code.")
    ]
    checks_code: Annotated[bool, Meta(description="Whether the caller is given any checkout to check.")]
    settled: Annotated[list[str], Meta(description="Those of `watched` that no longer wait.")]


@operation("inbox", InboxPage, writes=False)
class Inbox(Request[InboxPage], kw_only=True):
    """What needs a person in every hive, by group and then oldest first. It changes nothing."""

    group: Group | None = None
    limit: Limit = 20
    offset: Offset = 0
    watched: Annotated[
        list[ItemId], Meta(max_length=limits.REQUEST_ITEMS, description="Items' ids, from any page.")
    ] = []
