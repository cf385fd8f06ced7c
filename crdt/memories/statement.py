"""Device entries read as statements about one memory, and which of them still matter.

A `Statement` is an entry with what the fold needs already looked up: its author's seat, and how far its
writer had seen the other devices' logs.

Order
-----

Clocks cannot be trusted, so statements are ordered by what their writers knew. On one device, the statement
with the greater position is *after* the other. Between devices, a statement is after another if its writer
had seen that one, or a later entry of the same log:

    desk:      d1 --- d2
    laptop:    l1, which saw d1

Here d2 and l1 are both after d1. Neither is after the other, so they are *concurrent*, whatever their dates.
The fold sorts statements by position, which puts each device's own in order and says nothing about two
devices.

Pruning
-------

If an agent claims a memory and then supports it a thousand times in the same way, only the claim and the last
support can affect the view. `still_relevant` picks out such statements, and the replica's next fold reads
only them and the new ones. That must give the same view as folding everything would, so a rule that starts to
read some other statement needs a matching change in `still_relevant`.
"""

from collections import defaultdict
from collections.abc import Container, Iterable

import msgspec

from hivenode.crdt.governance.seen import NOTHING, resolve_saw
from hivenode.crdt.log.body import DeviceBody
from hivenode.crdt.log.entry import Entry, Position
from hivenode.crdt.memories.bodies import Claim, Outcome, Retract, Support
from hivenode.crdt.memories.confidence import known_channel, known_role
from hivenode.crdt.memories.text import REORDERING
from hivenode.crdt.views.fold import FoldInput

VoiceName = tuple[bytes, str]
"""A device's seat, and an agent's name."""


class Statement(msgspec.Struct, frozen=True):
    """One device entry about one memory."""

    # The id of the memory that it is about.
    memory: bytes
    # The author's seat, and the entry's position in that seat's logs.
    device: bytes
    position: Position
    time_ms: int
    # The body's role and channel, with any that this release does not know replaced by the weakest.
    role: str
    channel: str
    body: DeviceBody
    # How far the writer had seen each seat's logs, from the ids in the body's `saw` that are held.
    seen: dict[bytes, Position]
    # The ids in `saw` that are not held yet. When one arrives, the memory is folded again.
    unknown: frozenset[bytes]
    # The last three follow from the fields above. The fold reads them so often that they are stored.
    voice: VoiceName
    # Whether it is a retract or a bad outcome.
    is_against: bool
    # For a correction, the memory that it names in place of this one.
    replacement: bytes | None

    @property
    def id(self) -> bytes:
        return self.position[1]

    def is_after(self, other: "Statement") -> bool:
        """Whether this is later on the same device, or its writer had seen that far in the other's log."""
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


def still_relevant(statements: Iterable[Statement], judged: Container[bytes | None] = ()) -> list[Statement]:
    """The statements that can still affect a memory's view, whatever arrives later.

    Their number grows with the voices, and not with repetition. These are kept for each voice:

    - Its first claim, and its first statement for the memory, whether that is a claim or a support.
    - Its last statement of each shape, role and channel.
    - An objection that saw something which no later one of its sort saw, as can happen in a forked log.

    `judged` holds the replacements on which the owner has given a verdict. A verdict can dismiss the
    corrections that name one, so those are grouped apart, and never cause another correction to be dropped.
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


def respells(claim: Claim) -> bool:
    """Whether a claim gives its memory a new spelling. One that could make it read otherwise does not."""
    return claim.respells and not REORDERING.search(claim.text)


def _shape(statement: Statement) -> object:
    """What two statements must have in common for the later one to make the earlier one redundant."""
    body = statement.body
    if isinstance(body, Claim):
        # A voice that states a memory again without one of these keeps what it last gave.
        carried_over = body.why, body.replaces, body.key, body.importance, body.informed, body.instead
        return tuple(map(bool, carried_over)), bool(body.held), bool(body.origin), respells(body)
    return type(body), statement.is_against, bool(statement.replacement)


def _saw_as_much(later: Statement, earlier: Statement) -> bool:
    return earlier.unknown <= later.unknown and all(
        later.seen.get(device, NOTHING) >= position for device, position in earlier.seen.items()
    )
