"""Answers `task_lanes`, which sorts the tasks of one or more hives by how far they have got."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, get_args

from msgspec.structs import asdict

from hivenode.crdt.tasks.holders import holders, running_offer
from hivenode.crdt.tasks.view import TaskLookup, task_detail
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.moves import NO_MOVES, Moves
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.presenter import MemoryPresenter, excerpt, within_budget
from hivenode.node.schema.fields import omitted_after, page_of
from hivenode.node.schema.lanes import Lane, LaneName, Lanes, TaskCard, TaskLanes
from hivenode.node.tasks.adding import find_task
from hivenode.node.tasks.replies import CallerName, caller_name, parent_of, present_task, subtasks_of


class TaskSource(NamedTuple):
    hive: ScopedHive
    moves: Moves = NO_MOVES


class _Placed(NamedTuple):
    lane: LaneName
    time_ms: int
    view: MemoryView


@handler
async def task_lanes(request: TaskLanes, hive: ScopedHive) -> Lanes:
    return await lanes_of(request, [TaskSource(hive)])


async def lanes_of(request: TaskLanes, sources: Sequence[TaskSource]) -> Lanes:
    """Every task is counted and ordered, but only those on the page are presented."""
    at_ms = now_ms()
    placed = [await each.hive.read_in_thread(partial(_place, request, each, at_ms)) for each in sources]
    lanes: dict[LaneName, list[_Placed]] = {name: [] for name in get_args(LaneName)}
    for own in placed:
        for each in own:
            lanes[each.lane].append(each)
    pages = {
        name: _page(tasks, request) if request.lane in (None, name) else [] for name, tasks in lanes.items()
    }
    shown = [view.id for page in pages.values() for view in page]
    cards: dict[bytes, TaskCard] = {}
    for hive, _ in sources:
        cards |= await hive.read_in_thread(partial(_cards, request, hive.device, shown, at_ms))
    return Lanes(
        [
            Lane(
                name=name,
                total=len(lanes[name]),
                tasks=[cards[view.id] for view in page if view.id in cards],
                omitted=omitted_after(len(lanes[name]), request.offset, len(page)),
            )
            for name, page in pages.items()
        ]
    )


def _place(request: TaskLanes, source: TaskSource, at_ms: int, reader: ScopedReader) -> list[_Placed]:
    projects = reader.projects(request)
    views: Iterable[MemoryView] = (
        subtasks_of(reader, find_task(reader, request.parent))
        if request.parent
        else (view for status in ("open", "closed") for view in reader.look_up(TaskLookup.STATUS, status))
    )
    own = (view for view in views if is_among(view.project, projects) and source.moves.stays(view))
    return [_placed(view, at_ms) for view in own]


def _placed(view: MemoryView, at_ms: int) -> _Placed:
    detail = task_detail(view)
    if detail.closed:
        return _Placed("done", detail.closed.time_ms, view)
    if detail.leases and holders(view, at_ms)[0]:
        return _Placed("claimed", view.created_ms, view)
    if detail.dispatch and running_offer(view, at_ms):
        return _Placed("offered", view.created_ms, view)
    return _Placed("person" if detail.person else "open", view.created_ms, view)


def _page(tasks: list[_Placed], request: TaskLanes) -> list[MemoryView]:
    tasks.sort(key=lambda each: (each.time_ms, each.view.id), reverse=True)
    return list(within_budget(each.view for each in page_of(tasks, request.offset, request.limit)))


def _cards(
    request: TaskLanes, device: bytes, tasks: list[bytes], at_ms: int, reader: ScopedReader
) -> dict[bytes, TaskCard]:
    """The cards of those of the tasks that are in this reader's hive."""
    presenter, own = MemoryPresenter(reader, at_ms), caller_name(reader, device, request)
    return {view.id: task_card(presenter, view, own) for view in reader.each(tasks)}


def task_card(presenter: MemoryPresenter, view: MemoryView, own: CallerName) -> TaskCard:
    parent, subtasks = parent_of(presenter.reader, view), subtasks_of(presenter.reader, view)
    return TaskCard(
        **asdict(present_task(presenter, view, own)),
        parent_text=excerpt(parent.text) if parent else None,
        subtasks=len(subtasks),
        subtasks_done=sum(each.state == "closed" for each in subtasks),
    )
