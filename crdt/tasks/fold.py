"""A task is a memory with three further sorts of event: leases, closings and reopenings.

Only each voice's last event matters, and it stands unless another voice's last event is after it. So if the
laptop sees the desk's lease and then takes its own, the laptop holds the task. If the two were apart, both
leases stand, and they are ranked by a hash of the task and the device, which no clock or renewal changes.

Among the events that stand, a reopening beats a closing, which beats a lease.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from hivenode.crdt.limits import LATEST_TIME_MS
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.keys import digest
from hivenode.crdt.memories.statement import Statement, read_statement
from hivenode.crdt.tasks.bodies import Close, Lease, Reopen, TaskBody
from hivenode.crdt.tasks.view import HeldLease, TaskDetail
from hivenode.crdt.views.fold import Fold, FoldInput
from hivenode.crdt.views.plain_view import Authorship
from hivenode.crdt.views.view import MemoryView


def fold_tasks(inputs: FoldInput, decoded: Sequence[tuple[Entry, TaskBody]], fold: Fold) -> Fold:
    """Add the events to the views that the fold of memories has made."""
    by_task: dict[bytes, list[Statement]] = defaultdict(list)
    for entry, body in decoded:
        by_task[body.memory].append(read_statement(inputs, body.memory, entry, body))
    last = {task: _last_of_each_voice(events) for task, events in by_task.items()}
    for task, events in last.items():
        fold.kept_by_memory.setdefault(task, []).extend(event.id for event in events)
        fold.awaited.update(*(event.unknown for event in events))
    fold.views = [_with_events(view, last.get(view.id, ())) for view in fold.views]
    return fold


def _last_of_each_voice(events: Iterable[Statement]) -> list[Statement]:
    return list({event.voice: event for event in sorted(events, key=lambda e: e.position)}.values())


def _with_events(view: MemoryView, last: Sequence[Statement]) -> MemoryView:
    """A task's view with its leases or its closing added, from the last event of each voice."""
    if view.kind != "task" or not last:
        return view
    ranked = sorted(last, key=lambda event: (digest("lease", view.id + event.device), event.position))
    standing = [event for event in ranked if not any(other.is_after(event) for other in last)]
    closing = next((event for event in standing if isinstance(event.body, Close)), None)
    if any(isinstance(event.body, Reopen) for event in standing):
        closing = None
    standing = [closing] if closing else standing
    # The view lists the leases that another event cut short, so that their holders can be told.
    latest_ms = max((event.time_ms for event in standing), default=0)
    overridden = tuple(
        h for h in _held_leases(e for e in ranked if e not in standing) if h.until_ms > latest_ms
    )
    if closing:
        detail = TaskDetail((), overridden, _authorship(closing), closing.body.why)
        view = msgspec.structs.replace(view, state="closed" if view.is_live else view.state)
    else:
        detail = TaskDetail(_held_leases(standing), overridden)
    return msgspec.structs.replace(view, detail=msgspec.Raw(msgspec.msgpack.encode(detail)))


def _authorship(event: Statement) -> Authorship:
    return Authorship(event.device, event.body.agent, event.body.session, event.time_ms)


def _held_leases(events: Iterable[Statement]) -> tuple[HeldLease, ...]:
    return tuple(
        HeldLease(_authorship(event), min(event.time_ms + event.body.seconds * 1_000, LATEST_TIME_MS))
        for event in events
        if isinstance(event.body, Lease)
    )
