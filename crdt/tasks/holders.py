"""Who holds a task at a given time. Leases run out, so this is worked out on reading and never stored."""

from collections.abc import Iterable

from hivenode.crdt.tasks.view import HeldLease, task_detail
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.plain_view import Authorship
from hivenode.crdt.views.view import MemoryView


def holders(view: MemoryView, at_ms: int) -> tuple[HeldLease | None, list[HeldLease]]:
    """Who holds a task at a time, and whose unexpired leases were cut short."""

    def running(leases: Iterable[HeldLease]) -> list[HeldLease]:
        # A clock that runs far ahead must not hold a task until the world catches up.
        return [lease for lease in leases if lease.by.time_ms - DAY_MS <= at_ms < lease.until_ms]

    detail = task_detail(view)
    leases = running(detail.leases)
    return next(iter(leases), None), [*leases[1:], *running(detail.overridden)]


def is_by(author: Authorship, device: bytes, agent: str, session: str | None) -> bool:
    """Whether a caller is the worker that `author` names.

    Two sessions of one agent are two workers. If either side names no session, any session matches.
    """
    is_other_session = session and author.session and session != author.session
    return (author.device, author.agent) == (device, agent) and not is_other_session
