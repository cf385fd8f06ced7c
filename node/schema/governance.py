"""Owner acts. The node says what to sign and where it goes, and stores it; only the owner's process signs."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits as format_limits
from hivenode.node import limits
from hivenode.node.schema.fields import Id, Limit, Time
from hivenode.node.schema.operation import Request, operation, published_as

Key = Annotated[bytes, Meta(min_length=32, max_length=32)]
Ids = Annotated[list[Id], Meta(max_length=limits.REQUEST_ITEMS)]


class Target(Struct, kw_only=True):
    """Where an act goes, apart from its place in the log."""

    subject: bytes
    # The ids of the devices' entries under the subject that the act records as seen.
    saw: list[bytes] = []
    memory: bytes | None = None
    replacement: bytes | None = None
    approves: bool | None = None


class NextAct(Struct, kw_only=True):
    owner: Annotated[bytes, Meta(description="The key in force.")]
    principal: str
    seq: int
    parents: list[bytes]
    targets: Annotated[list[Target], Meta(description="One for each of the request's ids.")]
    keep: Annotated[
        list[tuple[int, bytes]], Meta(description="The last entries of the request's device to keep.")
    ]
    dropped: Annotated[int, Meta(description="How many of its entries that leaves out.")]
    roles: Annotated[list[tuple[str, str]], Meta(description="Its (agent, role) grants in force.")]


class Verdicts(Struct):
    ids: list[str]
    targets: list[Target]


class Submitted(Struct):
    ids: list[str]


class Act(Struct, kw_only=True):
    id: str
    seq: int
    time: str
    kind: str
    about: str
    signer: str
    counts: bool


class ActLog(Struct):
    acts: list[Act]
    omitted: int


class Resignable(Struct):
    act: Act
    subject: bytes
    body: bytes


class Recovery(Struct, kw_only=True):
    root: bytes
    principal: str
    seq: int
    parents: list[bytes]
    # The new appointment must be dated at least this late, or it would not replace the one in force.
    earliest_time_ms: int
    disowned: list[Resignable]
    because: Annotated[str | None, Meta(description="Why these, if the node chose them.")]
    signed_again: list[Resignable]


class Proof(Struct, forbid_unknown_fields=True):
    """The owner's signature over one request to one node."""

    time_ms: Annotated[int, Meta(ge=0, le=format_limits.LATEST_TIME_MS)]
    signature: bytes


class Hidden(Struct, kw_only=True):
    id: str
    project: str | None
    text: str


class HiddenList(Struct):
    results: list[Hidden]
    omitted: int


@published_as("Doomed")
class ErasurePreview(Struct, kw_only=True):
    id: Annotated[str, Meta(description="A memory's id, or an entry's.")]
    what: Annotated[str, Meta(description="`memory`, `note`, or `entry` if the rest of its memory stays.")]
    text: str
    effect: str


class ErasurePlan(Struct, kw_only=True):
    subjects: list[tuple[bytes, list[bytes]]]
    entries: list[bytes]
    preview: list[ErasurePreview]
    acts: Annotated[list[str], Meta(description="Owner acts that hold the string, and cannot be erased.")]
    notes_to_rewrite: Annotated[
        int, Meta(description="Notes that must be written afresh without the string.")
    ]
    restatements: Annotated[
        list[ErasurePreview],
        Meta(description="Memories that say the same as a named one, and are not in the plan."),
    ] = []
    activity_records: Annotated[
        int, Meta(description="Records of the activity log that hold the string.")
    ] = 0
    source_texts: Annotated[
        int, Meta(description="This device's notes, conversations and events that hold it.")
    ] = 0
    tool_settings: Annotated[int, Meta(description="Tools' settings on this device that hold it.")] = 0


@operation("prepare_act", NextAct, writes=False)
class PrepareAct(Request[NextAct], kw_only=True):
    """Where the next owner act goes."""

    ids: Annotated[Ids, Meta(description="Memories to act on, hidden or not.")] = []
    device: Annotated[Key | None, Meta(description="A device to revoke, or to grant a role on.")] = None
    keep_until: Time | None = None
    keep_through: Id | None = None


@operation("prepare_verdicts", Verdicts, writes=False)
class PrepareVerdicts(Request[Verdicts], kw_only=True):
    """The acts that approve or reject these review items or memories. Null ids mean the whole queue."""

    ids: Ids | None
    approve: bool
    only_waiting: Annotated[
        bool, Meta(description="Leave out what is neither in the queue nor contested.")
    ] = False


@operation("prepare_recovery", Recovery, writes=False)
class PrepareRecovery(Request[Recovery], kw_only=True):
    """Where a new appointment goes. With null for `disown`, the node looks for signs of a theft."""

    disown: Ids | None = None
    sign_again: Ids = []
    key_was_moved: bool = False


@operation("submit_acts", Submitted, writes=True)
class SubmitActs(Request[Submitted]):
    """Store signed owner acts, all or none. One that would not count is refused."""

    acts: Annotated[list[bytes], Meta(min_length=1, max_length=limits.REQUEST_ITEMS)]


@operation("owner_log", ActLog, writes=False)
class OwnerLog(Request[ActLog]):
    """The owner's acts, oldest first, and whether each counts."""

    limit: Annotated[int, Meta(description="Only the newest so many. A negative number means all.")] = -1


class Proved(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A request that can reveal forgotten text, and so needs more than the API token."""

    proof: Proof | None = None


@operation("list_forgotten", HiddenList, writes=False)
class ListForgotten(Proved, Request[HiddenList], kw_only=True):
    """What has been forgotten."""

    limit: Limit = -1


@operation("plan_erasure", ErasurePlan, writes=True)
class PlanErasure(Proved, Request[ErasurePlan], kw_only=True):
    """What erasing these memories and entries, or everything that holds a string, would destroy."""

    ids: Ids = []
    entries: Ids = []
    containing: Annotated[str, Meta(max_length=format_limits.TEXT_CHARS)] | None = None
    rewrites_notes: Annotated[
        bool, Meta(description="Write those notes afresh, and clear the activity log and the sources, now.")
    ] = False
