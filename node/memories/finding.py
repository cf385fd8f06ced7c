"""Carries out a search from start to end: reads its question and its `where`, and drives its `SearchRun`.

A small search runs entirely on the event loop. Any other reads in a thread, with a new snapshot for each
slice.
"""

import logging
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.lookups import MemoryLookup
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import from_iso, now_ms, to_iso
from hivenode.node.memories.criteria import SearchCriteria
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.memories.questions import read_question
from hivenode.node.memories.searching import SearchRun
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.memories import Results, Search
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.engine import SearchEngine
from hivenode.node.search.ranking import everything

if TYPE_CHECKING:
    from hivenode.node.search.where.matching import Matched

log = logging.getLogger(__name__)


class Searched(NamedTuple):
    """One hive of a search."""

    hive: ScopedHive
    engine: SearchEngine
    anchors: AnchorStatuses | None = None


class Ranked(NamedTuple):
    results: Results
    # Each result's score. See `SearchRun.ranks`.
    ranks: list[float]


async def find_memories(
    request: Search, hive: ScopedHive, engine: SearchEngine, statuses: AnchorStatuses | None = None
) -> Results:
    (found,), _ = await find_in_each(request, [Searched(hive, engine, statuses)])
    return found.results


async def find_views(request: Search, hive: ScopedHive, engine: SearchEngine) -> list[MemoryView]:
    """What a search finds, in order, for a caller that does not show it. Presenting is most of the cost."""
    run = await start_search(request, Searched(hive, engine))

    def read_on(reader: ScopedReader) -> list[MemoryView] | None:
        return run.views(reader, has_paused=True) if run.read_some(reader) else None

    while (views := await hive.read_in_thread(read_on)) is None:
        pass
    return views[: bounded(request.limit)]


async def find_in_each(
    request: Search, hives: Sequence[Searched], *, takes_only_the_best: bool = False
) -> tuple[list[Ranked], float]:
    """Search several hives. Returns each one's results, and the score below which some may be missing.

    Reading and presenting a result is most of a search's cost. So with `takes_only_the_best`, that is done
    only for the candidates that the indexes put among the best of all the hives.
    """
    runs = [await start_search(request, each) for each in hives]
    has_rivals = takes_only_the_best and len(runs) > 1
    leading = [score for run in runs for score in run.leading_scores()] if has_rivals else []
    limit = bounded(request.limit)
    bar = sorted(leading)[-limit] if 0 < limit < len(leading) else 0
    found = []
    for each, run in zip(hives, runs, strict=True):
        if bar:
            run.stop_below(bar)
        found.append(await _finish(run, each))
        if not found[-1].ranks and (reason := each.hive.status.why_memories_are_missing()):
            found[-1].results.remarks.append(f"Warning: {reason}.")
    return found, bar


def require_hive_among(request: Search, names: Sequence[str]) -> None:
    if request.hive is not None and request.hive not in names:
        raise HivenodeError(
            "not_found", f"no hive here is called {request.hive}; choose from {', '.join(names)}"
        )


async def start_search(request: Search, searched: Searched, most: int | None = None) -> SearchRun:
    """Rank a hive's candidates. If its index fails, that is rebuilt."""
    try:
        return await _start(request, searched, most)
    except HivenodeError:
        raise
    except Exception:
        log.exception("the search index failed, and is being rebuilt")
        searched.engine.index.rebuild()
        return await _start(request, searched, most)


async def _start(request: Search, searched: Searched, most: int | None) -> SearchRun:
    hive, engine, anchors = searched
    matched, utilities = None, dict[bytes, float]()
    if request.sort == "utility":
        at_ms = now_ms() if request.as_of is None else from_iso(request.as_of)
        utilities = await hive.read_in_thread(lambda reader: _utilities(reader, at_ms))
    if request.where is None:
        await engine.index.caught_up()
    else:
        matched = await _matching(request.where, hive, engine)
    with hive.reading() as reader:
        catalog = engine.index.catalog
        question = read_question(request, now_ms(), partial(_has_any_before, reader, catalog, request))
        if question.as_of_ms is not None:
            request = replace(request, as_of=to_iso(question.as_of_ms))
        return SearchRun(
            reader,
            catalog,
            engine.embedder.vectors,
            request,
            now_ms(),
            question=question,
            matched=matched,
            uses=hive.use_counts(),
            utilities=utilities,
            anchors=anchors,
            most=most,
        )


async def _matching(text: str, hive: ScopedHive, engine: SearchEngine) -> "Matched":
    # Whoosh's parser and searcher are slow to import, and only a `where` needs them.
    from hivenode.node.search.where.matching import match_where
    from hivenode.node.search.where.parsing import parse_where

    with hive.reading() as reader:
        where = parse_where(text, reader.aliases("entity"), now_ms())
    await engine.index.caught_up()
    return await match_where(where, hive, engine.index)


async def _finish(searching: SearchRun, searched: Searched) -> Ranked:
    hive, _, anchors = searched

    def ranked(reader: ScopedReader, *, has_paused: bool) -> Ranked:
        views = searching.listed(reader, searching.views(reader, has_paused=has_paused))
        results = searching.results(reader, views)
        return Ranked(results, searching.ranks(views)[: len(results.results)])

    with hive.reading() as reader:
        is_quick = searching.is_quick() and searching.read_some(reader) and searching.has_only_short_notes()
        if is_quick and not searching.checks_anchors:
            return ranked(reader, has_paused=False)

    def read_on(reader: ScopedReader) -> Ranked | None:
        return ranked(reader, has_paused=True) if searching.read_some(reader) else None

    async def answer() -> Ranked:
        if is_quick:
            with hive.reading() as reader:
                return ranked(reader, has_paused=True)
        while (found := await hive.read_in_thread(read_on)) is None:
            pass
        return found

    return await (anchors.applied_to(answer) if anchors else answer())


def _has_any_before(
    reader: ScopedReader, catalog: Catalog, request: Search, column: str, before_ms: int
) -> bool:
    """Whether any memory that the search covers, replaced or not, has a date before this one."""
    population = SearchCriteria(reader, replace(request, state="all"), 0).index_filter().population(catalog)
    return bool(np.any(catalog.rows[column][everything(catalog, population).numbers] < before_ms))


def _utilities(reader: ScopedReader, at_ms: int) -> dict[bytes, float]:
    informing = {bytes.fromhex(name) for name, _, _ in reader.listings(MemoryLookup.INFORMED_BY)}
    presenter = MemoryPresenter(reader, at_ms)
    return {memory: presenter.utility(memory) for memory in informing}
