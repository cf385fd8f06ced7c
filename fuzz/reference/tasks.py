"""Who holds each task and who has been offered it, as `docs/teamwork.md` and `docs/dispatch.md` word it."""

from collections import defaultdict
from typing import NamedTuple

from hivenode.crdt.log.keys import digest
from hivenode.crdt.tasks.bodies import Close, Decline, Lease, Offer, Reopen, TaskBody, Terms, WorkerName


class Standing(NamedTuple):
    is_closed: bool = False
    # The seat and the agent of each lease that stands, the winner first.
    holders: tuple = ()
    wanted: object = None
    # Who each offer that stands went to, and whether it was declined, the winner first.
    offers: tuple = ()
    # The workers who have had their turn.
    passed: tuple = ()
    parent: bytes | None = None
    person: str | None = None
    # Once it is closed, the other workers who had claimed it and were not cut short.
    unfinished: tuple = ()


def judge_tasks(government):
    said = defaultdict(list)
    for entry, body in government.read(TaskBody):
        said[entry.subject, body.memory].append((entry, body))
    return {key: _Task(government, events).standing() for key, events in said.items()}


class _Task:
    def __init__(self, government, events):
        self._government, self._events = government, events

    def _seat(self, event):
        return self._government.seat(event[0].author)

    def _last(self, *sorts):
        """Each voice's last event of these sorts, the best ranked first."""
        last = {(self._seat(e), e[1].agent): e for e in self._events if isinstance(e[1], sorts)}
        return sorted(
            last.values(),
            key=lambda e: (digest("lease", e[1].memory + self._seat(e)), self._government.order(e[0])),
        )

    def _is_after(self, later, earlier):
        if self._seat(later) == self._seat(earlier):
            return self._government.order(later[0]) > self._government.order(earlier[0])
        return self._government.saw(later[1], earlier[0])

    def _is_answered(self, event, *sorts):
        return any(self._is_after(other, event) for sort in sorts for other in self._last(sort))

    def _worker(self, event):
        return WorkerName(self._seat(event), event[1].agent, event[1].session)

    def _unfinished(self, closing, last):
        """A lease that was its voice's last word and still ran at the closing was cut short."""
        return tuple(
            self._worker(e)
            for e in self._last(Lease)
            if (self._seat(e), e[1].agent) != (self._seat(closing), closing[1].agent)
            and not (e in last and e[0].time_ms + e[1].seconds * 1_000 > closing[0].time_ms)
        )

    def standing(self):
        last = self._last(Lease, Close, Reopen)
        unanswered = [e for e in last if not any(self._is_after(other, e) for other in last)]
        sorts = {type(body) for _, body in unanswered}
        is_closed = Close in sorts and Reopen not in sorts
        holders = [
            (self._seat(e), e[1].agent) for e in unanswered if isinstance(e[1], Lease) and not is_closed
        ]
        closing = next(e for e in unanswered if isinstance(e[1], Close)) if is_closed else None
        all_terms = [e for e in self._last(Terms) if not self._is_answered(e, Terms)]
        standing = Standing(
            is_closed,
            tuple(holders),
            parent=next((body.parent for _, body in all_terms if body.parent), None),
            unfinished=self._unfinished(closing, last) if closing else (),
        )
        dispatches = [
            e for e in all_terms if e[1].wanted and not e[1].person and not self._is_answered(e, Close)
        ]
        if not dispatches:
            return standing._replace(person=next((body.person for _, body in all_terms if body.person), None))
        terms = dispatches[0]
        offers = [
            e
            for e in self._last(Offer)
            if not self._is_answered(e, Offer, Terms, Lease, Close, Reopen)
            and (self._is_after(e, terms) or terms[1].wanted.allows(e[1].to))
        ]
        released = [e for e in self._last(Lease) if self._is_after(e, terms) and self._is_answered(e, Reopen)]
        return standing._replace(
            wanted=terms[1].wanted,
            offers=tuple((e[1].to, self._is_answered(e, Decline)) for e in offers),
            passed=(*offers[0][1].passed, offers[0][1].to) if offers else tuple(map(self._worker, released)),
        )
