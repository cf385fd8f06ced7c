"""One page of a search that gives an `offset`, from one hive or several.

A search's last steps merge restatements and move memories past each other, so a longer search does not always
begin as a shorter one does. To make pages agree, every page is cut from a list that is a whole number of
blocks long. Only the page itself is presented.
"""

from collections.abc import Callable, Sequence
from functools import partial
from heapq import merge
from itertools import islice
from typing import NamedTuple

from hivenode.crdt.memories.confidence import decayed
from hivenode.crdt.memories.worth import importance
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.memories.finding import Searched, start_search
from hivenode.node.memories.presenter import MemoryPresenter, within_budget
from hivenode.node.memories.searching import SearchRun
from hivenode.node.schema.fields import bounded, omitted_after
from hivenode.node.schema.memories import Memory, Results, Search

_BLOCK = 1_000


class _Listing(NamedTuple):
    """One hive's results in order, each with the number by which the hives' lists are merged."""

    run: SearchRun
    ranked: list[tuple[float, MemoryView]]
    # At most this many more match.
    unread: int


async def find_page(
    request: Search,
    hives: Sequence[Searched],
    has_moved: Callable[[int, MemoryView], bool] = lambda _at, _view: False,
) -> tuple[Results, list[Results]]:
    """The page without remarks, and each hive's own share of it with them.

    `has_moved` says whether a memory, of the hive at an index, is left out because another hive has its copy.
    """
    offset = request.offset or 0
    end = offset + bounded(request.limit)
    listings = [
        await _listing(request, searched, end, partial(has_moved, at)) for at, searched in enumerate(hives)
    ]
    lists = ([(rank, at, view) for rank, view in each.ranked] for at, each in enumerate(listings))
    page = list(islice(merge(*lists, key=lambda item: item[0], reverse=True), offset, end))
    page = page[: len(list(within_budget(view for _, _, view in page)))]
    shares = [
        await _presented(searched, listings[at].run, [view for _, own, view in page if own == at])
        for at, searched in enumerate(hives)
    ]
    presented: dict[str, Memory] = {memory.id: memory for share in shares for memory in share.results}
    memories = [presented[view.id.hex()] for _, _, view in page if view.id.hex() in presented]
    listed, unread = sum(len(each.ranked) for each in listings), sum(each.unread for each in listings)
    omitted = omitted_after(listed + unread, offset, len(memories))
    return Results(memories, omitted, total=None if unread else listed), shares


async def _listing(
    request: Search, searched: Searched, end: int, has_moved: Callable[[MemoryView], bool]
) -> _Listing:
    """List a hive's results at least as far as `end`, unless it has fewer."""
    most = max(-(-end // _BLOCK), 1) * _BLOCK
    while True:
        listing = await _first(most, request, searched)
        kept = [(rank, view) for rank, view in listing.ranked if not has_moved(view)]
        if len(kept) >= end or len(listing.ranked) < most:
            return listing._replace(ranked=kept)
        most *= 2


async def _first(most: int, request: Search, searched: Searched) -> _Listing:
    with searched.hive.reading() as reader:
        last_change = reader.last_change()
    run = await start_search(request, searched, most)

    def read_on(reader: ScopedReader) -> _Listing | None:
        if not run.read_some(reader):
            return None
        # The page itself is read again in any case, so the views before it need that only after a change.
        views = run.listed(reader, run.views(reader, has_paused=reader.last_change() != last_change))
        ranks = _ranks(request, run, reader, views)
        return _Listing(run, list(zip(ranks, views, strict=True))[:most], run.omitted(len(views[most:])))

    async def read() -> _Listing:
        while (listing := await searched.hive.read_in_thread(read_on)) is None:
            pass
        return listing

    return await (searched.anchors.applied_to(read) if searched.anchors else read())


def _ranks(request: Search, run: SearchRun, reader: ScopedReader, views: list[MemoryView]) -> list[float]:
    at_ms = run.criteria.at_ms
    if request.sort == "confidence":
        return [-2 if (own := decayed(view, at_ms).confidence) is None else own for view in views]
    if request.sort == "importance":
        return list(map(importance, views))
    if request.sort == "utility":
        presenter = MemoryPresenter(reader, at_ms)
        return [presenter.utility(view.id) for view in views]
    is_by_relevance = request.sort == "relevance" and (request.query or "").strip()
    return run.ranks(views) if is_by_relevance else [view.created_ms for view in views]


async def _presented(searched: Searched, run: SearchRun, views: list[MemoryView]) -> Results:
    def present(reader: ScopedReader) -> Results:
        return run.results(reader, [view for view in views if reader.get(view.id)])

    hive, _, anchors = searched
    share = await (
        anchors.applied_to(lambda: hive.read_in_thread(present)) if anchors else hive.read_in_thread(present)
    )
    if not views and (reason := hive.status.why_memories_are_missing()):
        share.remarks.append(f"Warning: {reason}.")
    return share
