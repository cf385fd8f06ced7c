"""A segment's file, and how it is made from a tail or from other segments.

The file has the arrays of `segments.py`, and the terms themselves in the same order as their hashes. The node
maps it into memory, so its postings are read in place and are not the node's private memory.
"""

import mmap
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hivenode.node.right_of_way import taking_turns
from hivenode.node.search.segments import NUMBER_SHIFT, ROW, SPELLING, StoredSegment, Tail, term_hash

SUFFIX = ".seg"

# It goes before each term, and no text has this byte in UTF-8.
_TERM_START = b"\xff"
# A thread lets the event loop go first after this many terms.
_TERMS_IN_A_TURN = 500


class _Stored(msgspec.Struct, array_like=True):
    # Compressed, since the catalog copies them in any case.
    rows: memoryview
    hashes: memoryview
    offsets: memoryview
    postings: memoryview
    terms: memoryview


class Contents(NamedTuple):
    """Some documents and their terms, which may be in any order."""

    rows: NDArray[Any]
    terms: list[bytes]
    # For each term, its hash and how many postings it has.
    hashes: NDArray[np.uint64]
    counts: NDArray[Any]
    # The terms' lists, end to end.
    postings: NDArray[np.uint32]


class SegmentFile(StoredSegment):
    def __init__(self, file: Path, size: int) -> None:
        with file.open("rb") as stream:
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            self._file, self._stamp = file, _stamp(os.fstat(stream.fileno()))
        self._stored = stored = msgspec.msgpack.decode(mapped, type=_Stored)
        self._take(file.stem, size, stored.hashes, stored.offsets, stored.postings)

    def has_changed(self) -> bool:
        """Whether the file has been written to. Deleting it, as a merge does, leaves the map as it was."""
        try:
            return _stamp(self._file.stat()) != self._stamp
        except OSError:
            return False

    def rows(self) -> NDArray[Any]:
        return np.frombuffer(zlib.decompress(self._stored.rows, bufsize=self.size * ROW.itemsize), ROW)

    def terms_starting_with(self, start: bytes) -> list[bytes]:
        """They are in no order."""
        return re.findall(b"\xff(%b[^\xff]*)" % re.escape(start), self._stored.terms)

    def spellings(self) -> Iterable[str]:
        return (term[1:].decode() for term in self.terms_starting_with(SPELLING.encode()))

    def contents(self) -> Contents:
        stored = self._stored
        return Contents(
            self.rows(),
            bytes(stored.terms).split(_TERM_START)[1:],
            np.frombuffer(stored.hashes, np.uint64),
            np.diff(np.frombuffer(stored.offsets, np.uint32)),
            np.frombuffer(stored.postings, np.uint32),
        )


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def contents_of(tail: Tail, rows: NDArray[Any]) -> Contents:
    terms, lists = list(tail.lists), tail.lists.values()
    hashes = [hashed for some in _in_turns(terms) for hashed in map(term_hash, some)]
    return Contents(
        rows,
        list(map(str.encode, terms)),
        np.array(hashes, np.uint64),
        np.array(list(map(len, lists)), np.intp),
        np.frombuffer(b"".join(lists), np.uint32),
    )


def _in_turns(terms: list[str] | NDArray[np.intp]) -> Iterator[Any]:
    return taking_turns(terms[at : at + _TERMS_IN_A_TURN] for at in range(0, len(terms), _TERMS_IN_A_TURN))


def without(contents: Contents, numbers: NDArray[np.intp]) -> Contents:
    """The same without some documents, and without the terms that only those had."""
    if not len(numbers):
        return contents
    is_kept = np.ones(len(contents.rows), np.bool_)
    is_kept[numbers] = False
    holders = contents.postings >> NUMBER_SHIFT
    stays = is_kept[holders]
    postings = (contents.postings - ((~is_kept).cumsum(dtype=np.uint32) << NUMBER_SHIFT)[holders])[stays]
    counts = np.add.reduceat(stays, contents.counts.cumsum(dtype=np.intp) - contents.counts, dtype=np.intp)
    left = np.flatnonzero(counts)
    terms = list(map(contents.terms.__getitem__, left.tolist()))
    return Contents(contents.rows[is_kept], terms, contents.hashes[left], counts[left], postings)


def encoded(parts: Sequence[Contents]) -> bytes:
    """The file of one segment that has the documents of all the parts, in order."""
    hashes = np.concatenate([part.hashes for part in parts])
    counts = np.concatenate([part.counts for part in parts], dtype=np.intp)
    # The lists of one term keep the order of their parts, so its postings stay in order.
    order = hashes.argsort(kind="stable")
    hashes, starts = hashes[order], np.concatenate([[0], counts[order].cumsum()])
    destinations = np.empty_like(counts)
    destinations[order] = starts[:-1]

    postings, first, done = np.empty(starts[-1], np.uint32), 0, 0
    for part in taking_turns(parts):
        own = slice(done, done := done + len(part.terms))
        places = (destinations[own] - (counts[own].cumsum() - counts[own])).repeat(counts[own])
        places += np.arange(len(places))
        postings[places] = part.postings + (first << NUMBER_SHIFT)
        first += len(part.rows)

    is_new = np.ones(len(hashes), np.bool_)
    is_new[1:] = hashes[1:] != hashes[:-1]
    terms = [term for part in parts for term in part.terms]
    # One join of them all would keep the interpreter's lock from the event loop until it ended.
    joined = [_TERM_START.join(map(terms.__getitem__, some.tolist())) for some in _in_turns(order[is_new])]
    return msgspec.msgpack.encode(
        _Stored(
            memoryview(zlib.compress(b"".join(part.rows.view(np.uint8).data for part in parts), 1)),
            hashes[is_new].data,
            np.append(starts[:-1][is_new], starts[-1]).astype(np.uint32).data,
            postings.data,
            memoryview(_TERM_START.join([b"", *joined])),
        )
    )
