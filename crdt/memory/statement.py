"""Device entries read as statements about one memory, and which of them still matter."""

from collections import defaultdict
from collections.abc import Container, Iterable

import msgspec

from hivenode.crdt.bodies import Claim, DeviceBody, MemoryBody, Outcome, Retract, Support, TaskBody
from hivenode.crdt.entry import Entry, Position
from hivenode.crdt.entryset import EntrySet
from hivenode.crdt.governance import Authority
from hivenode.crdt.memory.confidence import known_channel, known_role
from hivenode.crdt.memory.text import NORMALISATION, memory_id, subject_of
from hivenode.crdt.memory.view import KINDS

NOTHING: Position = (0, b"")
"""A position before every entry of a device."""

VoiceName = tuple[bytes, str]
"""A device's seat, and an agent's name."""


class Statement(msgspec.Struct, frozen=True):
    memory: bytes
    # The author's seat, and the position in that seat's logs.
    device: bytes
    position: Position
    time_ms: int
    role: str
    channel: str
    body: MemoryBody | TaskBody
    # `saw`, as far as this replica holds it: the position seen in each device's log.
    seen: dict[bytes, Position]
    unknown: frozenset[bytes]
    # These follow from the fields above. The fold reads them so often that they are stored.
    voice: VoiceName
    is_against: bool
    replacement: bytes | None

    @property
    def id(self) -> bytes:
        return self.position[1]

    def is_after(self, other: "Statement") -> bool:
        if other.device == self.device:
            return self.position > other.position
        return self.seen.get(other.device, NOTHING) >= other.position


def is_against(body: DeviceBody) -> bool:
    return isinstance(body, Retract) or (isinstance(body, Outcome) and not body.good)


def read_statement(
    entries: EntrySet, authority: Authority, entry: Entry, body: MemoryBody | TaskBody
) -> Statement | None:
    """None stands for an entry that the views skip."""
    if not isinstance(body, Claim):
        memory = body.memory
    elif _is_sound(entries.hive, entry.subject, body):
        memory = memory_id(entry.subject, body.memory_kind, body.project, entry.id)
    else:
        return None
    seen, unknown = resolve_saw(entries, authority, entry.subject, body.saw)
    seat = authority.seat(entry.author)
    return Statement(
        memory=memory,
        device=seat.device,
        position=seat.position(entry),
        time_ms=entry.time_ms,
        role=known_role(body.role),
        channel=known_channel(body.channel),
        body=body,
        seen=seen,
        unknown=unknown,
        voice=(seat.device, body.agent),
        is_against=is_against(body),
        replacement=body.replacement if isinstance(body, Retract) else None,
    )


def _is_sound(hive: bytes, subject: bytes, claim: Claim) -> bool:
    return (
        claim.normalisation == NORMALISATION
        and claim.memory_kind in KINDS
        and subject_of(hive, claim.text) == subject
        and subject != subject_of(hive, "")
    )


def resolve_saw(
    entries: EntrySet, authority: Authority, subject: bytes, saw: Iterable[bytes]
) -> tuple[dict[bytes, Position], frozenset[bytes]]:
    """The positions that `saw` names under this subject, and the ids that are not held yet."""
    seen: dict[bytes, Position] = {}
    unknown = []
    for entry_id in saw:
        entry = entries.get(entry_id)
        if entry is None:
            unknown.append(entry_id)
        elif entry.subject == subject and not entry.is_act:
            seat = authority.seat(entry.author)
            seen[seat.device] = max(seat.position(entry), seen.get(seat.device, NOTHING))
    return seen, frozenset(unknown)


def essential(statements: Iterable[Statement], judged: Container[bytes | None] = ()) -> list[Statement]:
    """Drop the statements that cannot affect a memory's view, whatever arrives later.

    Of each voice, the fold reads the first claim, the first support, and the last statement of each shape
    and weight. It also reads what objections saw, and in a forked log an earlier one may have seen more than
    a later one. What is left grows with the voices, never with their repetition.

    A verdict can dismiss the corrections that name a `judged` replacement, so those hide no others.
    """
    firsts: dict[object, Statement] = {}
    alike: dict[object, list[Statement]] = defaultdict(list)
    for statement in sorted(statements, key=lambda s: s.position, reverse=True):
        if isinstance(statement.body, Claim):
            firsts[statement.voice, Claim] = statement
        if isinstance(statement.body, (Claim, Support)):
            firsts[statement.voice] = statement
        apart = statement.replacement if statement.replacement in judged else None
        later = alike[statement.voice, _shape(statement), statement.role, statement.channel, apart]
        if not later or (statement.is_against and not any(_saw_as_much(s, statement) for s in later)):
            later.append(statement)
    kept = {s.id: s for group in (firsts.values(), *alike.values()) for s in group}
    return list(kept.values())


def _shape(statement: Statement) -> object:
    """A later statement makes an earlier one redundant only if the two have the same shape."""
    body = statement.body
    if isinstance(body, Claim):
        # A voice that states a memory again without one of these keeps what it last gave.
        lasting = body.why, body.replaces, body.key, body.importance, body.informed, body.instead
        return tuple(map(bool, lasting)), bool(body.held), bool(body.origin)
    return type(body), statement.is_against, bool(statement.replacement)


def _saw_as_much(later: Statement, earlier: Statement) -> bool:
    return earlier.unknown <= later.unknown and all(
        later.seen.get(device, NOTHING) >= position for device, position in earlier.seen.items()
    )
