"""A subject's views, as a pure function of its counted entries and today's authority."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.governance.bodies import Pin, Unpin, Verdict, decode_governance
from hivenode.crdt.governance.rulings import Rulings, read_rulings
from hivenode.crdt.log.body import DeviceBody
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.entryset import EntrySet
from hivenode.crdt.views.fold import Checkpoint, Fold, FoldInput
from hivenode.crdt.views.kind import BodyKind, KindTable
from hivenode.crdt.views.view import MemoryView


def fold_subject(
    kinds: KindTable,
    entries: EntrySet,
    authority: Authority,
    subject: bytes,
    counted: Sequence[Entry],
    checkpoint: Checkpoint | None = None,
) -> Fold:
    """Sort the entries by kind, and let each kind that has any add its views, in the order of the table."""
    if subject in authority.erased_subjects:
        tombstones = [MemoryView(memory, subject, "erased") for memory in authority.erased_subjects[subject]]
        return Fold(tombstones, has_erasures=True)

    fold = Fold(has_erasures=any(map(authority.erases, counted)))
    decoded = [(entry, kinds.decode(entry)) for entry in counted]
    acts: list[Entry] = []
    by_kind: dict[BodyKind[Any], list[tuple[Entry, DeviceBody]]] = defaultdict(list)
    for entry, body in decoded:
        if entry.is_act:
            acts.append(entry)
            fold.kept.append(entry.id)
            fold.awaited.update(seen for seen in (body.saw if body else ()) if entries.place(seen) is None)
        elif isinstance(body, DeviceBody):
            kind = kinds.row_of(body)
            if kind.subject(entries.hive, entry, body) == subject:
                by_kind[kind].append((entry, body))

    rulings = read_rulings(entries, authority, acts) if acts else Rulings()
    inputs = FoldInput(entries, authority, subject, decoded, rulings, checkpoint)
    for kind in kinds.rows:
        if kind in by_kind:
            fold = kind.fold(inputs, by_kind[kind], fold)
    fold.views = [view for view in fold.views if view.id not in authority.erased_memories]
    return fold


def needs_every_entry(fresh: Entry) -> bool:
    """Whether a new entry can make entries matter again that the last fold dropped.

    Only a verdict on a correction can.
    """
    body = decode_governance(fresh.body) if fresh.is_act else None
    return isinstance(body, Verdict) and bool(body.replacement)


def memory_of(kinds: KindTable, hive: bytes, entry: Entry) -> bytes | None:
    """The one memory that an entry is about, or None if it may be about any under its subject."""
    if entry.is_act:
        return act.memory if isinstance(act := decode_governance(entry.body), (Pin, Unpin, Verdict)) else None
    body = kinds.read(hive, entry)
    return kinds.row_of(body).memory_of(entry, body) if body else None
