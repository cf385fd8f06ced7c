"""Memories as they were: folds of the entries dated up to a time, under today's authority."""

from hivenode.crdt.bodies import Lifecycle, Verdict, decode_act
from hivenode.crdt.entry import Entry
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.replica import Replica
from hivenode.crdt.subject import memory_of, needs_every_entry


def memories_as_of(replica: Replica, subject: bytes, time_ms: int) -> dict[bytes, MemoryView]:
    """A subject's memories at a time, by id. Today's forgets, revokes and settings apply to them."""
    dated = [
        entry for entry in replica.entries.under(subject) if entry.time_ms <= time_ms or _is_timeless(entry)
    ]
    return {view.id: view for view in replica.fold(subject, dated).memories}


def _is_timeless(entry: Entry) -> bool:
    """Whether an as-of read applies it whatever its date."""
    return entry.is_act and not isinstance(decode_act(entry.body), (Verdict, Lifecycle))


def timeline(
    replica: Replica, today: MemoryView, most: int
) -> tuple[list[tuple[Entry, MemoryView | None]], int]:
    """A memory's last counted entries by date, each with the view as of it; and how many came before."""
    entries = replica.entries
    counted = sorted(
        filter(replica.counts, entries.under(today.subject)), key=lambda e: (e.time_ms, e.position)
    )
    own = [entry for entry in counted if memory_of(entries, replica.authority, entry) == today.id]
    earlier = max(len(own) - most, 0)
    held, steps = own[:earlier], []
    for at, entry in enumerate(own[earlier:], earlier + 1):
        fold = replica.fold(today.subject, own[:at] if needs_every_entry(entry) else [*held, entry])
        held = [each for entry_id in fold.kept if (each := entries.get(entry_id))]
        steps.append((entry, next(iter(fold.memories), None)))
    return steps, earlier
