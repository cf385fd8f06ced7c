"""Chooses what the holder of a task should know: how other changes to the same subjects have fared."""

from collections.abc import Iterator
from typing import NamedTuple

from hivenode.crdt.proposals.bodies import Evaluate
from hivenode.crdt.proposals.events import candidate_of, event_of
from hivenode.crdt.proposals.view import ProposalLookup, ProposalView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.proposals.lessons import lesson_line
from hivenode.node.proposals.presenter import ProposalPresenter
from hivenode.node.schema.fields import SHORT_ID

# These bound the work of a hook: the proposals of one task whose subjects are looked at, newest first, how
# far a chain of retries is followed, and the proposals on one subject that are weighed, newest first.
_BOUND_PROPOSALS = 16
_RETRIES = 16
_PER_SUBJECT = 200
# The order of lessons, after each subject's active change. A draft is a lesson only if it has failed.
_ORDER = ("rolled_back", "rejected", "draft", "conflicted", "accepted", "superseded")


class Lesson(NamedTuple):
    proposal: str
    # Why it was chosen, as the activity log shows it. It changes when the proposal's status does.
    reason: str
    line: str


class _Tie(NamedTuple):
    view: ProposalView
    # How it is tied to the task, in words for the agent.
    words: str
    is_retried: bool = False


def lessons_for(reader: ScopedReader, task: bytes) -> Iterator[Lesson]:
    """A task's lessons, the most useful first. Each line is made only when it is asked for.

    The first are what is active, which is the last accepted change on each subject, and the attempts that
    the task's proposals retry. The others follow by status, and within a status the newest comes first.
    """
    ledger, short_task = ProposalPresenter(reader), task.hex()[:SHORT_ID]
    ties = _ties(reader, task)
    statuses = {proposal: ledger.status(tie.view) for proposal, tie in ties.items()}
    accepted = [tie.view for proposal, tie in ties.items() if statuses[proposal] == "accepted"]
    accepted.sort(key=lambda view: view.detail.lifecycle[-1].time_ms)
    active = {view.id for view in {view.detail.topic: view for view in accepted}.values()}

    def rank(tie: _Tie) -> tuple[bool, bool, int, int]:
        view = tie.view
        return view.id not in active, not tie.is_retried, _ORDER.index(statuses[view.id]), -view.created_ms

    for view, words, _ in sorted(ties.values(), key=rank):
        status = statuses[view.id]
        if status != "draft" or _has_failed(reader, view):
            state = "failed an evaluation" if status == "draft" else status.replace("_", " ")
            line = lesson_line(ledger, view, f"active, {words}" if view.id in active else words)
            yield Lesson(view.id.hex(), f"lesson for task {short_task}: {state}", line)


def _ties(reader: ScopedReader, task: bytes) -> dict[bytes, _Tie]:
    """The task's own proposals, those that they retry, and those on their subjects in their projects."""
    bound = _newest(reader, ProposalLookup.TASK, task)[:_BOUND_PROPOSALS]
    own = f"your task {task.hex()[:SHORT_ID]}"
    ties = {view.id: _Tie(view, f"for {own}") for view in bound}
    for view in bound:
        for earlier in _retried_by(reader, view):
            ties.setdefault(earlier.id, _Tie(earlier, f"retried by {_short(view)} of {own}", is_retried=True))
    for view in {(view.detail.topic, view.project): view for view in reversed(bound)}.values():
        projects = reader.with_global([view.project] if view.project else [])
        alike = _newest(reader, ProposalLookup.TOPIC, view.detail.topic)
        alike = [other for other in alike if is_among(other.project, projects) and other.detail.events[1:]]
        # However old it is, an accepted change may be the active one.
        old = [other for other in alike[_PER_SUBJECT:] if other.detail.state.status == "accepted"]
        for other in [*alike[:_PER_SUBJECT], *old[:_PER_SUBJECT]]:
            ties.setdefault(other.id, _Tie(other, f"same subject as {_short(view)} of {own}"))
    return ties


def _newest(reader: ScopedReader, lookup: ProposalLookup, name: bytes) -> list[ProposalView]:
    views = map(ProposalView.of, reader.look_up(lookup, name.hex()))
    return sorted(views, key=lambda view: (view.created_ms, view.id), reverse=True)


def _retried_by(reader: ScopedReader, view: ProposalView) -> Iterator[ProposalView]:
    for _ in range(_RETRIES):
        retries = candidate_of(reader.entries_of(view.id), view).retries
        earlier = reader.get(retries) if retries else None
        if not (earlier and earlier.kind == ProposalView.kind and earlier.is_live):
            return
        view = ProposalView.of(earlier)
        yield view


def _has_failed(reader: ScopedReader, view: ProposalView) -> bool:
    entries = reader.entries_of(view.id)
    events = (event_of(entries, each.entry) for each in view.detail.evaluations)
    return any(isinstance(event, Evaluate) and event.result == "fail" for event in events)


def _short(view: ProposalView) -> str:
    return view.id.hex()[:SHORT_ID]
