"""Gives a session the lessons of the tasks that it holds, without being asked.

The lessons that fit are chosen first, and only then are those that the session already has left out. So a
long history is not dealt out over one hook after another.
"""

from collections.abc import Callable, Iterator
from itertools import chain, zip_longest

from hivenode.crdt.proposals.view import ProposalLookup
from hivenode.node.access.reader import ScopedReader
from hivenode.node.clock import now_ms
from hivenode.node.context.block import block
from hivenode.node.context.session_history import SessionHistory
from hivenode.node.context.sources import ContextSources
from hivenode.node.proposals.binding import held_tasks
from hivenode.node.proposals.task_lessons import Lesson, lessons_for
from hivenode.node.schema.context import Context, Injected
from hivenode.node.schema.fields import Caller
from hivenode.node.tasks.replies import caller_name

# A lesson has only ASCII, so this is in characters and in bytes.
_BUDGET = 4_096
_MOST_TASKS = 8
_HEADING = "Lessons for the tasks that you hold. `hivenode proposal show ID` has the reasons.\n"
_MORE = "More were left out for lack of room: see `hivenode proposal list --subject`.\n"
_NOTHING = Injected("", [], 0, 0)


def lessons_for_hook(sources: ContextSources, caller: Caller, history: SessionHistory) -> Injected:
    """A lesson is given once, and again if its proposal's status changes.

    The caller adds what it delivers to `history.lessons`.
    """
    held = _held(sources, caller)
    if not any(held):
        return _NOTHING
    # Most hooks find the tasks and the hives as the last one left them, and need not read the ledger.
    changes = []
    for source in sources.each:
        with source.hive.reading() as reader:
            changes.append(reader.last_change())
    if history.lessons_settled_at == (held, changes):
        return _NOTHING
    given = _compose(sources, held, _BUDGET, lambda each: history.lessons.get(each.proposal) == each.reason)
    history.lessons_settled_at = None if given.ids else (held, changes)
    return given


def lessons_for_context(sources: ContextSources, request: Context) -> Injected:
    """They take at most half of the budget. A request that names a proposal gets that one's instead."""
    if request.proposal:
        return _NOTHING
    budget = min(request.budget // 2, _BUDGET)
    return _compose(sources, _held(sources, request), budget, lambda each: each.proposal in request.known)


def _held(sources: ContextSources, caller: Caller) -> list[list[bytes]]:
    """For each hive, the tasks that the caller holds and that have a proposal."""

    def held_in(reader: ScopedReader, device: bytes) -> list[bytes]:
        if not reader.has_any(ProposalLookup.TASK):
            return []
        tasks = held_tasks(reader, caller_name(reader, device, caller), reader.readable, now_ms())
        bound = [task.id for task in tasks if next(reader.look_up(ProposalLookup.TASK, task.id.hex()), None)]
        return bound[-_MOST_TASKS:]

    held = []
    for source in sources.each:
        with source.hive.reading() as reader:
            held.append(held_in(reader, source.hive.device))
    return held


def _compose(
    sources: ContextSources, held: list[list[bytes]], budget: int, is_known: Callable[[Lesson], bool]
) -> Injected:
    room, is_cut = budget - len(block([_HEADING, _MORE], 0)), False
    chosen: dict[str, Lesson] = {}
    for source, tasks in zip(sources.each, held, strict=True):
        with source.hive.reading() as reader:
            for lesson in _in_turn(reader, tasks):
                if lesson.proposal in chosen:
                    continue
                if len(lesson.line) > room:
                    is_cut = True
                    break
                chosen[lesson.proposal] = lesson
                room -= len(lesson.line)
    fresh = [lesson for lesson in chosen.values() if not is_known(lesson)]
    if not fresh:
        return _NOTHING
    text = block([_HEADING, *(lesson.line for lesson in fresh), _MORE if is_cut else ""], 0)
    return Injected(text, [each.proposal for each in fresh], 0, 0, [each.reason for each in fresh])


def _in_turn(reader: ScopedReader, tasks: list[bytes]) -> Iterator[Lesson]:
    """Each task's best lesson, then each one's second, and so on."""
    return filter(None, chain.from_iterable(zip_longest(*(lessons_for(reader, task) for task in tasks))))
