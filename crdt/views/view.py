"""The layout in which views are stored.

Everything that search can find is stored in this one layout, whatever its kind, so that search, the feed and
the scope of a token treat all kinds alike. `view_digest` hashes these bytes, and replicas compare it, so the
fields keep their order. A view never depends on the clock.

Most fields say who stands for a memory. A kind that has no use for those works with a small `PlainView` of
its own (see `plain_view.py`), and takes this layout only to be stored.
"""

import msgspec

from hivenode.crdt.log.body import Origin

NO_DETAIL = msgspec.Raw(msgspec.msgpack.encode(None))
LIVE_STATES = ("contested", "ungrounded", "corroborated", "asserted", "active")


class Voice(msgspec.Struct, frozen=True, array_like=True):
    """One agent on one device, and where it stands."""

    device: bytes
    agent: str
    stance: str  # for, against or withdrawn
    weight: int  # In the units of `confidence.ONE`.
    # Whether it is a first author, or has ever given weight for the memory.
    is_backer: bool
    # The id, role and channel of the entry that gives the voice its weight.
    entry: bytes
    role: str
    channel: str
    # The time of its last weighted statement on its present side, or else of its last statement.
    time_ms: int

    @property
    def stands(self) -> bool:
        """Whether the voice is a backer that is still for the memory."""
        return self.is_backer and self.stance == "for"


class Tally(msgspec.Struct, frozen=True, array_like=True):
    """Voices, and what they add up to."""

    voices: tuple[Voice, ...] = ()
    # The weight for, less the weight against.
    net: int = 0
    # The most confidence that it can give, in thousandths, if one principal gives all the weight for.
    cap: int | None = None


class Informed(msgspec.Struct, frozen=True, array_like=True):
    """The memories that one voice says its decision drew on."""

    device: bytes
    agent: str
    role: str
    memories: tuple[bytes, ...]


class MemoryView(msgspec.Struct, frozen=True, array_like=True):
    """The stored view of one memory, or of anything of another kind.

    A hidden memory keeps only its id, subject, state and project, so no read path has text to leak.
    """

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
    # The voices for and against the memory and, for a decision, those on how it turned out.
    belief: Tally = Tally()
    outcome: Tally | None = None
    # The original author's hint in thousandths, and the weight for the memory from other devices.
    importance_hint: int = 0
    outside_weight: int = 0
    # The memories that this one replaces, and those that replace it.
    replaces: tuple[bytes, ...] = ()
    replaced_by: tuple[bytes, ...] = ()
    # What a decision drew on, and the decision that was chosen instead of a dead end.
    informed: tuple[Informed, ...] = ()
    instead: bytes | None = None
    # Why the write guard holds it, unless it has been released, and the decision that it would reverse.
    held: str | None = None
    reverses: bytes | None = None
    # The replacements whose corrections of this memory wait for the owner.
    disputed_by: tuple[bytes, ...] = ()
    origin: Origin | None = None
    # What only one kind has, in MessagePack. That kind's own code reads it.
    detail: msgspec.Raw = NO_DETAIL

    @property
    def is_hidden(self) -> bool:
        return self.state in ("forgotten", "erased")

    @property
    def is_live(self) -> bool:
        return self.state in LIVE_STATES

    @property
    def is_turned_down(self) -> bool:
        """Whether a policy or an earlier verdict rejects a held write that its writer stands by."""
        return self.state == "refuted" and bool(self.held) and any(v.stands for v in self.belief.voices)

    @property
    def is_unreleased(self) -> bool:
        """Whether the guard keeps it back, so that what it would replace waits for it to be released."""
        return self.state == "held" or self.is_turned_down

    @property
    def stated_ms(self) -> int:
        """When it was first said. An import that knows its own date gives that."""
        return self.origin.time_ms if self.origin and self.origin.time_ms is not None else self.created_ms

    def state_at(self, time_ms: int) -> str:
        """The state at a time. It can be `expired` or `upcoming`, which are never stored."""
        if self.valid_until_ms is not None and time_ms >= self.valid_until_ms and self.is_live:
            return "expired"
        if self.valid_from_ms is not None and time_ms < self.valid_from_ms and self.is_live:
            return "upcoming"
        if self.gaps and self.is_live and any(start <= time_ms < end for start, end in self.gaps):
            return "expired"
        return self.state
