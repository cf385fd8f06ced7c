"""A handoff is one entry under a subject of its own."""

from collections.abc import Sequence

from hivenode.crdt.bodies import Handoff
from hivenode.crdt.entry import Entry
from hivenode.crdt.keys import digest
from hivenode.crdt.memory.details import HandoffDetail, Signed
from hivenode.crdt.memory.text import memory_id
from hivenode.crdt.memory.view import MemoryView


def handoff_subject(hive: bytes, author: bytes, nonce: bytes) -> bytes:
    return digest("handoff subject", hive + author + nonce)[:16]


def fold_handoff(hive: bytes, said: Sequence[tuple[Entry, Handoff]]) -> tuple[MemoryView | None, list[bytes]]:
    """The view, and the entries that matter."""
    sound = [(e, body) for e, body in said if handoff_subject(hive, e.author, body.nonce) == e.subject]
    if not sound:
        return None, []
    entry, body = min(sound, key=lambda pair: pair[0].position)
    by = Signed(entry.author, body.agent, body.session, entry.time_ms)
    view = MemoryView(
        id=memory_id(entry.subject, "handoff", None),
        subject=entry.subject,
        state="active",
        project=body.project,
        kind="handoff",
        text=body.text or "handoff",
        created_ms=entry.time_ms,
        detail=HandoffDetail(by, body.to, body.follows, body.tasks, body.decisions, body.changed),
    )
    return view, [entry.id]
