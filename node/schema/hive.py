"""The node, its peers and joining."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.fields import Name
from hivenode.node.schema.operation import Request, operation

Address = Annotated[str, Meta(max_length=limits.ADDRESS_CHARS, description="HOST:PORT")]


class Peer(Struct, kw_only=True):
    device: str
    name: str
    connected: bool
    problem: Annotated[str | None, Meta(description="Why the last connection failed.")]
    last_synced: Annotated[
        str | None, Meta(description="When it last confirmed holding all that this node held.")
    ]
    behind: Annotated[
        int | None,
        Meta(description="Entries that it has not confirmed. It may have had them from another peer."),
    ]


class Semantic(Struct, kw_only=True):
    state: Annotated[str, Meta(description="`ready`, `embedding`, `loading` or `off`.")]
    model: str | None
    pending: Annotated[int | None, Meta(description="Changes that have yet to be embedded.")]
    reason: Annotated[str | None, Meta(description="Why search is by words alone.")]


class NodeStatus(Struct, kw_only=True):
    hive: str
    device: str
    name: str
    membership: Annotated[str, Meta(description="`member`, `waiting` or `revoked`.")]
    refilling: Annotated[
        bool, Meta(description="Whether it lost its store and has yet to get it back from a peer.")
    ] = False
    pid: int
    version: str
    memories: Annotated[int, Meta(description="Those that the token may see.")]
    # These describe the whole hive, so they are null for a token with chosen projects.
    entries: int | None
    unindexed: Annotated[int | None, Meta(description="Changes that the search index has yet to read.")]
    set_digest: str | None
    view_digest: str | None
    addresses: list[str]
    peers: list[Peer]
    semantic: Semantic
    settings: dict[str, str]
    warnings: list[str]


class Synced(Struct, kw_only=True):
    entries: int
    set_digest: str
    view_digest: str
    synced: Annotated[
        list[Peer], Meta(description="Peers that hold all that this node held, and the reverse.")
    ]
    unreachable: list[Peer]
    unconfirmed: Annotated[list[str], Meta(description="Names of devices that have yet to confirm an erase.")]
    wanted_bodies: Annotated[int, Meta(description="Entries whose body no reachable peer has.")]


class Device(Struct, kw_only=True):
    device: str
    name: str
    principal: Annotated[
        str | None,
        Meta(description="For a join request, what it gets unless the owner chooses; null is the owner's."),
    ]
    membership: Annotated[str, Meta(description="`member`, `revoked`, or `waiting` for a join request.")]
    this_device: bool = False
    connected: bool = False
    entries: int = 0
    release: Annotated[
        str | None, Meta(description="The release that a member last said it runs, if that is known.")
    ] = None
    outdated: Annotated[bool, Meta(description="Whether that release is older than this node's.")] = False
    invited_by: Annotated[str | None, Meta(description="For a join request, the inviting device's name.")] = (
        None
    )
    suggested_principal: Annotated[
        str | None, Meta(description="For a join request, what the inviter suggested.")
    ] = None


class DeviceList(Struct):
    devices: list[Device]
    notes: Annotated[list[str], Meta(description="What needs doing about these devices.")] = []


class Invitation(Struct, kw_only=True):
    code: str
    expires: str
    addresses: list[str]


class Joiner(Struct):
    device: Device | None


class Joined(Struct, kw_only=True):
    hive: str
    device: str
    name: str
    admitted: bool


class Stopping(Struct):
    pid: int
    # Whether this process will serve again.
    returns: bool = False


@operation("status", NodeStatus, writes=False)
class Status(Request[NodeStatus]):
    """This node, its digests and its peers. It answers before admission too."""


@operation("sync", Synced, writes=False)
class Sync(Request[Synced]):
    """Return once this node and every reachable peer hold the same set, and it is searchable here.

    After an erase, it also waits until no file of this node holds the text.
    """


@operation("devices", DeviceList, writes=False)
class Devices(Request[DeviceList]):
    """The hive's devices, and the requests to join that wait for the owner, whichever member invited them."""


@operation("invite", Invitation, writes=True)
class Invite(Request[Invitation], kw_only=True):
    """Make a code that buys one join request. Only the owner can admit the joiner."""

    principal: Annotated[Name | None, Meta(description="Suggested to the owner at admission.")] = None
    expires_seconds: Annotated[float, Meta(gt=0, le=limits.INVITE_SECONDS)] = 3_600
    admit: Annotated[bool, Meta(description="Tell the joiner that the owner is waiting to admit it.")] = False


@operation("await_joiner", Joiner, writes=False)
class AwaitJoiner(Request[Joiner]):
    """Wait a few seconds for the device that uses a code."""

    code: str


@operation("join", Joined, writes=True)
class Join(Request[Joined], kw_only=True):
    """Deliver a join request to the device that made a code."""

    code: str
    name: Name | None = None
    address: Annotated[
        Address | None, Meta(description="Where the inviter is, if not where the code says.")
    ] = None


@operation("stop", Stopping, writes=True)
class Stop(Request[Stopping]):
    """Finish the writes under way, then exit."""

    # A node in the foreground then starts afresh in the same process, so that its supervisor keeps it.
    restart: bool = False
    listen: str | None = None
