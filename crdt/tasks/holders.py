"""Who holds a task at a given time, or has been offered it.

Leases and offers run out, so this is worked out on reading and never stored.
"""

from collections.abc import Iterable

from hivenode.crdt import limits
from hivenode.crdt.tasks.bodies import WorkerName
from hivenode.crdt.tasks.view import Dispatch, HeldLease, MadeOffer, task_detail
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.plain_view import Authorship
from hivenode.crdt.views.view import MemoryView


def _is_running(period: HeldLease | MadeOffer, at_ms: int) -> bool:
    # A clock that runs far ahead must not hold a task until the world catches up.
    return period.by.time_ms - DAY_MS <= at_ms < period.until_ms


def holders(view: MemoryView, at_ms: int) -> tuple[HeldLease | None, list[HeldLease]]:
    """Who holds a task at a time, and whose unexpired leases were cut short."""

    def running(leases: Iterable[HeldLease]) -> list[HeldLease]:
        return [lease for lease in leases if _is_running(lease, at_ms)]

    detail = task_detail(view)
    leases = running(detail.leases)
    return next(iter(leases), None), [*leases[1:], *running(detail.overridden)]


def unclaimed_dispatch(view: MemoryView, at_ms: int) -> Dispatch | None:
    """The task's dispatch, if the task is open and nobody holds it. A claim beats any offer."""
    return task_detail(view).dispatch if view.is_live and holders(view, at_ms)[0] is None else None


def running_offer(view: MemoryView, at_ms: int) -> MadeOffer | None:
    dispatch = unclaimed_dispatch(view, at_ms)
    offers = dispatch.offers if dispatch else ()
    return next((offer for offer in offers if not offer.is_declined and _is_running(offer, at_ms)), None)


def current_offer(view: MemoryView, at_ms: int) -> MadeOffer | None:
    """The running offer, or else one that has lapsed with nobody else to go to."""
    dispatch = unclaimed_dispatch(view, at_ms)
    last = next((offer for offer in dispatch.offers[:1] if not offer.is_declined), None) if dispatch else None
    return running_offer(view, at_ms) or last


def awaiting_offer(view: MemoryView, at_ms: int) -> Dispatch | None:
    """The task's dispatch, if any node may now make its next offer."""
    dispatch = unclaimed_dispatch(view, at_ms)
    is_due = dispatch and len(dispatch.passed) < limits.OFFERS and running_offer(view, at_ms) is None
    return dispatch if is_due else None


def is_by(author: Authorship | WorkerName, device: bytes, agent: str, session: str | None) -> bool:
    """Whether a caller is the worker that `author` names.

    Two sessions of one agent are two workers. If either side names no session, any session matches.
    """
    is_other_session = session and author.session and session != author.session
    return (author.device, author.agent) == (device, agent) and not is_other_session
