"""What entries say. A body is a MessagePack map with a `kind`, a random `salt` and that kind's fields.

To change the format, add a kind or an optional field. Never rename, retype or tighten a field: a body that
stops decoding stops counting. `introduced_by` decides what is in the set, and can never change at all.

These rules rest on how msgspec decodes and encodes. `encoding.py` pins that, and a node checks it at start.
"""

from collections.abc import Container, Iterator
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError

Key = Annotated[bytes, Meta(min_length=32, max_length=32)]
EntryId = Key
MemoryId = Annotated[bytes, Meta(min_length=16, max_length=16)]
Subject = MemoryId
Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS)]
Project = Annotated[str, Meta(min_length=1, max_length=limits.PROJECT_CHARS)]
Links = Annotated[tuple[MemoryId, ...], Meta(max_length=limits.LINKS)]
Time = Annotated[int, Meta(ge=0, le=limits.LATEST_TIME_MS)]
Why = Annotated[str, Meta(max_length=limits.WHY_CHARS)]


class Body(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind"):
    # The salt keeps a body's hash from confirming a guess at the body.
    salt: bytes = b""
    # The newest entry that the writer held from each other device under this subject.
    saw: Annotated[tuple[EntryId, ...], Meta(max_length=limits.SAW)] = ()


class Appoint(Body, frozen=True, kw_only=True, tag="appoint"):
    owner: Key
    principal: Name


class Admit(Body, frozen=True, kw_only=True, tag="admit"):
    device: Key
    name: Name
    principal: Name | None = None
    # The device that this one is a reinstall of. The two count as one.
    replaces: Key | None = None


class Revoke(Body, frozen=True, kw_only=True, tag="revoke"):
    device: Key
    keep: Annotated[tuple[tuple[int, EntryId], ...], Meta(max_length=limits.LINKS)] = ()


class Set(Body, frozen=True, kw_only=True, tag="set"):
    key: Name
    value: Name


class Erase(Body, frozen=True, kw_only=True, tag="erase"):
    # Each with the ids of its memories, which nothing else can tell once the bodies are gone.
    subjects: tuple[tuple[Subject, tuple[MemoryId, ...]], ...] = ()
    entries: tuple[EntryId, ...] = ()


class Grant(Body, frozen=True, kw_only=True, tag="grant"):
    device: Key
    agent: Name
    role: Name
    # A withdrawal names the last entries that the role still covers.
    withdraws: bool = False
    keep: Annotated[tuple[tuple[int, EntryId], ...], Meta(max_length=limits.LINKS)] = ()
    # Earlier acts that this one signs again after a recovery, and which events still name.
    repeats: Annotated[tuple[EntryId, ...], Meta(max_length=limits.LINKS)] = ()


class Forget(Body, frozen=True, kw_only=True, tag="forget"):
    pass


class Unforget(Body, frozen=True, kw_only=True, tag="unforget"):
    pass


class Pin(Body, frozen=True, kw_only=True, tag="pin"):
    memory: MemoryId


class Unpin(Body, frozen=True, kw_only=True, tag="unpin"):
    memory: MemoryId


class Verdict(Body, frozen=True, kw_only=True):
    """On a memory or, with `replacement`, on one correction of it."""

    memory: MemoryId
    replacement: MemoryId | None = None


class Approve(Verdict, frozen=True, kw_only=True, tag="approve"):
    pass


class Reject(Verdict, frozen=True, kw_only=True, tag="reject"):
    pass


class Spoken(Body, frozen=True, kw_only=True):
    """What an agent says. Roles and channels are open strings, so that later releases can add some."""

    agent: Name
    role: Name = "primary"
    channel: Name | None = None
    session: Name | None = None
    why: Why | None = None


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where imported text came from, by the importer's word. It marks a claim as an import."""

    source: Name
    author: Name | None = None
    time_ms: Time | None = None


class Claim(Spoken, frozen=True, kw_only=True, tag="claim"):
    text: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    normalisation: int
    memory_kind: Name = "fact"
    project: Project | None = None
    tags: Annotated[tuple[Name, ...], Meta(max_length=limits.TAGS)] = ()
    volatile: bool = False
    # When it holds in the world, as against when it was said.
    valid_from_ms: Time | None = None
    valid_until_ms: Time | None = None
    replaces: Links = ()
    key: Name | None = None
    entities: Annotated[tuple[Name, ...], Meta(max_length=limits.TAGS)] = ()
    importance: Annotated[int, Meta(ge=0, le=1_000)] = 0  # In thousandths.
    # What a decision drew on, and the decision that was chosen instead of a dead end.
    informed: Links = ()
    instead: MemoryId | None = None
    # Why the write guard holds it for review, and the decision that it reverses.
    held: Name | None = None
    reverses: MemoryId | None = None
    origin: Origin | None = None


class Support(Spoken, frozen=True, kw_only=True, tag="support"):
    memory: MemoryId


class Retract(Spoken, frozen=True, kw_only=True, tag="retract"):
    memory: MemoryId
    replacement: MemoryId | None = None


class Recant(Spoken, frozen=True, kw_only=True, tag="recant"):
    """The voice's support so far ends, and its objections and outcomes are as if never written."""

    memory: MemoryId


class Outcome(Spoken, frozen=True, kw_only=True, tag="outcome"):
    memory: MemoryId
    good: bool


class Alias(Spoken, frozen=True, kw_only=True, tag="alias"):
    """`name` is another name for `target`, among entities or projects. With no target it stands alone."""

    space: Name
    name: Project
    target: Project | None = None


class Lease(Spoken, frozen=True, kw_only=True, tag="lease"):
    """A claim on a task, from the entry's time."""

    memory: MemoryId
    seconds: Annotated[int, Meta(ge=1, le=limits.LEASE_SECONDS)]


class Close(Spoken, frozen=True, kw_only=True, tag="close"):
    memory: MemoryId


class Reopen(Spoken, frozen=True, kw_only=True, tag="reopen"):
    memory: MemoryId


class Edit(Spoken, frozen=True, kw_only=True, tag="edit"):
    """One Yjs update to a note."""

    name: Name
    project: Project | None = None
    # How many notes of this name have been erased before it.
    generation: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    # The note's latest edits, as the writer's node held them.
    parents: Annotated[tuple[EntryId, ...], Meta(max_length=limits.LINKS)] = ()
    update: bytes
    # The update holds the whole text, and the edits that it is after no longer apply.
    is_snapshot: bool = False


class Handoff(Spoken, frozen=True, kw_only=True, tag="handoff"):
    """It names memories and copies none, so a forget or an erase reaches what it shows."""

    nonce: MemoryId
    text: Annotated[str, Meta(max_length=limits.WHY_CHARS)] = ""
    project: Project | None = None
    to: Name | None = None
    follows: MemoryId | None = None
    tasks: Links = ()
    decisions: Links = ()
    changed: Links = ()


class Exhibit(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One piece of a proposal's evidence."""

    label: Name
    digest: Key  # SHA-256
    size: Annotated[int, Meta(ge=0, le=2**62)]
    media_type: Name
    visibility: Name = "restricted"
    retention_days: Annotated[int, Meta(ge=0, le=2**31)] | None = None
    content: Annotated[str, Meta(max_length=limits.EVIDENCE_CHARS)] | None = None


Exhibits = Annotated[tuple[Exhibit, ...], Meta(max_length=limits.PROPOSAL_ITEMS)]
Reference = Annotated[str, Meta(min_length=1, max_length=limits.LINK_CHARS)]


class Event(Spoken, frozen=True, kw_only=True):
    """Part of a proposal. Its `why` is the motivation, rationale or reason."""

    key: Name
    task: Name | None = None
    commit: Name | None = None
    # The act that gives its author the role. A candidate and the owner need none.
    grant: EntryId | None = None


class Propose(Event, frozen=True, kw_only=True, tag="propose"):
    subject_kind: Name
    subject_ref: Reference
    revision: Name
    change: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    project: Project | None = None
    evidence: Exhibits = ()
    supersedes: MemoryId | None = None
    retries: MemoryId | None = None


class Evaluate(Event, frozen=True, kw_only=True, tag="evaluate"):
    method: Name
    result: Name
    metrics: Annotated[tuple[tuple[Name, float], ...], Meta(max_length=limits.PROPOSAL_ITEMS)] = ()
    links: Annotated[tuple[Reference, ...], Meta(max_length=limits.PROPOSAL_ITEMS)] = ()
    evidence: Exhibits = ()


class Reason(Event, frozen=True, kw_only=True, tag="reason"):
    """A lifecycle event's free text. It is apart, so that it can be erased while the event stays."""

    # For a rollback.
    revision: Name | None = None
    reference: Reference | None = None


class Lifecycle(Event, frozen=True, kw_only=True):
    """A decider's entry, or an act. An act names the device that it was signed on."""

    heads: Links
    # The hash of what its reason says.
    reason: MemoryId
    device: Key | None = None


class Decide(Lifecycle, frozen=True, kw_only=True, tag="decide"):
    accepts: bool
    considered: Annotated[tuple[EntryId, ...], Meta(max_length=limits.EVALUATIONS)] = ()
    no_evaluation: bool = False


class Supersede(Lifecycle, frozen=True, kw_only=True, tag="supersede"):
    # The successor's seed. Its id follows from that and this proposal's subject, which it thus shares.
    seed: MemoryId


class RollBack(Lifecycle, frozen=True, kw_only=True, tag="roll_back"):
    pass


LifecycleBody = Decide | Supersede | RollBack
EventBody = Propose | Evaluate | Reason | LifecycleBody
AuthorityBody = Appoint | Admit | Revoke | Grant | Set | Erase
ActBody = AuthorityBody | Forget | Unforget | Pin | Unpin | Approve | Reject | LifecycleBody
MemoryBody = Claim | Support | Retract | Recant | Outcome
TaskBody = Lease | Close | Reopen
DeviceBody = MemoryBody | TaskBody | Alias | Edit | Handoff | EventBody


class _NewOwner(msgspec.Struct, tag_field="kind", tag="appoint"):
    owner: Key


class _NewDevice(msgspec.Struct, tag_field="kind", tag="admit"):
    device: Key


T = TypeVar("T")
_CONTAINERS = frozenset([dict, list, tuple])

_encode = msgspec.msgpack.Encoder().encode
_any = msgspec.msgpack.Decoder()
_acts = msgspec.msgpack.Decoder[ActBody](ActBody)
_device_bodies = msgspec.msgpack.Decoder[DeviceBody](DeviceBody)
_new_owners = msgspec.msgpack.Decoder(_NewOwner)
_new_devices = msgspec.msgpack.Decoder(_NewDevice)


def encode(body: Body) -> bytes:
    # By way of a dict, because msgspec sizes a struct's header for fields that it then omits.
    return _encode(_any.decode(_encode(body)))


def decode_act(data: bytes | None) -> ActBody | None:
    return _decode(_acts, data)


def decode_device_body(data: bytes | None) -> DeviceBody | None:
    return _decode(_device_bodies, data)


def require_readable(body: Body) -> None:
    """Never write what a peer would skip."""
    try:
        (_device_bodies if isinstance(body, DeviceBody) else _acts).decode(_encode(body))
    except ValueError as error:
        raise HivenodeError("invalid", f"peers could not read this ({error}); correct that field") from None


def introduced_by(data: bytes | None) -> tuple[bytes | None, bytes | None]:
    """The (owner key, device key) that an act introduces as an author.

    Only `kind` and the key are read, so a field that a later release adds cannot make two releases
    disagree about what is in the set.
    """
    if data is None or not is_shallow_map(data):
        return None, None
    kind = _any.decode(data).get("kind")
    owner = _decode(_new_owners, data) if kind == "appoint" else None
    device = _decode(_new_devices, data) if kind == "admit" else None
    return owner.owner if owner else None, device.device if device else None


def without(data: bytes, fields: Container[str]) -> bytes:
    """A readable body less some fields, whether or not this release knows the others."""
    return _encode({name: value for name, value in _any.decode(data).items() if name not in fields})


def title_of(body: DeviceBody | None) -> str:
    """What a person would know its subject by."""
    if isinstance(body, Edit):
        return body.name
    if isinstance(body, Propose):
        return body.change
    return body.text if isinstance(body, (Claim, Handoff)) else ""


def texts_in(data: bytes) -> list[str]:
    """Every text that a body holds, whether or not this release knows its kind."""
    if not is_shallow_map(data):
        return [data.decode(errors="ignore")]
    fields = _any.decode(data)
    return list(_texts([value for name, value in fields.items() if name not in ("kind", "salt", "saw")]))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, bytes):
        yield value.decode(errors="ignore")
    elif isinstance(value, (dict, list, tuple)):
        for member in value.items() if isinstance(value, dict) else value:
            yield from _texts(member)


def _decode(decoder: msgspec.msgpack.Decoder[T], data: bytes | None) -> T | None:
    """None stands for a body that is absent, of an unknown kind, or malformed."""
    if data is None or not is_shallow_map(data):
        return None
    try:
        return decoder.decode(data)
    except ValueError:
        return None


def is_shallow_map(data: bytes) -> bool:
    """Whether the bytes can be a body. Only the shortest form can, or a repeated key could hide any depth."""
    try:
        value = _any.decode(data)
        return isinstance(value, dict) and _is_within(value, limits.BODY_DEPTH) and _encode(value) == data
    except (ValueError, TypeError, OverflowError, RecursionError):
        return False


def _is_within(container: dict[object, object] | list[object] | tuple[object, ...], depth: int) -> bool:
    members = [*container, *container.values()] if isinstance(container, dict) else container
    if _CONTAINERS.isdisjoint(map(type, members)):
        return depth > 0
    nested = [member for member in members if isinstance(member, (dict, list, tuple))]
    return depth > 0 and all(_is_within(member, depth - 1) for member in nested)
