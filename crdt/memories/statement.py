"""Device entries read as statements about one memory, and which of them still matter."""

from collections import defaultdict
from collections.abc import Container, Iterable

import msgspec

from hivenode.crdt.governance.seen import NOTHING, resolve_saw
from hivenode.crdt.log.body import DeviceBody
from hivenode.crdt.log.entry import Entry, Position
from hivenode.crdt.memories.bodies import Claim, Outcome, Retract, Support
from hivenode.crdt.memories.confidence import known_channel, known_role
from hivenode.crdt.views.fold import FoldInput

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
    body: DeviceBody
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


def read_statement(inputs: FoldInput, memory: bytes, entry: Entry, body: DeviceBody) -> Statement:
    seen, unknown = resolve_saw(inputs.entries, inputs.authority, entry.subject, body.saw)
    seat = inputs.authority.seat(entry.author)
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
        carried_over = body.why, body.replaces, body.key, body.importance, body.informed, body.instead
        return tuple(map(bool, carried_over)), bool(body.held), bool(body.origin)
    return type(body), statement.is_against, bool(statement.replacement)


def _saw_as_much(later: Statement, earlier: Statement) -> bool:
    return earlier.unknown <= later.unknown and all(
        later.seen.get(device, NOTHING) >= position for device, position in earlier.seen.items()
    )
