"""Finds memories whose words are nearly the same, for the audit."""

from array import array
from collections.abc import Iterator

import numpy as np

from hivenode.crdt.views.view import MemoryView
from hivenode.node.text.analyser import terms

_MOST_TERMS = 64
# Two texts that differ by a term are near-duplicates only if they share at least this many.
_FEWEST_SHARED = 3
# Texts that share this many terms say the same even if one word is swapped for an unrelated one.
_LONG_TEXT_TERMS = 7


class NearDuplicates:
    """Finds, without comparing pairs, memories whose terms are equal or differ by one.

    Each memory is hashed whole, and once without each term. Two that share a hash are that close.
    """

    def __init__(self) -> None:
        self._memories: list[bytes] = []
        # These two are parallel: each hash, and the position in `_memories` of the memory that gave it.
        self._hashes = array("q")
        self._owners = array("I")

    def add(self, view: MemoryView, project: str | None) -> None:
        hashes = [hash((term, view.kind, project)) >> 16 for term in set(terms(view.text))]
        whole = sum(hashes)
        near = [whole - one for one in hashes] if _FEWEST_SHARED < len(hashes) <= _MOST_TERMS else []
        if hashes:
            self._hashes.extend([whole, *near])
            self._owners.extend([len(self._memories)] * (len(near) + 1))
            self._memories.append(view.id)

    def groups(self) -> Iterator[list[bytes]]:
        """Yield the ids of each group of memories that share a hash. No memory is in two groups."""
        hashes, owners = np.frombuffer(self._hashes, np.int64), np.frombuffer(self._owners, np.uint32)
        order = np.argsort(hashes, kind="stable")
        _, starts, counts = np.unique(hashes[order], return_index=True, return_counts=True)
        grouped: set[int] = set()
        for start, count in zip(starts[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True):
            group = [owner for owner in owners[order[start : start + count]].tolist() if owner not in grouped]
            if len(group) > 1:
                grouped.update(group)
                yield [self._memories[owner] for owner in group]


def says_the_same(one: str, other: str) -> bool:
    """Whether two texts that differ by at most one term make the same statement.

    They do if one only adds a word, or abbreviates one. A changed number makes a new statement, and so does
    any other changed word in a short text.
    """
    ours, theirs = set(terms(one)), set(terms(other))
    if ours <= theirs or theirs <= ours:
        return True
    shorter, *_, longer = sorted(ours ^ theirs, key=len)
    if any(letter.isdigit() for letter in shorter + longer):
        return False
    letters = iter(longer)
    is_abbreviation = shorter[0] == longer[0] and all(letter in letters for letter in shorter)
    return is_abbreviation or len(ours & theirs) >= _LONG_TEXT_TERMS
