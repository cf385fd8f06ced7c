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

LASTING_FIELDS = ("why", "replaces", "key", "importance", "informed", "instead")
"""A voice that states a memory again without one of these keeps what it last gave."""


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

    @property
    def id(self) -> bytes:
        return self.position[1]

    @property
    def voice(self) -> tuple[bytes, str]:
        return self.device, self.body.agent

    @property
    def is_against(self) -> bool:
        return is_against(self.body)

    @property
    def replacement(self) -> bytes | None:
        return self.body.replacement if isinstance(self.body, Retract) else None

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
    role, channel = known_role(body.role), known_channel(body.channel)
    seat = authority.seat(entry.author)
    return Statement(
        memory, seat.device, seat.position(entry), entry.time_ms, role, channel, body, seen, unknown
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

    The fold reads each device's first claim, each voice's first support, and each voice's last statement
    of each shape and weight. It also reads what objections saw, and in a forked log an earlier one may have
    seen more than a later one. What is left grows with the voices, never with their repetition.

    A verdict can dismiss the corrections that name a `judged` replacement, so those hide no others.
    """
    firsts: dict[object, Statement] = {}
    alike: dict[object, list[Statement]] = defaultdict(list)
    for statement in sorted(statements, key=lambda s: s.position, reverse=True):
        if isinstance(statement.body, Claim):
            firsts[statement.device] = statement
        if isinstance(statement.body, (Claim, Support)):
            firsts[statement.voice] = statement
        apart = statement.replacement if statement.replacement in judged else None
        later = alike[statement.voice, _shape(statement), statement.role, statement.channel, apart]
        if not later or (statement.is_against and not any(_saw_as_much(s, statement) for s in later)):
            later.append(statement)
    kept = {s.id: s for group in (firsts.values(), *alike.values()) for s in group}
    return list(kept.values())


def _shape(statement: Statement) -> object:
    body = statement.body
    if isinstance(body, Claim):
        return tuple([bool(getattr(body, field)) for field in LASTING_FIELDS])
    return type(body), statement.is_against, bool(statement.replacement)


def _saw_as_much(later: Statement, earlier: Statement) -> bool:
    return earlier.unknown <= later.unknown and all(
        later.seen.get(device, NOTHING) >= position for device, position in earlier.seen.items()
    )
