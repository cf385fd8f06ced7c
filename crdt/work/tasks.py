"""A task is a memory with leases, closings and reopenings.

Each voice's last event stands unless another's has seen it. Of those that stand, a reopening beats a
closing, which beats a lease. Concurrent leases are ranked by a hash, which no clock or renewal changes.
"""

from collections.abc import Iterable, Sequence

import msgspec

from hivenode.crdt.bodies import Close, Lease, Reopen
from hivenode.crdt.keys import digest
from hivenode.crdt.limits import LATEST_TIME_MS
from hivenode.crdt.memory.confidence import DAY_MS
from hivenode.crdt.memory.details import Holding, Signed, TaskDetail
from hivenode.crdt.memory.statement import Statement
from hivenode.crdt.memory.view import MemoryView


def last_events(events: Iterable[Statement]) -> list[Statement]:
    return list({event.voice: event for event in sorted(events, key=lambda e: e.position)}.values())


def with_events(view: MemoryView, last: Sequence[Statement]) -> MemoryView:
    if view.kind != "task" or not last:
        return view
    ranked = sorted(last, key=lambda event: (digest("lease", view.id + event.device), event.position))
    standing = [event for event in ranked if not any(other.is_after(event) for other in last)]
    closing = next((event for event in standing if isinstance(event.body, Close)), None)
    if any(isinstance(event.body, Reopen) for event in standing):
        closing = None
    standing = [closing] if closing else standing
    # Those whose leases were cut short must be told.
    latest_ms = max((event.time_ms for event in standing), default=0)
    overridden = tuple(h for h in _holdings(e for e in ranked if e not in standing) if h.until_ms > latest_ms)
    if closing:
        detail = TaskDetail((), overridden, _signed(closing), closing.body.why)
        return msgspec.structs.replace(view, state="closed" if view.is_live else view.state, detail=detail)
    return msgspec.structs.replace(view, detail=TaskDetail(_holdings(standing), overridden))


def _signed(event: Statement) -> Signed:
    return Signed(event.device, event.body.agent, event.body.session, event.time_ms)


def _holdings(events: Iterable[Statement]) -> tuple[Holding, ...]:
    return tuple(
        Holding(_signed(event), min(event.time_ms + event.body.seconds * 1_000, LATEST_TIME_MS))
        for event in events
        if isinstance(event.body, Lease)
    )


def holders(view: MemoryView, at_ms: int) -> tuple[Holding | None, list[Holding]]:
    """Who holds a task at a time, and whose unexpired leases were cut short."""

    def running(leases: Iterable[Holding]) -> list[Holding]:
        # A clock that runs far ahead must not hold a task until the world catches up.
        return [lease for lease in leases if lease.by.time_ms - DAY_MS <= at_ms < lease.until_ms]

    if not isinstance(view.detail, TaskDetail):
        return None, []
    leases = running(view.detail.leases)
    return next(iter(leases), None), [*leases[1:], *running(view.detail.overridden)]


def is_by(signed: Signed, device: bytes, agent: str, session: str | None) -> bool:
    """Two sessions of one agent are two workers. A call that names no session may be either."""
    is_other_session = session and signed.session and session != signed.session
    return (signed.device, signed.agent) == (device, agent) and not is_other_session
