"""Devices, joining, and the addresses that the node dials."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits as format_limits
from hivenode.node import limits
from hivenode.node.schema.fields import Name
from hivenode.node.schema.operation import Request, operation

Address = Annotated[str, Meta(max_length=format_limits.ADDRESS_CHARS, description="HOST:PORT")]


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
    wait: Annotated[bool, Meta(description="If false, it answers at once.")] = True


@operation("join", Joined, writes=True)
class Join(Request[Joined], kw_only=True):
    """Deliver a join request to the device that made a code."""

    code: str
    name: Name | None = None
    address: Annotated[
        Address | None, Meta(description="Where the inviter is, if not where the code says.")
    ] = None


class PeerAddresses(Struct, kw_only=True):
    device: str
    name: str
    connected: bool
    addresses: list[str]


class Addresses(Struct, kw_only=True):
    peers: list[PeerAddresses]
    added: list[str]


@operation("peers_list", Addresses, writes=False)
class PeersList(Request[Addresses]):
    """Where this node dials each peer."""


@operation("peers_add", Addresses, writes=True)
class PeersAdd(Request[Addresses], kw_only=True):
    """Also dial this address, from now on. Only a member's key is ever accepted there."""

    address: Address
    device: Annotated[str, Meta(pattern="^[0-9a-f]{64}$", description="By default, any member.")] | None = (
        None
    )


@operation("peers_remove", Addresses, writes=True)
class PeersRemove(Request[Addresses]):
    """Stop dialling an address that was added."""

    address: Address
