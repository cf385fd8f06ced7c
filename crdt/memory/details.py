"""What the views of notes, tasks, handoffs and proposals hold besides their text."""

import msgspec


class Signed(msgspec.Struct, frozen=True, array_like=True):
    """Who said something, and when."""

    device: bytes
    agent: str
    session: str | None
    time_ms: int


class NoteDetail(msgspec.Struct, frozen=True, array_like=True, tag="note"):
    name: str
    # The edits that no other is after.
    heads: tuple[bytes, ...]
    edits: int
    last: Signed


class Holding(msgspec.Struct, frozen=True, array_like=True):
    by: Signed
    until_ms: int


class TaskDetail(msgspec.Struct, frozen=True, array_like=True, tag="task"):
    # Concurrent leases, best first, and then those that a later event has cut short.
    leases: tuple[Holding, ...] = ()
    overridden: tuple[Holding, ...] = ()
    closed: Signed | None = None
    result: str | None = None


class HandoffDetail(msgspec.Struct, frozen=True, array_like=True, tag="handoff"):
    by: Signed
    to: str | None
    follows: bytes | None
    tasks: tuple[bytes, ...]
    decisions: tuple[bytes, ...]
    changed: tuple[bytes, ...]


class Standing(msgspec.Struct, frozen=True, array_like=True):
    """Where a proposal's lifecycle has got to."""

    status: str = "draft"
    # The decision's event, and the proposal that supersedes it.
    decision: bytes | None = None
    successor: bytes | None = None
    was_accepted: bool = False
    was_rolled_back: bool = False


class Recorded(msgspec.Struct, frozen=True, array_like=True):
    """An event that counts. Its id is a hash of what it says, and its key a hash of its idempotency key."""

    id: bytes
    entry: bytes
    key: bytes
    # For a lifecycle event, the entry that has its reason.
    reason: bytes | None = None


class ProposalDetail(msgspec.Struct, frozen=True, array_like=True, tag="proposal"):
    """The events' texts stay in their entries."""

    candidate: Recorded
    standing: Standing
    heads: tuple[bytes, ...] = ()
    evaluations: tuple[Recorded, ...] = ()
    lifecycle: tuple[Recorded, ...] = ()
    # (entry, diagnostic) for the first of those that are quarantined, and how many there are.
    quarantine: tuple[tuple[bytes, str], ...] = ()
    quarantined: int = 0

    @property
    def events(self) -> tuple[Recorded, ...]:
        return self.candidate, *self.evaluations, *self.lifecycle


Detail = NoteDetail | TaskDetail | HandoffDetail | ProposalDetail
