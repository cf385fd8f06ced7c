"""Carries out a search from start to end: reads its question and its `where`, and drives its `SearchRun`.

A small search runs entirely on the event loop. Any other reads in a thread, with a new snapshot for each
slice.
"""

import logging
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.lookups import MemoryLookup
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import from_iso, now_ms, to_iso
from hivenode.node.memories.criteria import SearchCriteria
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.memories.questions import read_question
from hivenode.node.memories.searching import SearchRun
from hivenode.node.schema.memories import Results, Search
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.engine import SearchEngine
from hivenode.node.search.ranking import everything
from hivenode.node.search.where.matching import Matched, match_where
from hivenode.node.search.where.parsing import parse_where

log = logging.getLogger(__name__)


class Ranked(NamedTuple):
    results: Results
    # Each result's score. See `SearchRun.ranks`.
    ranks: list[float]


async def find_memories(
    request: Search, hive: ScopedHive, engine: SearchEngine, statuses: AnchorStatuses | None = None
) -> Results:
    return (await find_ranked(request, hive, engine, statuses)).results


async def find_ranked(
    request: Search,
    hive: ScopedHive,
    engine: SearchEngine,
    statuses: AnchorStatuses | None = None,
    bar: float = 0,
) -> Ranked:
    """A result whose score is below `bar` is only counted, since another hive has enough that are better."""
    where = None
    if request.where is not None:
        with hive.reading() as reader:
            where = parse_where(request.where, reader.aliases("entity"), now_ms())

    async def attempt() -> Ranked:
        await engine.index.caught_up()
        matched = await match_where(where, hive, engine.index) if where else None
        found = await _run(request, hive, engine, statuses, matched, bar)
        if not found.ranks and (reason := hive.status.why_memories_are_missing()):
            found.results.remarks.append(f"Warning: {reason}.")
        return found

    try:
        return await attempt()
    except HivenodeError:
        raise
    except Exception:
        log.exception("the search index failed, and is being rebuilt")
        engine.index.rebuild()
        return await attempt()


async def _run(
    request: Search,
    hive: ScopedHive,
    engine: SearchEngine,
    anchors: AnchorStatuses | None,
    matched: Matched | None,
    bar: float,
) -> Ranked:
    def finish(reader: ScopedReader, *, has_paused: bool) -> Ranked:
        views = searching.listed(reader, searching.views(reader, has_paused=has_paused))
        results = searching.results(reader, views)
        return Ranked(results, searching.ranks(views)[: len(results.results)])

    utilities: dict[bytes, float] = {}
    if request.sort == "utility":
        at_ms = now_ms() if request.as_of is None else from_iso(request.as_of)
        utilities = await hive.read_in_thread(lambda reader: _utilities(reader, at_ms))
    with hive.reading() as reader:
        catalog = engine.index.catalog
        question = read_question(request, now_ms(), partial(_has_any_before, reader, catalog, request))
        if question.as_of_ms is not None:
            request = replace(request, as_of=to_iso(question.as_of_ms))
        searching = SearchRun(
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
            bar=bar,
        )
        is_quick = searching.is_quick() and searching.read_some(reader) and searching.has_only_short_notes()
        if is_quick and not searching.checks_anchors:
            return finish(reader, has_paused=False)

    def read_on(reader: ScopedReader) -> Ranked | None:
        is_done = searching.read_some(reader)
        return finish(reader, has_paused=True) if is_done else None

    async def answer() -> Ranked:
        if is_quick:
            with hive.reading() as reader:
                return finish(reader, has_paused=True)
        while (results := await hive.read_in_thread(read_on)) is None:
            pass
        return results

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
