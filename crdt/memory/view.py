"""A memory as the fold leaves it: the same bytes on every replica, and free of the clock."""

import msgspec

from hivenode.crdt.bodies import Origin
from hivenode.crdt.memory.details import Detail

# The kinds that a claim can state. Records have bodies of their own, and nobody stands for or against one.
KINDS = ("fact", "preference", "dead_end", "idea", "decision", "task")
RECORD_KINDS = ("note", "handoff", "proposal")
ALL_KINDS = (*KINDS, *RECORD_KINDS)
# These are acts of will: they have no confidence, and every channel weighs the same.
WILLED_KINDS = ("decision", "task", *RECORD_KINDS)
LIVE_STATES = ("contested", "ungrounded", "corroborated", "asserted", "active")


class Voice(msgspec.Struct, frozen=True, array_like=True):
    """One agent on one device, and where it stands."""

    device: bytes
    agent: str
    stance: str  # for, against or withdrawn
    weight: int  # In the units of `confidence.ONE`.
    is_backer: bool
    # The entry that gives it that weight.
    entry: bytes
    role: str
    channel: str
    # When it last spoke with weight, or else at all.
    time_ms: int

    @property
    def stands(self) -> bool:
        return self.is_backer and self.stance == "for"


class Tally(msgspec.Struct, frozen=True, array_like=True):
    """Voices, and what they add up to."""

    voices: tuple[Voice, ...] = ()
    # Weight for less weight against, and the ceiling in thousandths if one principal gives all the support.
    net: int = 0
    cap: int | None = None


class Informed(msgspec.Struct, frozen=True, array_like=True):
    """The memories that one voice says its decision drew on."""

    device: bytes
    agent: str
    role: str
    memories: tuple[bytes, ...]


class MemoryView(msgspec.Struct, frozen=True, array_like=True):
    """A hidden memory keeps only its id, subject, state and project, so no read path has text to leak."""

    id: bytes
    subject: bytes
    state: str
    project: str | None = None
    kind: str = ""
    text: str = ""
    why: str | None = None
    tags: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    key: str | None = None
    volatile: bool = False
    pinned: bool = False
    created_ms: int = 0
    valid_from_ms: int | None = None
    valid_until_ms: int | None = None
    # The spans between those bounds that no voice's window covers.
    gaps: tuple[tuple[int, int], ...] = ()
    belief: Tally = Tally()
    outcome: Tally | None = None
    # The first author's hint in thousandths, and the weight for it from other devices.
    importance_hint: int = 0
    outside_weight: int = 0
    replaces: tuple[bytes, ...] = ()
    replaced_by: tuple[bytes, ...] = ()
    informed: tuple[Informed, ...] = ()
    instead: bytes | None = None
    # Why the guard flagged it, unless it has been released; what it reverses; and corrections that wait.
    held: str | None = None
    reverses: bytes | None = None
    disputed_by: tuple[bytes, ...] = ()
    origin: Origin | None = None
    detail: Detail | None = None

    @property
    def is_hidden(self) -> bool:
        return self.state in ("forgotten", "erased")

    @property
    def is_live(self) -> bool:
        return self.state in LIVE_STATES

    def state_at(self, time_ms: int) -> str:
        """The two states that depend on the clock are never stored."""
        if self.valid_until_ms is not None and time_ms >= self.valid_until_ms and self.is_live:
            return "expired"
        if self.valid_from_ms is not None and time_ms < self.valid_from_ms and self.is_live:
            return "upcoming"
        if self.gaps and self.is_live and any(start <= time_ms < end for start, end in self.gaps):
            return "expired"
        return self.state
