"""Running a node: its status, checks, snapshots and stopping."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.node.schema.hives import HiveSummary
from hivenode.node.schema.operation import Request, operation
from hivenode.node.schema.peers import Peer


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


class Semantic(Struct, kw_only=True):
    state: Annotated[str, Meta(description="`ready`, `embedding`, `loading` or `off`.")]
    model: str | None
    pending: Annotated[int | None, Meta(description="Changes that have yet to be embedded.")]
    reason: Annotated[str | None, Meta(description="Why search is by words alone.")]


@operation("load_model", Semantic, writes=True)
class LoadModel(Request[Semantic]):
    """Load a model that has just been fetched. A node that has loaded one keeps it."""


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
    join_requests: Annotated[
        list[str], Meta(description="Those of the warnings that are requests to join.")
    ] = []
    hives: Annotated[list[HiveSummary], Meta(description="Empty if the node has only one.")] = []
    remote_api: Annotated[str | None, Meta(description="Where other machines reach the API, if they do.")] = (
        None
    )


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


@operation("stop", Stopping, writes=True)
class Stop(Request[Stopping]):
    """Finish the writes under way, then exit."""

    # A node in the foreground then starts afresh in the same process, so that its supervisor keeps it.
    restart: bool = False
    listen: str | None = None
