"""How terms, offers and declines fold into a task's view.

    desk:      terms --- offer to codex ------------------ offer to gemini
    laptop:                              offer to claude

Terms stand unless other terms are after them. Of concurrent terms, those that dispatch the task win, so that
a partition cannot lose a request. A closing ends the dispatches that it saw, so reopening a finished task
does not send it out again.

An offer stands unless another offer, new terms, a lease, a closing or a reopening is after it. Concurrent
offers are ranked as leases are. Above, the offers to gemini and claude both stand, and every device takes the
same one as the task's offer until that lapses. A decline ends the offers that it saw, which stay in the view
to say who has had a turn.

Offers lapse by the clock, so `holders.py` works out which one runs when the view is read.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from hivenode.crdt.memories.statement import Statement
from hivenode.crdt.tasks.bodies import Close, Decline, Lease, Offer, Reopen, Terms, Wanted, WorkerName
from hivenode.crdt.tasks.events import authorship, end_ms, is_followed, of_sort, worker_of
from hivenode.crdt.tasks.view import Dispatch, MadeOffer, TaskDetail


def with_terms(detail: TaskDetail, events: Sequence[Statement]) -> TaskDetail:
    """`events` has each voice's last event of each sort, the best ranked first."""
    all_terms, closings = of_sort(events, Terms), of_sort(events, Close)
    standing = [(e, e.body) for e in all_terms if isinstance(e.body, Terms) and not is_followed(e, all_terms)]
    dispatches = (
        _dispatch(event, terms.wanted, events)
        for event, terms in standing
        if terms.wanted and not terms.person and not is_followed(event, closings)
    )
    dispatch = next(dispatches, None)
    return replace(
        detail,
        parent=next((terms.parent for _, terms in standing if terms.parent), None),
        person=None if dispatch else next((terms.person for _, terms in standing if terms.person), None),
        dispatch=dispatch,
    )


def _dispatch(terms: Statement, wanted: Wanted, events: Sequence[Statement]) -> Dispatch:
    declines = of_sort(events, Decline)
    others = [event for event in events if not isinstance(event.body, Decline)]
    standing = [
        (event, event.body)
        for event in others
        if isinstance(event.body, Offer)
        and not is_followed(event, others)
        # An offer that was made for concurrent terms may go to a worker that these terms rule out.
        and (event.is_after(terms) or wanted.allows(event.body.to))
    ]
    offers = tuple(
        MadeOffer(
            authorship(event),
            offer.to,
            end_ms(event, offer.seconds),
            offer.reasons,
            is_declined=is_followed(event, declines),
        )
        for event, offer in standing
    )
    passed = (*standing[0][1].passed, standing[0][1].to) if standing else _released(terms, events)
    return Dispatch(authorship(terms), wanted, offers, passed)


def _released(terms: Statement, events: Sequence[Statement]) -> tuple[WorkerName, ...]:
    """Those who claimed the task after it was dispatched, and have let it go. It does not go back to them."""
    reopenings = of_sort(events, Reopen)
    leases = (lease for lease in of_sort(events, Lease) if lease.is_after(terms))
    return tuple(worker_of(lease) for lease in leases if is_followed(lease, reopenings))
