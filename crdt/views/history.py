"""Memories as they were: folds of the entries dated up to a time, under today's authority."""

from collections.abc import Callable, Sequence
from itertools import chain

from hivenode.crdt.governance.bodies import Verdict
from hivenode.crdt.log.body import DeviceBody
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.subject import needs_every_entry
from hivenode.crdt.views.view import MemoryView


def memories_as_of(replica: Replica, subject: bytes, time_ms: int) -> dict[bytes, MemoryView]:
    """A subject's memories at a time, by id. Today's forgets, revokes and settings apply to them."""
    dated = [
        entry
        for entry in replica.entries.under(subject)
        if entry.time_ms <= time_ms or _is_timeless(replica, entry)
    ]
    return {view.id: view for view in replica.fold(subject, dated).views}


def _is_timeless(replica: Replica, entry: Entry) -> bool:
    """Whether a read of the past applies the entry whatever its date, as it must apply a forget.

    That is so for every act except verdicts and the bodies that an agent could also write. Those are events
    in a memory's history, so they apply from their dates.
    """
    return entry.is_act and not isinstance(replica.hive.kinds.decode(entry), (Verdict, DeviceBody))


def timeline(
    replica: Replica, today: MemoryView, choose: Callable[[int], Sequence[int]]
) -> tuple[list[tuple[Entry, MemoryView | None]], int]:
    """Some of a memory's counted entries by date, each with the view that it left, and how many it has.

    `choose` is given that number, and returns the places of the wanted entries in ascending order.
    """
    entries = replica.entries
    counted = sorted(
        filter(replica.counts, entries.under(today.subject)), key=lambda e: (e.time_ms, e.position)
    )
    own = [entry for entry in counted if replica.memory_of(entry) == today.id]
    still_matter: list[Entry] = []
    folded, steps = 0, []
    for at in choose(len(own)):
        added, folded = own[folded : at + 1], at + 1
        needs_all = any(map(needs_every_entry, added))
        fold = replica.fold(today.subject, own[:folded] if needs_all else [*still_matter, *added])
        kept = chain(fold.kept, *fold.kept_by_memory.values())
        still_matter = [each for entry_id in kept if (each := entries.get(entry_id))]
        steps.append((own[at], next(iter(fold.views), None)))
    return steps, len(own)
