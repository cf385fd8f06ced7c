"""Finds memories that say nearly the same thing, for a write's reply and for the audit."""

from array import array
from collections import Counter
from collections.abc import Iterator

import numpy as np

from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.memories.criteria import LIVE
from hivenode.node.search.catalog import Catalog, unpack
from hivenode.node.search.ranking import Filter
from hivenode.node.text.analyser import terms

_LISTED = 3
_CANDIDATES = 6
_OVERLAP = 0.5
_RAREST_TERMS = 7
# `similar` runs on every write, so it gives up on words that very many memories have.
_MOST_POSTINGS = 4_000
_MOST_TERMS = 64
# Two texts that differ by a term are near-duplicates only if they share at least this many.
_FEWEST_SHARED = 3
# Texts that share this many terms say the same even if one word is swapped for an unrelated one.
_LONG_TEXT_TERMS = 7


def similar(reader: ScopedReader, catalog: Catalog, to: MemoryView) -> list[MemoryView]:
    """The live memories that share at least half of their words with `to`, and that its writer could see."""
    words = set(terms(to.text))
    projects = reader.with_global([to.project]) if to.project else reader.readable
    is_indexed = catalog.number_of(reader.last_change_of(to.id)) is not None
    # These are the postings of the words that some other memory has too.
    shared = [lists for lists in map(catalog.lists, sorted(words)[:_MOST_TERMS]) if lists.size > is_indexed]
    if not shared or len(shared) < _OVERLAP * min(len(words), _MOST_TERMS):
        return []
    chosen = sorted(shared, key=lambda lists: lists.size)[:_RAREST_TERMS]
    while len(chosen) > _RAREST_TERMS // 2 and sum(lists.size for lists in chosen) > _MOST_POSTINGS:
        chosen.pop()
    # A candidate has more than half of the rarest words.
    needed, numbers = len(chosen) // 2 + (len(chosen) != 2), unpack(chosen)[0]
    numbers.sort()
    # In a sorted array, a number occurs `needed` times if it equals the one `needed - 1` places before it.
    candidates = numbers[needed - 1 :][numbers[needed - 1 :] == numbers[: len(numbers) - needed + 1]]
    if len(candidates) > _CANDIDATES:
        only = Filter(projects=projects, shown=LIVE)
        admits = only.population(catalog).admits
        candidates = (candidates if admits is None else candidates[admits[catalog.groups[candidates]]])[
            -_MOST_POSTINGS:
        ]
    overlaps = []
    for number, _ in Counter(candidates[::-1].tolist()).most_common(_CANDIDATES) if len(candidates) else ():
        row = catalog.rows[number]
        memory = row["memory"].tobytes()
        if memory == to.id or memory in to.replaces or row["length"] < _OVERLAP * len(words):
            continue
        if (view := reader.get(memory)) and view.is_live and is_among(view.project, projects):
            other = set(terms(view.text))
            overlaps.append((len(words & other) / len(words | other), view))
    overlaps.sort(key=lambda pair: pair[0], reverse=True)
    return [view for overlap, view in overlaps[:_LISTED] if overlap >= _OVERLAP]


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
