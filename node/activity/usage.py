"""Which live memories agents use, and which they never do, by this device's activity log.

The memories come from the search index's catalog, so only those on the page are read from the store.
"""

import asyncio
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.memories.bodies import BELIEF_KINDS
from hivenode.crdt.views.view import LIVE_STATES
from hivenode.node.access.activity import Record
from hivenode.node.access.moves import Moves
from hivenode.node.access.reader import ScopedReader
from hivenode.node.activity.reading import sort_of, span_of
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.context.sources import ContextSource, ContextSources
from hivenode.node.handlers import handler
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.schema.activity import CallSort, MemoryUsage, Usage, UsageReport
from hivenode.node.schema.fields import bounded, omitted_after
from hivenode.node.schema.memories import Memory
from hivenode.node.search.ranking import Filter, everything

_COUNTED = frozenset(product((*BELIEF_KINDS, "decision"), LIVE_STATES))
_READINGS: tuple[CallSort, ...] = ("used", "given", "searched")


class _Tally:
    """By a memory's id, in how many sessions it was used, given or found, and when that last happened."""

    def __init__(self, newest_first: Sequence[Record], moves: Moves) -> None:
        # What the log says of a memory that has moved to another hive counts for its copy.
        current_id = cache(moves.current_id)
        by_session: dict[tuple[CallSort, str, str | None], set[str]] = defaultdict(set)
        self.last_ms: dict[str, int] = {}
        for record in reversed(newest_first):
            if (sort := sort_of(record)) in _READINGS:
                ids = list(map(current_id, record.memories))
                by_session[sort, record.agent, record.session].update(ids)
                self.last_ms |= dict.fromkeys(ids, record.time_ms)
        self.sessions = {sort: Counter[str]() for sort in _READINGS}
        for (sort, _, _), memories in by_session.items():
            self.sessions[sort].update(memories)

    def has(self, ids: NDArray[Any]) -> NDArray[np.bool_]:
        """For each id, whether it was read at all. Ids are hashes, so half of one is enough to tell."""
        known = np.frombuffer(bytes.fromhex("".join(self.last_ms)), np.uint64)
        return np.isin(ids.view(np.uint64)[::2], known[::2])

    def most_used(self, memories: list[str], count: int) -> list[str]:
        """A report of use outranks any number of showings."""
        used, given, found = (self.sessions[sort].get for sort in _READINGS)
        return heapq.nlargest(
            count,
            memories,
            key=lambda each: (used(each, 0), given(each, 0) + found(each, 0), self.last_ms[each], each),
        )

    def usage(self, memory: Memory) -> MemoryUsage:
        used, given, found = (self.sessions[sort][memory.id] for sort in _READINGS)
        last_ms = self.last_ms.get(memory.id)
        return MemoryUsage(
            memory=memory, used=used, given=given, found=found, last=to_iso(last_ms) if last_ms else None
        )


async def _live_memories(
    source: ContextSource, request: Usage, *, has_others: bool
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The ids and dates of one hive's memories."""
    await source.engine.index.caught_up()
    catalog = source.engine.index.catalog
    with source.hive.reading() as reader:
        among = Filter(projects=reader.projects(request), shown=_COUNTED)
    numbers, rows = everything(catalog, among.population(catalog)).numbers, catalog.rows
    if has_others:
        # A project moves to another hive as a whole, so one of its memories speaks for the rest.
        projects = rows["project"][numbers]
        codes, firsts = np.unique(projects, return_index=True)
        has_moved = [source.has_moved(each) for each in _hex(rows["memory"][numbers[firsts]])]
        numbers = numbers[~np.isin(projects, codes[np.array(has_moved, np.bool_)])]
    return rows["memory"][numbers], rows["stated_ms"][numbers]


def _hex(ids: NDArray[Any]) -> list[str]:
    return [each.hex() for each in ids.tolist()]


async def _presented(ids: Iterable[str], sources: ContextSources) -> dict[str, Memory]:
    def read(reader: ScopedReader) -> list[Memory]:
        return MemoryPresenter(reader, now_ms()).memories(reader.each(map(bytes.fromhex, ids)))

    return {each.id: each for source in sources.each for each in await source.hive.read_in_thread(read)}


def _page(
    request: Usage, tally: _Tally, ids: NDArray[Any], dates: NDArray[np.int64]
) -> tuple[list[str], list[str]]:
    """The ids on the page, and those of all the memories that were read."""
    is_read, end = tally.has(ids), request.offset + bounded(request.limit)
    read = _hex(ids[is_read])
    if not request.never:
        return tally.most_used(read, end)[request.offset :], read
    places = np.flatnonzero(~is_read)
    oldest_first = places[np.argsort(dates[places], kind="stable")]
    return _hex(ids[oldest_first[request.offset : end]]), read


@handler
async def usage(request: Usage, sources: ContextSources, moves: Moves) -> UsageReport:
    hive = sources.each[0].hive
    records = list(hive.activity())
    tally = await asyncio.to_thread(_Tally, records, moves)
    parts = [await _live_memories(each, request, has_others=len(sources.each) > 1) for each in sources.each]
    ids, dates = (np.concatenate(each) for each in zip(*parts, strict=True))
    page, read = await asyncio.to_thread(_page, request, tally, ids, dates)
    memories = await _presented(page, sources)
    never = len(ids) - len(read)
    return UsageReport(
        memories=[tally.usage(memories[each]) for each in page if each in memories],
        omitted=omitted_after(never if request.never else len(read), request.offset, len(page)),
        reported=len(tally.sessions["used"].keys() & read),
        read=len(read),
        never=never,
        log=span_of(hive, records),
    )
