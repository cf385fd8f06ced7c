"""The briefing with which a session starts.

Each section first gets a share of the room, so that a hundred preferences cannot push out the one line on how
to run the tests. What is then left goes to the sections in their order.
"""

from collections.abc import Sequence
from functools import partial

from hivenode.node.access.reader import ScopedReader
from hivenode.node.context.composer import Composer, pinned_section, standing_section
from hivenode.node.context.essentials import essentials
from hivenode.node.context.from_sources import made_handoff_section
from hivenode.node.context.lessons import lessons_section
from hivenode.node.context.offers import Offer, gathered
from hivenode.node.context.overview import overview_lines
from hivenode.node.context.room import OVERVIEW, Room, Section, lines_section
from hivenode.node.context.selection import Selection, size_of_item
from hivenode.node.schema.context import Injected
from hivenode.node.tasks.replies import tasks_in

_DECISIONS = 3
# If a project has no more than this many other memories, a hook gives them all. Of more, it gives none.
_FEW = 12
# The overview is left out of a smaller budget.
_OVERVIEW_FROM = 1_500


async def briefing(composers: Sequence[Composer], *, is_for_subagent: bool = False) -> Injected:
    """A subagent has its task from its parent, so it gets neither handoffs, nor tasks, nor the overview."""
    budget = composers[0].budget
    shown, unread = await gathered(composers, partial(_offer, is_for_subagent=is_for_subagent))
    handoffs, named, warnings, pinned, preferred, tasks, how_to, counting, *_, overview = shown
    made = Section("made handoff", []) if is_for_subagent else made_handoff_section(composers)
    room = Room([made, *shown], budget, unread)
    room.take([*warnings.items, *overview.items, *handoffs.items, *made.items])
    room.take(pinned.items, room.left - min(budget // 6, sum(map(size_of_item, how_to.items))))
    room.take(how_to.items[:3], room.left // 3)
    for each, share in ((named, 0.4), (preferred, 0.5), (tasks, 0.35), (how_to, 0.4), (counting, 0.6)):
        room.take(each.items, int(room.left * share))
    room.take(item for each in (pinned, *shown) for item in each.items)
    return room.injected()


async def _offer(composer: Composer, *, is_for_subagent: bool) -> Offer:
    request, eligibility, budget = composer.request, composer.eligibility, composer.budget
    has_overview = not is_for_subagent and budget >= _OVERVIEW_FROM
    with composer.hive.reading() as reader:
        recipes, valued = essentials(
            reader, composer.engine.index.catalog, eligibility, composer.hive.use_counts()
        )
        standing = composer.standing_searches(reader)
        decided = composer.search(
            reader, kind="decision", sort="recency", limit=0 if is_for_subagent else _DECISIONS
        )
        others = composer.search(reader, sort="importance", limit=composer.most_items)
        overview = lines_section(OVERVIEW, overview_lines(composer, reader) if has_overview else [])

    def make(reader: ScopedReader, selection: Selection) -> Offer:
        def section(reason: str, memories: list[bytes]) -> Section:
            views = reader.each(memories)
            selection.shorten(views if request.unasked else (), ())
            return Section(reason, selection.items(views))

        warnings, pinned = composer.warnings(reader), pinned_section(reader, selection)
        handoffs, named = ([], []) if is_for_subagent else selection.handoff(request, budget // 2)
        preferred = standing_section(selection, standing, [])
        open_tasks = [] if is_for_subagent else tasks_in(reader, eligibility.projects, "open")
        tasks = section("open task", [task.id for task in open_tasks[: composer.most_items]])
        how_to, counting = section("essential", recipes), section("valued", valued)
        decisions = section("latest decision", [view.id for view in selection.read(decided)])
        remaining = selection.read(others)
        rest = Section("other", [] if request.unasked and others.omitted(0) else selection.items(remaining))
        lessons, unread = lessons_section(composer, reader)
        if not request.unasked:
            unread += others.omitted(0)
        elif len(rest.items) > _FEW:
            rest = Section("other", [])

        leading = [Section("handoff", handoffs), Section("named by the handoff", named), warnings, pinned]
        return Offer(
            [*leading, preferred, tasks, how_to, counting, decisions, rest, lessons, overview], unread
        )

    return await composer.compose(make)
