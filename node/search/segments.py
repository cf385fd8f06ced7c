"""Runs of documents with their posting lists, packed so that a query needs no decoding.

A posting is 32 bits: the document's number in its segment, then the document's length and the term's count
in it, which are all that BM25 needs.
"""

import hashlib
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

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
# A term with this prefix only records how a word is spelled. A packed segment keeps the word, and no
# postings.
SPELLING = "="
# An erase rewrites whole segments, so they stay small. A posting has room for 65,536.
SEGMENT_DOCUMENTS = 25_000
NUMBER_SHIFT, LENGTH_SHIFT = 16, 3
GREATEST_LENGTH, GREATEST_COUNT = (1 << (NUMBER_SHIFT - LENGTH_SHIFT)) - 1, (1 << LENGTH_SHIFT) - 1


def term_hash(term: str) -> int:
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest())


def posting_base(number: int, length: int) -> int:
    """The bits that all of a document's postings share. Each posting adds its term's count to them."""
    return number << NUMBER_SHIFT | min(length, GREATEST_LENGTH) << LENGTH_SHIFT


def _new_list() -> "array[int]":
    return array("I")


class Tail:
    """The newest documents, searchable at once. A Whoosh commit takes far too long to make one per write."""

    def __init__(self) -> None:
        self.size = 0
        self.lists: dict[str, array[int]] = defaultdict(_new_list)

    def add(self, words: list[str], extras: Iterable[str]) -> None:
        lists, base = self.lists, posting_base(self.size, len(words))
        counts = dict.fromkeys(words, 1)
        if len(counts) < len(words):
            counts = {term: min(count, GREATEST_COUNT) for term, count in Counter(words).items()}
        for term, count in (counts | dict.fromkeys(extras, 1)).items():
            lists[term].append(base | count)
        self.size += 1

    def postings(self, term: str, hashed: int) -> "array[int] | None":
        return self.lists.get(term)

    def spellings(self) -> Iterable[str]:
        return (term[1:] for term in self.lists if term.startswith(SPELLING))


class PackedSegment(msgspec.Struct, array_like=True):
    """One Whoosh segment, decoded once by the process that wrote it."""

    rows: bytes
    hashes: bytes
    offsets: bytes
    postings: bytes
    spellings: str


def pack(rows: bytes, lists: Mapping[str, "array[int]"], spellings: Iterable[str]) -> PackedSegment:
    ordered = sorted(
        ((term_hash(term), postings) for term, postings in lists.items()), key=lambda pair: pair[0]
    )
    offsets = np.cumsum([0, *(len(postings) for _, postings in ordered)], dtype=np.uint32)
    hashes = array("Q", (hashed for hashed, _ in ordered))
    return PackedSegment(
        rows, hashes.tobytes(), offsets.tobytes(), b"".join(p for _, p in ordered), " ".join(spellings)
    )


class StoredSegment:
    def __init__(self, name: str, packed: PackedSegment) -> None:
        self.name = name
        self.size = len(packed.rows) // ROW.itemsize
        self._hashes = memoryview(packed.hashes).cast("Q")
        self._offsets = memoryview(packed.offsets).cast("I")
        self._postings = memoryview(packed.postings).cast("I")
        self._spellings = packed.spellings

    def postings(self, term: str, hashed: int) -> memoryview | None:
        at = bisect_left(self._hashes, hashed)
        if at == len(self._hashes) or self._hashes[at] != hashed:
            return None
        return self._postings[self._offsets[at] : self._offsets[at + 1]]

    def spellings(self) -> Iterable[str]:
        return self._spellings.split()
