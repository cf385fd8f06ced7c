"""A task is a memory with further events. Leases, closings and reopenings decide who holds it.

Of those, only each voice's last one matters, and it stands unless another voice's last one is after it. So if
the laptop sees the desk's lease and then takes its own, the laptop holds the task. If the two were apart,
both leases stand, and they are ranked by a hash of the task and the device, which no clock or renewal
changes.

Among the events that stand, a reopening beats a closing, which beats a lease.

Terms, offers and declines never change the holder. `dispatching.py` has their rules.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from hivenode.crdt.log.entry import Entry
from hivenode.crdt.memories.statement import Statement, read_statement
from hivenode.crdt.tasks.bodies import Close, HoldingBody, Lease, Reopen, TaskBody
from hivenode.crdt.tasks.dispatching import with_terms
from hivenode.crdt.tasks.events import (
    authorship,
    end_ms,
    is_followed,
    last_of_each,
    of_sort,
    ranked,
    worker_of,
)
from hivenode.crdt.tasks.view import HeldLease, TaskDetail
from hivenode.crdt.views.fold import Fold, FoldInput
from hivenode.crdt.views.view import MemoryView


def fold_tasks(inputs: FoldInput, decoded: Sequence[tuple[Entry, TaskBody]], fold: Fold) -> Fold:
    """Add the events to the views that the fold of memories has made."""
    by_task: dict[bytes, list[Statement]] = defaultdict(list)
    for entry, body in decoded:
        by_task[body.memory].append(read_statement(inputs, body.memory, entry, body))
    kept = {task: last_of_each(events, lambda e: (e.voice, type(e.body))) for task, events in by_task.items()}
    for task, events in kept.items():
        fold.kept_by_memory.setdefault(task, []).extend(event.id for event in events)
        fold.awaited.update(*(event.unknown for event in events))
    fold.views = [_with_events(view, kept.get(view.id, ())) for view in fold.views]
    return fold


def _with_events(view: MemoryView, events: Sequence[Statement]) -> MemoryView:
    """`events` has each voice's last event of each sort."""
    if view.kind != "task" or not events:
        return view
    events = ranked(events)
    detail = with_terms(_holding(events), events)
    state = "closed" if detail.closed and view.is_live else view.state
    return msgspec.structs.replace(view, state=state, detail=msgspec.Raw(msgspec.msgpack.encode(detail)))


def _holding(events: Sequence[Statement]) -> TaskDetail:
    """The task's leases, or its closing."""
    last = ranked(last_of_each(of_sort(events, HoldingBody), lambda event: event.voice))
    standing = [event for event in last if not is_followed(event, last)]
    closing = None if of_sort(standing, Reopen) else next(iter(of_sort(standing, Close)), None)
    standing = [closing] if closing else standing
    # The view lists the leases that another event cut short, so that their holders can be told.
    latest_ms = max((event.time_ms for event in standing), default=0)
    overridden = tuple(
        h for h in _held_leases(e for e in last if e not in standing) if h.until_ms > latest_ms
    )
    if not closing:
        return TaskDetail(_held_leases(standing), overridden)
    # One that lost a race for the task, or whose task another closed under it, did not give up.
    cut_short = {(lease.by.device, lease.by.agent) for lease in overridden}
    unfinished = (
        worker_of(lease)
        for lease in of_sort(events, Lease)
        if lease.voice != closing.voice and lease.voice not in cut_short
    )
    return TaskDetail((), overridden, authorship(closing), closing.body.why, unfinished=tuple(unfinished))


def _held_leases(events: Iterable[Statement]) -> tuple[HeldLease, ...]:
    return tuple(
        HeldLease(authorship(event), end_ms(event, event.body.seconds))
        for event in events
        if isinstance(event.body, Lease)
    )
