"""Gathers a term's postings from all the segments that no longer change.

A gathered posting is 64 bits. It is a segment's posting (`segments.py`) with the document's number in the
whole catalog in place of its number in the segment. So one term's postings are one array, in order.

Looking a term up costs a little for each segment, and so the answers are kept. Each says how many documents
it covers. A new segment only adds documents at the end and a merge keeps their order, so an older answer
needs only what came after it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hivenode.node.search.segments import NUMBER_SHIFT, StoredSegment, Tail, term_hash

Postings = NDArray[np.int64]

NO_POSTINGS: Postings = np.zeros(0, np.int64)

# The counts of this many terms are kept, which takes about 5 MB.
_KEPT_COUNTS = 30_000
# A longer list is gathered afresh each time, since looking it up is a small part of what reading it costs.
_LONGEST_KEPT = 10_000
# A term with at most this many postings is gathered as soon as it is counted.
_RARE = 1_000
# The lists that are kept take 8 MB. Each takes as much room as a number of postings besides its own.
_KEPT_POSTINGS, _LIST_OVERHEAD = 1_000_000, 32


class SettledPostings:
    def __init__(self) -> None:
        self._segments: Sequence[StoredSegment | Tail] = ()
        # For each segment, the number of its first document.
        self._firsts: list[int] = []
        # How many documents the segments have.
        self.size = 0
        # By term: how many documents the answer covers, and the answer.
        self._counts: dict[str, tuple[int, int]] = {}
        # The answers of `only_in_forms` are here too, by the term and its forms.
        self._lists: dict[str | tuple[str, ...], tuple[int, Postings]] = {}
        self._room = _KEPT_POSTINGS

    def cover(self, segments: Sequence[StoredSegment | Tail]) -> None:
        """Take these segments in place of the present ones, whose documents must keep their numbers."""
        self._segments = segments
        *self._firsts, self.size = accumulate((segment.size for segment in segments), initial=0)

    def count(self, term: str) -> int:
        covered, count = self._counts.get(term, (0, 0))
        if covered < self.size:
            pieces, firsts = self._pieces([term], covered)
            count += sum(map(len, pieces))
            self._keep_count(term, count)
            # Whoever counts a rare term is about to read it.
            if not covered and 0 < count <= _RARE:
                self._keep(term, _joined(pieces, firsts))
        return count

    def postings(self, term: str) -> Postings:
        covered, postings = self._lists.get(term, (0, NO_POSTINGS))
        if covered < self.size and self._counts.get(term) != (self.size, len(postings)):
            newer = _joined(*self._pieces([term], covered))
            self._keep(term, postings := np.concatenate([postings, newer]) if len(postings) else newer)
            self._keep_count(term, len(postings))
        return postings

    def only_in_forms(self, term: str, own: Postings, forms: Sequence[str]) -> Postings:
        """A posting for each document that has one of a term's other forms, and is not in the term's `own`.

        A form is a stem in another language. A document has each once, so its postings for them are equal.
        """
        covered, postings = self._lists.get(key := (term, *forms), (0, NO_POSTINGS))
        if covered < self.size:
            newer = _joined(*self._pieces(forms, covered))
            if len(own) and len(newer):
                # The term's own count is at least as great, so its posting for the document is not earlier.
                newer = newer[(own.take(own.searchsorted(newer), mode="clip") ^ newer) >= 1 << NUMBER_SHIFT]
            if len(newer):
                postings = np.array([*postings.tolist(), *sorted(set(newer.tolist()))])
            self._keep(key, postings)
        return postings

    def newest(self, term: str, most: int) -> Postings:
        """A term's last `most` postings, without reading the others."""
        pieces, firsts = self._pieces([term], 0)
        wanted = bisect_left(list(accumulate(map(len, reversed(pieces)))), most) + 1
        return _joined(pieces[-wanted:], firsts[-wanted:])[-most:]

    def _keep_count(self, term: str, count: int) -> None:
        if len(self._counts) >= _KEPT_COUNTS:
            self._counts.clear()
        self._counts[term] = self.size, count

    def _keep(self, key: str | tuple[str, ...], postings: Postings) -> None:
        if len(postings) > _LONGEST_KEPT:
            return
        if self._room <= 0:
            self._lists.clear()
            self._room = _KEPT_POSTINGS
        self._room -= len(postings) + _LIST_OVERHEAD
        postings.flags.writeable = False
        self._lists[key] = self.size, postings

    def _pieces(self, terms: Iterable[str], start: int) -> tuple[list[Any], list[int]]:
        """Some terms' postings from one document on, in pieces, and where each piece's segment starts."""
        at, pieces, firsts = max(bisect_right(self._firsts, start) - 1, 0), [], []
        segments = list(zip(self._segments[at:], self._firsts[at:], strict=True))
        for term in terms:
            hashed = term_hash(term)
            for segment, first in segments:
                if piece := segment.postings(term, hashed):
                    if first < start:
                        piece = piece[bisect_left(piece, (start - first) << NUMBER_SHIFT) :]
                    pieces.append(piece)
                    firsts.append(first)
        return pieces, firsts


def run_bounds(numbers: NDArray[Any]) -> NDArray[np.bool_]:
    """For each place in an array, whether a run of equal numbers starts there. One more marks the end."""
    is_bound = np.empty(len(numbers) + 1, np.bool_)
    is_bound[0] = is_bound[-1] = True
    np.not_equal(numbers[1:], numbers[:-1], out=is_bound[1:-1])
    return is_bound


def _joined(pieces: Sequence[Any], firsts: Sequence[int]) -> Postings:
    """Segments' postings as one array. `firsts` has the number of each segment's first document."""
    if not pieces:
        return NO_POSTINGS
    postings = np.array([first << NUMBER_SHIFT for first in firsts]).repeat(list(map(len, pieces)))
    postings += np.frombuffer(b"".join(pieces), np.uint32)
    return postings
