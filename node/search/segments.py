"""Runs of documents with their posting lists, packed so that a query needs no decoding.

A posting is 32 bits: the document's number in its segment, then the document's length and the term's count
in it, which are all that BM25 needs.
"""

import hashlib
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

import msgspec
import numpy as np

ROW = np.dtype(
    [
        ("memory", "V16"),
        ("change", "<u8"),
        ("project", "<u8"),
        ("created_ms", "<i8"),
        # The same, unless it is an import that has a date of its own.
        ("stated_ms", "<i8"),
        ("supported_ms", "<i8"),
        ("valid_from_ms", "<i8"),
        ("valid_until_ms", "<i8"),
        ("base", "<f4"),
        ("importance", "<f4"),
        ("length", "<u4"),
        ("half_life_days", "u1"),
        ("kind", "u1"),
        # Two bytes make a row 88 long. Its fields are then aligned, and NumPy reads them three times as fast.
        ("state", "<u2"),
    ]
)
# A term with this prefix only records how a word is spelled. Only `where` reads its postings.
SPELLING = "="
NUMBER_SHIFT, LENGTH_SHIFT = 16, 3
# A posting has room for this many.
SEGMENT_DOCUMENTS = 1 << (32 - NUMBER_SHIFT)
GREATEST_LENGTH, GREATEST_COUNT = (1 << (NUMBER_SHIFT - LENGTH_SHIFT)) - 1, (1 << LENGTH_SHIFT) - 1

_Bytes = bytes | memoryview


def term_hash(term: str) -> int:
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest())


def posting_base(number: int, length: int) -> int:
    """The bits that all of a document's postings share. Each posting adds its term's count to them."""
    return number << NUMBER_SHIFT | min(length, GREATEST_LENGTH) << LENGTH_SHIFT


def _new_list() -> "array[int]":
    return array("I")


class Tail:
    """The newest documents, searchable at once. A commit takes far too long to make one per write."""

    def __init__(self) -> None:
        self.size = 0
        self.lists: dict[str, array[int]] = defaultdict(_new_list)

    def add(self, words: list[str], extras: Iterable[str]) -> None:
        """Add a document. Its `extras` count once, and are none of its `words`."""
        lists, base = self.lists, posting_base(self.size, len(words))
        once = base | 1
        for term in dict.fromkeys(extras):
            lists[term].append(once)
        for term in words:
            if not (postings := lists[term]) or postings[-1] < base:
                postings.append(once)
            elif postings[-1] < base | GREATEST_COUNT:
                postings[-1] += 1
        self.size += 1

    def postings(self, term: str, hashed: int) -> "array[int] | None":
        return self.lists.get(term)

    def spellings(self) -> Iterable[str]:
        return (term[1:] for term in self.lists if term.startswith(SPELLING))


class PackedSegment(msgspec.Struct, array_like=True):
    """A segment as plain arrays. The hashes of its terms are in order, and each has its postings' offset."""

    rows: bytes
    hashes: bytes
    offsets: bytes
    postings: bytes
    spellings: str


class StoredSegment:
    def __init__(self, name: str, packed: PackedSegment) -> None:
        self._take(name, len(packed.rows) // ROW.itemsize, packed.hashes, packed.offsets, packed.postings)
        self._spellings = packed.spellings

    def _take(self, name: str, size: int, hashes: _Bytes, offsets: _Bytes, postings: _Bytes) -> None:
        self.name, self.size = name, size
        self._hashes = memoryview(hashes).cast("Q")
        self._offsets = memoryview(offsets).cast("I")
        self._postings = memoryview(postings).cast("I")
        # For each value of a hash's top bits, where the hashes with it start. There are only a few of each,
        # so a lookup reads one place in memory where a search of them all would read a dozen.
        bits = max(len(self._hashes).bit_length() - 2, 1)
        self._shift = 64 - bits
        tops = (np.frombuffer(hashes, np.uint64) >> self._shift).astype(np.intp)
        self._starts = np.bincount(tops + 1, minlength=(1 << bits) + 1).cumsum(dtype=np.uint32).data

    def postings(self, term: str, hashed: int) -> memoryview | None:
        end = self._starts[(top := hashed >> self._shift) + 1]
        at = bisect_left(self._hashes, hashed, self._starts[top], end)
        if at == end or self._hashes[at] != hashed:
            return None
        return self._postings[self._offsets[at] : self._offsets[at + 1]]

    def spellings(self) -> Iterable[str]:
        return self._spellings.split()
