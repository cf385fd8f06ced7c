"""Running a node: addresses, checks and backups."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.node.schema.hive import Address
from hivenode.node.schema.operation import Request, operation


class PeerAddresses(Struct, kw_only=True):
    device: str
    name: str
    connected: bool
    addresses: list[str]


class Addresses(Struct, kw_only=True):
    peers: list[PeerAddresses]
    added: list[str]


class Diagnosis(Struct, kw_only=True):
    check: str
    severity: Annotated[str, Meta(description="`error` for damage, `warning` if it needs you, or `note`.")]
    message: str
    advice: str
    fixed: bool = False


class Checkup(Struct, kw_only=True):
    ok: Annotated[bool, Meta(description="Whether nothing but notes is left.")]
    findings: list[Diagnosis]
    entries: int


class Reindexed(Struct):
    memories: int


class Snapshotted(Struct, kw_only=True):
    file: Annotated[str, Meta(description="A copy of the store. Move it away, and remove its folder.")]
    entries: int
    set_digest: str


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


@operation("doctor", Checkup, writes=True)
class Doctor(Request[Checkup]):
    """Check every entry and view, the index, the files and the peers. `fix` repairs what is derived."""

    fix: bool = False


@operation("reindex", Reindexed, writes=True)
class Reindex(Request[Reindexed]):
    """Build the search index again. Writes go on, and searches wait for it."""


@operation("snapshot", Snapshotted, writes=True)
class Snapshot(Request[Snapshotted]):
    """Copy the store at one instant, without its tokens and invites, for `hivenode backup`."""

    scratch: (
        Annotated[
            str,
            Meta(
                pattern="^backing-up-[0-9a-f]{1,32}$",
                description="A folder in the home that the caller has made and holds `flock` on. The copy "
                "goes there, and is deleted once the lock is released.",
            ),
        ]
        | None
    ) = None
