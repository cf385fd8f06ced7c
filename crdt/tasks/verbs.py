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
