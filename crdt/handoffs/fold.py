"""A handoff is one entry under a subject of its own."""

from collections.abc import Sequence

from hivenode.crdt.handoffs.bodies import Handoff
from hivenode.crdt.handoffs.view import BranchHandoffDetail, HandoffDetail, HandoffView
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.keys import digest
from hivenode.crdt.views.fold import Fold, FoldInput
from hivenode.crdt.views.naming import memory_id
from hivenode.crdt.views.plain_view import Authorship


def handoff_subject(hive: bytes, author: bytes, nonce: bytes) -> bytes:
    return digest("handoff subject", hive + author + nonce)[:16]


def handoff_id(subject: bytes) -> bytes:
    return memory_id(subject, "handoff", None)


def fold_handoff(inputs: FoldInput, decoded: Sequence[tuple[Entry, Handoff]], fold: Fold) -> Fold:
    """Add the handoff's view. If a device reuses a nonce, only its first entry is used."""
    entry, body = min(decoded, key=lambda pair: pair[0].position)
    by = Authorship(entry.author, body.agent, body.session, entry.time_ms)
    detail = by, body.to, body.follows, body.tasks, body.decisions, body.changed
    handoff = HandoffView(
        id=handoff_id(entry.subject),
        subject=entry.subject,
        project=body.project,
        text=body.text or "handoff",
        created_ms=entry.time_ms,
        detail=BranchHandoffDetail(*detail, body.branch) if body.branch else HandoffDetail(*detail),
    )
    fold.views.append(inputs.with_rulings(handoff))
    fold.kept.append(entry.id)
    return fold
