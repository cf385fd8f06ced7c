"""A memory as the fold leaves it: the same bytes on every replica, and free of the clock."""

import msgspec

KINDS = ("fact", "preference", "dead_end", "idea", "decision", "task")
# Decisions and tasks are acts of will: they have no confidence, and every channel weighs the same.
WILLED_KINDS = ("decision", "task")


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


class MemoryView(msgspec.Struct, frozen=True, array_like=True):
    """A hidden memory keeps only its id, subject and state, so no read path has text to leak."""

    id: bytes
    subject: bytes
    state: str
    kind: str = ""
    project: str | None = None
    text: str = ""
    why: str | None = None
    tags: tuple[str, ...] = ()
    volatile: bool = False
    created_ms: int = 0
    # Weight for less weight against, and the ceiling in thousandths if one principal gives all the support.
    net: int = 0
    cap: int | None = None
    voices: tuple[Voice, ...] = ()
    replaces: tuple[bytes, ...] = ()
    replaced_by: tuple[bytes, ...] = ()

    @property
    def is_hidden(self) -> bool:
        return self.state == "forgotten"

    @property
    def marks(self) -> set[str]:
        """What the memory can be looked up by, without a scan of the views."""
        return {"idea"} if self.kind == "idea" else set()
