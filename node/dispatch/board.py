"""Answers `task_board`: who holds what, what waits, the routing policies and the receipts.

A receipt is one signed entry about a task, so every device shows the same ones.
"""

from collections.abc import Iterator

from msgspec.structs import astuple

from hivenode.crdt.kinds import decode_device_body
from hivenode.crdt.presence.beats import PresentSession
from hivenode.crdt.tasks.bodies import Close, Decline, Lease, Offer, Reopen, Terms, WorkerName
from hivenode.crdt.tasks.holders import holders, is_by, running_offer
from hivenode.crdt.views.plain_view import Authorship
from hivenode.crdt.views.view import MemoryView
from hivenode.node import limits
from hivenode.node.access.moves import Moves
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms
from hivenode.node.dispatch.handlers import present_policy
from hivenode.node.dispatch.ranking import Fleet
from hivenode.node.handlers import handler
from hivenode.node.memories.presenter import MemoryPresenter, within_budget
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.dispatch import Board, Receipt, TaskBoard, Workload
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.tasks import Worker
from hivenode.node.tasks.adding import find_task
from hivenode.node.tasks.replies import (
    assignee,
    caller_name,
    device_name,
    parent_of,
    present_task,
    subtasks_of,
    tasks_in,
    worker,
)

_ACTIONS = {
    Terms: "dispatched",
    Offer: "offered",
    Decline: "declined",
    Lease: "claimed",
    Reopen: "reopened",
    Close: "done",
}


@handler
async def task_board(request: TaskBoard, hive: ScopedHive, presence: PresenceTracker, moves: Moves) -> Board:
    sessions, _ = presence.roster()

    def read(reader: ScopedReader) -> Board:
        projects, presenter = reader.projects(request), MemoryPresenter(reader, now_ms())
        chosen = find_task(reader, request.id) if request.id else None
        views = _in_order(reader, [chosen] if chosen else tasks_in(reader, projects, "open"))
        views = views if chosen else list(filter(moves.stays, views))
        own, shown = caller_name(reader, hive.device, request), views[: bounded(request.limit)]
        tasks = [present_task(presenter, view, own) for view in within_budget(shown)]
        receipts = [
            each
            for view in (shown if chosen else _lately_changed(reader, projects))
            for each in receipts_of(reader, view)
        ]
        receipts.sort(key=lambda receipt: receipt.by.time)
        workers = _workloads(reader, sessions, views, presenter.at_ms)
        return Board(
            workers=[each for each in workers if each.holds or each.offered or not chosen],
            tasks=tasks,
            omitted=len(views) - len(tasks),
            policies=[
                present_policy(reader, each)
                for each in reader.routing_policies()
                if is_among(each.project, projects)
            ],
            receipts=receipts[::-1][: bounded(request.limit) if chosen else limits.RECEIPTS],
        )

    return await hive.read_in_thread(read)


def _in_order(reader: ScopedReader, tasks: list[MemoryView]) -> list[MemoryView]:
    """The tasks, each followed by its subtasks, done or not. Two devices that were apart can make a loop."""
    listed = {view.id for view in tasks}
    is_part = {view.id: bool((parent := parent_of(reader, view)) and parent.id in listed) for view in tasks}
    pending = sorted(tasks, key=lambda view: is_part[view.id])[::-1]
    ordered: dict[bytes, MemoryView] = {}
    while pending:
        if (view := pending.pop()).id not in ordered:
            ordered[view.id] = view
            pending += reversed(subtasks_of(reader, view))
    return list(ordered.values())


def _lately_changed(reader: ScopedReader, projects: Projects) -> list[MemoryView]:
    tasks = [*tasks_in(reader, projects, "open"), *tasks_in(reader, projects, "closed")]
    return sorted(tasks, key=lambda view: -reader.last_change_of(view.id))[: 2 * limits.RECEIPTS]


def receipts_of(reader: ScopedReader, view: MemoryView) -> Iterator[Receipt]:
    entries = (entry for entry in reader.entries_of(view.id).counted() if not entry.is_act)
    for entry in sorted(entries, key=lambda each: each.position):
        body = decode_device_body(entry.body)
        if body is None or type(body) not in _ACTIONS or (isinstance(body, Terms) and not body.wanted):
            continue
        by = Authorship(reader.authority.seat(entry.author).device, body.agent, body.session, entry.time_ms)
        yield Receipt(
            task=view.id.hex(),
            action=_ACTIONS[type(body)],
            by=worker(reader, by, Worker),
            to=assignee(reader, body.to, None, body.reasons) if isinstance(body, Offer) else None,
            why=body.why,
        )


def _workloads(
    reader: ScopedReader, sessions: list[PresentSession], tasks: list[MemoryView], at_ms: int
) -> list[Workload]:
    present = Fleet(reader, sessions, at_ms).workers

    def empty(name: WorkerName) -> Workload:
        activity = present[name].activity if name in present else None
        return Workload(
            agent=name.agent,
            session=name.session,
            device_name=device_name(reader, name.device),
            is_present=activity is not None,
            work_class=activity.work_class if activity else None,
            system=activity.system if activity else None,
            holds=[],
            offered=[],
        )

    workloads = {name: empty(name) for name in present}

    def of(who: Authorship | WorkerName) -> Workload:
        exact = WorkerName(who.device, who.agent, who.session)
        name = next((each for each in present if is_by(who, *astuple(each))), exact)
        return workloads.setdefault(name, empty(name))

    for view in filter(lambda each: each.is_live, tasks):
        if holder := holders(view, at_ms)[0]:
            of(holder.by).holds.append(view.id.hex())
        elif offer := running_offer(view, at_ms):
            of(offer.to).offered.append(view.id.hex())
    return list(workloads.values())
