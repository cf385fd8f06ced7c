"""Runs a `where` on every segment of the index, in a thread."""

import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from whoosh.index import open_dir

from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.search.codec import PackedReader
from hivenode.node.search.documents import searchable_text
from hivenode.node.search.index import Index
from hivenode.node.search.segments import StoredSegment
from hivenode.node.search.where.parsing import Where
from hivenode.node.search.where.segment_search import SegmentSearcher, TailReader


class Matched(NamedTuple):
    # The changes whose documents match. Document numbers would not outlast the wait for the thread.
    changes: NDArray[np.uint64]
    # See `Where`.
    words: str
    kinds: list[str]


async def match_where(where: Where, hive: ScopedHive, index: Index) -> Matched:
    """Match in an index that has caught up, and again if the index is started afresh meanwhile."""
    while True:
        catalog = index.catalog
        changes = await _match(where, hive, index)
        if index.catalog is catalog:
            return Matched(changes, " ".join(where.words), where.kinds)
        await index.caught_up()


async def _match(where: Where, hive: ScopedHive, index: Index) -> NDArray[np.uint64]:
    async with index.steady_files() as folder:
        catalog = index.catalog
        parts = [
            (
                segment.name if isinstance(segment, StoredSegment) else TailReader(segment),
                catalog.rows_of(segment),
            )
            for segment in catalog.segments
            if segment.size
        ]
        return await hive.read_in_thread(lambda reader: _changes(where, reader, folder, parts))


def _changes(
    where: Where, reader: ScopedReader, folder: Path, parts: list[tuple[str | TailReader, NDArray[Any]]]
) -> NDArray[np.uint64]:
    def text_of(memory: bytes) -> str:
        view = reader.get(memory)
        return searchable_text(view) if view else ""

    def reader_of(name: str) -> Any:
        whoosh = open_dir(str(folder))
        segment = next(each for each in whoosh._segments() if each.segment_id() == name)  # noqa: SLF001
        return PackedReader(whoosh.storage, whoosh.schema, segment)

    deadline, changes = time.monotonic() + limits.WHERE_SECONDS, [np.zeros(0, np.uint64)]
    for source, rows in parts:
        terms = reader_of(source) if isinstance(source, str) else source
        with SegmentSearcher(terms, rows, text_of, deadline) as searcher:
            changes.append(rows["change"][list(searcher.numbers(where.query))])
    return np.concatenate(changes)
