"""Answers `context`: gathers what an agent should be told, and fits it into a budget of characters."""

from itertools import chain
from typing import Any

from hivenode.crdt.views.lookups import RulingLookup
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import now_ms
from hivenode.node.context.block import block
from hivenode.node.context.selection import ContextItem, Eligibility, Selection, size_of_item
from hivenode.node.handlers import handler
from hivenode.node.memories.searching import SearchRun
from hivenode.node.presence.handlers import collision_line
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.proposals.lessons import lesson_line, related
from hivenode.node.proposals.presenter import ProposalPresenter, find_proposal
from hivenode.node.schema.context import Context, Injected
from hivenode.node.schema.memories import Search
from hivenode.node.search.engine import SearchEngine
from hivenode.node.tasks.replies import caller_name, losses

# About the fewest characters that a line takes, which bounds how many results can fit a budget.
_SHORTEST_LINE = 40
_MOST_PREFERENCES = 200
# A block of up to this many characters is composed on the event loop, and not in a thread.
_QUICK_BUDGET = 10_000
# A warning has no memory id, so its key in an item starts with this.
_ALERT = "alert "


@handler
async def context(
    request: Context, hive: ScopedHive, engine: SearchEngine, presence: PresenceTracker, checkouts: Checkouts
) -> Injected:
    await engine.index.caught_up()
    anchors = AnchorStatuses(checkouts, hive, request.worktree, request.project)
    return await context_from_index_as_it_is(request, hive, engine, presence, anchors)


async def context_from_index_as_it_is(
    request: Context,
    hive: ScopedHive,
    engine: SearchEngine,
    presence: PresenceTracker,
    anchors: AnchorStatuses,
) -> Injected:
    """Compose the block without waiting for the latest changes to become searchable, as a hook must."""
    budget = min(request.budget, limits.CONTEXT_CHARS)
    most = min(budget // _SHORTEST_LINE + 1, limits.RESULTS)
    query = request.query if request.query and request.query.strip() else None

    def search(reader: ScopedReader, **fields: Any) -> SearchRun:
        asked, index = (
            Search(**request.project_fields(), **fields),
            (engine.index.catalog, engine.embedder.vectors),
        )
        return SearchRun(
            reader,
            *index,
            asked,
            eligibility.at_ms,
            for_prompt=eligibility.can_bring if query else eligibility.can_bring_unasked,
            without_stale=True,
            anchors=anchors,
        )

    def compose(reader: ScopedReader) -> Injected:
        selection = Selection(reader, eligibility, request.known, budget, anchors)
        relevant, unread = selection.read(for_relevant), for_relevant.omitted(0)
        preferences = selection.read(for_preferences) if for_preferences else []
        warnings = [collision, *losses(reader, eligibility.at_ms, caller_name(reader, hive.device, request))]
        pinned = selection.items(
            sorted(reader.look_up(RulingLookup.PINNED), key=lambda view: view.created_ms)
        )
        handed = selection.handoff(request, budget // 2)
        preferred = selection.items(
            view for view in (*(relevant if query else ()), *preferences) if view.kind == "preference"
        )
        rest, lessons = selection.items(relevant), []
        if request.proposal is not None:
            ledger = ProposalPresenter(reader, eligibility.projects)
            found = related(reader, ledger, find_proposal(reader, request.proposal))
            found = [each for each in found if each[0].id.hex() not in request.known]
            lessons = [{view.id.hex(): lesson_line(ledger, view, tie)} for view, tie in found[:most]]
            unread += len(found) - len(lessons)
        alerts = [{f"{_ALERT}{at}": f"{line}\n"} for at, line in enumerate(filter(None, warnings))]
        return _fit(handed, alerts, pinned, preferred, rest, lessons, unread=unread, budget=budget)

    with hive.reading() as reader:
        eligibility = Eligibility(reader.projects(request), hive.device, now_ms())
        for_relevant = search(reader, query=query, sort="relevance" if query else "importance", limit=most)
        for_preferences = (
            None
            if request.only_relevant
            else search(reader, kind="preference", sort="confidence", limit=_MOST_PREFERENCES)
        )
        collision = collision_line(presence, reader, request)

    async def answer() -> Injected:
        # A hook's budget is small, and it must not queue behind long reads.
        if budget <= _QUICK_BUDGET and request.proposal is None:
            with hive.reading() as reader:
                return compose(reader)
        return await hive.read_in_thread(compose)

    return await anchors.applied_to(answer)


def _fit(*sections: list[ContextItem], unread: int, budget: int) -> Injected:
    """Take as many items as fit the budget, and return them as one block.

    Room goes first to alerts, pinned memories and handoffs, then to preferences and search results, and last
    to lessons. The block lists what was taken in the order of `sections`. `unread` counts the matches that
    never became items, so that the block can say how many were left out.
    """
    handed, alerts, pinned, preferred, rest, lessons = sections
    items = list(chain(*sections))
    total = unread + sum(map(len, items))
    fits_whole = not unread and len(block([], 0)) + sum(map(size_of_item, items)) <= budget
    room = budget - len(block([], 0 if fits_whole else total))
    taken: set[int] = set()

    def take(items: list[ContextItem], keep_free: int = 0) -> None:
        nonlocal room
        for item in items:
            if id(item) not in taken and size_of_item(item) <= room - keep_free:
                taken.add(id(item))
                room -= size_of_item(item)

    take([*alerts, *pinned, *handed])
    # Preferences leave half of the room for what was asked about, and then take whatever is left.
    take(preferred, keep_free=min(room // 2, sum(map(size_of_item, rest))))
    take(rest)
    take([*preferred, *lessons])
    lines = {key: line for item in items if id(item) in taken for key, line in item.items()}
    omitted, ids = total - len(lines), [key for key in lines if not key.startswith(_ALERT)]
    text = block(list(lines.values()), omitted) if total and room >= 0 else ""
    return Injected(text, ids, omitted, len(lines) - len(ids))
