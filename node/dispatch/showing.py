"""Answers `task_show`: one task, its receipts, and who would be offered it next."""

from hivenode.crdt import limits as format_limits
from hivenode.crdt.tasks.holders import unclaimed_dispatch
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms
from hivenode.node.dispatch.board import receipts_of
from hivenode.node.dispatch.handlers import described, present_candidates
from hivenode.node.dispatch.ranking import Fleet, Job, Ranking, prepare_for_ranking
from hivenode.node.handlers import handler
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.dispatch import Considered
from hivenode.node.schema.fields import omitted_after, page_of
from hivenode.node.schema.lanes import ShownTask, TaskShow
from hivenode.node.search.engine import SearchEngine
from hivenode.node.tasks.adding import find_task
from hivenode.node.tasks.lanes import task_card
from hivenode.node.tasks.replies import caller_name


@handler
async def task_show(
    request: TaskShow, hive: ScopedHive, engine: SearchEngine, presence: PresenceTracker
) -> ShownTask:
    def read(reader: ScopedReader) -> ShownTask:
        view, presenter = find_task(reader, request.id), MemoryPresenter(reader, now_ms())
        dispatch, receipts = unclaimed_dispatch(view, presenter.at_ms), list(receipts_of(reader, view))[::-1]
        page = list(page_of(receipts, request.offset, request.limit))
        return ShownTask(
            task=task_card(presenter, view, caller_name(reader, hive.device, request)),
            wants=described(reader, dispatch.wanted) if dispatch else None,
            candidates=[],
            receipts=page,
            omitted=omitted_after(len(receipts), request.offset, len(page)),
        )

    shown = await hive.read_in_thread(read)
    if shown.wants:
        await prepare_for_ranking()
        with hive.reading() as reader:
            shown.candidates = _next_in_line(reader, bytes.fromhex(shown.task.id), engine, presence)
    return shown


def _next_in_line(
    reader: ScopedReader, task: bytes, engine: SearchEngine, presence: PresenceTracker
) -> list[Considered]:
    """The ranking that the dispatcher would make if the task's offer ended now."""
    view, fleet = reader.require(task), Fleet(reader, presence.roster()[0], now_ms())
    dispatch = unclaimed_dispatch(view, fleet.at_ms)
    if dispatch is None or len(dispatch.passed) >= format_limits.OFFERS:
        return []
    ranking = Ranking(fleet, Job(view.text, view.project, dispatch, view), most_offers=limits.OPEN_OFFERS)
    return present_candidates(reader, ranking.ranked(engine))
