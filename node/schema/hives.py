"""Several hives on one node, and which project is in which."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.fields import Name, Project
from hivenode.node.schema.operation import Request, operation
from hivenode.node.schema.peers import Address, Joined

HiveChoice = Annotated[Name, Meta(description="A hive's name, or the start of its id.")]
LeftOut = Annotated[
    list[Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]],
    Meta(max_length=limits.LINKS, description="Devices of yours that must not come along."),
]


class Holding(Struct):
    project: Annotated[str | None, Meta(description="Null stands for global memories.")]
    memories: int


class HiveSummary(Struct, kw_only=True):
    id: str
    name: str
    projects: Annotated[list[str], Meta(description="Those that are assigned to it.")]
    membership: Annotated[
        str, Meta(description="`member`, `waiting`, `revoked`, `damaged`, or `absent` if it is not here yet.")
    ]
    readers: Annotated[list[str], Meta(description="The devices that receive it.")] = []
    offered: Annotated[
        list[str], Meta(description="Projects that it has memories of, and that you have not assigned to it.")
    ] = []
    problem: str | None = None
    # Only `hive_list` gives these.
    holdings: Annotated[
        list[Holding], Meta(description="What it has of each project, wherever that is assigned.")
    ] = []
    has_owner_key: Annotated[bool | None, Meta(description="Whether this device has its owner's key.")] = None

    @property
    def is_missing(self) -> bool:
        return self.membership in ("damaged", "absent")


class HiveSummaries(Struct):
    hives: list[HiveSummary]


class HiveChanged(Struct):
    hive: HiveSummary
    remarks: list[str] = []


class JoinedHive(Joined, kw_only=True):
    hive_name: str
    projects: Annotated[list[str], Meta(description="Those that are now assigned to it.")]
    coming: Annotated[list[str], Meta(description="Your other devices that will ask to join it too.")]
    remarks: list[str]


class MoveSource(Struct, kw_only=True):
    """A hive from which a move takes a project."""

    id: str
    name: str
    readers: Annotated[list[str], Meta(description="The devices that have, or had, its entries.")]
    carried: Annotated[dict[str, int], Meta(description="How many of each kind go across.")]
    left: Annotated[dict[str, int], Meta(description="How many stay behind, by the reason.")]
    originals: Annotated[list[bytes], Meta(description="The entries of what has been carried.")]


class Moved(Struct, kw_only=True):
    hive: HiveSummary
    sources: list[MoveSource]
    remarks: list[str] = []


class Copy(Struct):
    hive: str
    id: str


class Copies(Struct):
    copies: list[Copy]


@operation("hive_list", HiveSummaries, writes=False)
class HiveList(Request[HiveSummaries]):
    """This node's hives, and their projects."""


@operation("hive_create", HiveChanged, writes=True)
class HiveCreate(Request[HiveChanged], kw_only=True):
    """Start a further hive from its first acts, which `hivenode hive create` signs."""

    name: Name
    acts: Annotated[list[bytes], Meta(min_length=2, max_length=limits.BATCH_ENTRIES)]
    without: LeftOut = []


@operation("hive_join", JoinedHive, writes=True)
class HiveJoin(Request[JoinedHive], kw_only=True):
    """Ask to join a further hive, beside those that this node has."""

    code: str
    accepts: Annotated[bool, Meta(description="Assign the hive's projects to it.")] = False
    hive_name: Annotated[
        Name | None, Meta(description="What to call it. By default, what the code says.")
    ] = None
    name: Annotated[Name | None, Meta(description="This device's name in it.")] = None
    address: Address | None = None
    without: LeftOut = []


@operation("hive_assign", HiveChanged, writes=True)
class HiveAssign(Request[HiveChanged], kw_only=True):
    """Send a project's writes and presence to one hive, on all of your devices."""

    project: Project
    hive: HiveChoice


@operation("hive_move", Moved, writes=True)
class HiveMove(Request[Moved], kw_only=True):
    """Assign a project to a hive, and state its memories there.

    Running it again carries only what is missing.
    """

    project: Project
    hive: HiveChoice
    dry_run: bool = False


@operation("hive_leave", HiveChanged, writes=True)
class HiveLeave(Request[HiveChanged], kw_only=True):
    """Remove a further hive and all its data from this device."""

    hive: HiveChoice


@operation("hive_copies", Copies, writes=False)
class HiveCopies(Request[Copies], kw_only=True):
    """What this node's other hives have with the same text as some memories, as after a move."""

    ids: Annotated[list[Name], Meta(max_length=limits.BATCH_ENTRIES)]
