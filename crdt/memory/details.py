"""What the views of notes, tasks and handoffs hold besides their text."""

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
    # Concurrent leases, best first, and then those that a later lease has overridden.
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


Detail = NoteDetail | TaskDetail | HandoffDetail
