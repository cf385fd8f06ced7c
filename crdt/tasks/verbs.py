"""The writes of a task that depend on what the replica holds."""

from collections.abc import Sequence
from typing import Any

from hivenode.crdt import limits
from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.tasks.bodies import Offer, WorkerName
from hivenode.crdt.tasks.holders import awaiting_offer, is_by
from hivenode.crdt.tasks.view import Dispatch
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.replica import Replica


def is_allowed(authority: Authority, dispatch: Dispatch, worker: WorkerName) -> bool:
    return dispatch.wanted.allows(worker, lambda device: authority.seat(device).device)


def has_had_a_turn(dispatch: Dispatch, worker: WorkerName) -> bool:
    return any(is_by(each, worker.device, worker.agent, worker.session) for each in dispatch.passed)


def _is_outranked(replica: Replica, key: bytes, subject: bytes) -> bool:
    """Whether a later install of a device has written under a subject.

    The earlier install can write until it is revoked, but whatever it signs counts as the older entry.
    """
    own = replica.authority.seat(key)
    writers = (log for log in replica.entries.newest_under(subject) if log in replica.authority.devices)
    seats = map(replica.authority.seat, writers)
    return any(seat.device == own.device and seat.generation > own.generation for seat in seats)


def offer(
    replica: Replica,
    author: Author,
    task: bytes,
    to: WorkerName,
    reasons: Sequence[str],
    common_fields: dict[str, Any],
) -> bool:
    """Offer a task to a worker, if the task awaits an offer and it can be that worker's turn."""
    view = replica.views.get(task)
    dispatch = view and awaiting_offer(view, author.now_ms())
    if not (view and dispatch and is_allowed(replica.authority, dispatch, to)) or has_had_a_turn(
        dispatch, to
    ):
        return False
    # The offer might not stand, and a node would then sign another every second.
    if _is_outranked(replica, author.key, view.subject):
        return False
    body = Offer(
        memory=task,
        to=to,
        seconds=dispatch.wanted.offer_seconds,
        reasons=tuple(reason[: limits.NAME_CHARS] for reason in reasons[: limits.OFFER_REASONS]),
        passed=dispatch.passed,
        **common_fields,
    )
    author.append(replica, view.subject, body)
    return True
