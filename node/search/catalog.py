"""The catalog: every indexed document in memory, arranged so that a query is a few passes over arrays.

Theory of operation
-------------------

A search by words reads only the catalog, and Whoosh takes no part in it. The catalog says which documents
have a term and which of them a caller may see. `bm25.py` scores those documents, and `ranking.py` orders
them. `index.py` fills the catalog, from the arrays that are saved beside Whoosh's segments and from the
newest changes.

A *document* is one version of one memory (`documents.py`). Documents are numbered straight across the
segments, and the last segment is always the open tail, to which new ones are added. For example:

    segment          stored     stored    tail
    `_firsts`        0          3         5
    document         0  1  2    3  4      5
    its change       7  9  12   15 16     21
    `groups`         1  0  2    1  1      2

A *posting* says that a document has a term, and gives the document's number within its segment
(`segments.py`). Here a posting for number 1 in the second segment means document 3 + 1 = 4. That number then
indexes `rows`, which has the dates and confidence that filters and ranking need, and `groups`.

A *group* is a combination of project, kind and state. Nearly every filter asks only about those three, so it
is decided once for each group and not for each document. The documents of the groups that pass are a
*population*. The catalog keeps each group's size and total length, from which BM25 gets its statistics for
just that population.

Postings are never changed. When a memory changes, its old document moves to group 0, which no population
admits, as document 1 has above. Such a *dead* document keeps its number until a Whoosh commit drops it.

A commit can drop documents and merge segments, so `rearrange` then numbers everything again. A document's
number is therefore good only until the next `await`, while the number of its change names it for good. The
catalog has no lock, and belongs to the event loop.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from hivenode.node.search.documents import FOR_EVER, IndexedDocument
from hivenode.node.search.segments import NUMBER_SHIFT, ROW, SPELLING, StoredSegment, Tail, term_hash
from hivenode.node.search.vocabulary import Vocabulary

Group = tuple[int, int, int]
"""(project code, kind, state): what nearly every filter is about."""

# The number of the group that dead documents are in.
_DEAD = 0
# The cache of posting lists is emptied when it may hold more pieces than this.
_REMEMBERED_PIECES = 150_000


class PostingLists(NamedTuple):
    """One term's postings, in one piece for each segment that has the term."""

    pieces: list[Any]
    # For each piece, the number of its segment's first document.
    firsts: list[int]
    # How many postings there are in all, including those of dead documents.
    size: int


class Population(NamedTuple):
    """The live documents of some groups."""

    # For each group number, whether the group is included. None if every document is, and none is dead.
    admits: NDArray[np.bool_] | None
    # How many documents it has, and the sum of their lengths in words.
    documents: int
    length: int


class Catalog:
    def __init__(self) -> None:
        # The stored segments, then any closed tails, and last the open tail.
        self.segments: list[StoredSegment | Tail] = [Tail()]
        # How many documents there are, dead ones included.
        self.size = 0
        # Whether any document is valid only for a time.
        self.has_windows = False
        # By document number, its `ROW`. This array and the next may have spare room beyond `size`.
        self.rows: NDArray[Any] = np.zeros(0, ROW)
        # By document number, its group's number.
        self.groups: NDArray[np.int32] = np.zeros(0, np.int32)
        # By change number, its live document's number plus one, or 0 if it has no live document.
        self._numbers: NDArray[np.int32] = np.zeros(0, np.int32)
        # For each segment, the number of its first document.
        self._firsts = [0]
        # A cache, by term, of the postings in every segment but the open tail.
        self._settled: dict[str, PostingLists] = {}
        # Each group's number. They are given out from 1, as groups are first seen.
        self._group_numbers: dict[Group, int] = {}
        # By project code, its groups, so that a search in one project need not look at the others.
        self._groups_by_project: dict[int, list[Group]] = {}
        # By group number, how many live documents it has, and the sum of their lengths in words.
        self._group_sizes, self._group_lengths = [0], [0]
        # A cache for `population`: by a filter's name, the groups that it admits, as a list and as a mask.
        self._admitted: dict[object, tuple[list[int], NDArray[np.bool_]]] = {}

    @property
    def tail(self) -> Tail:
        return self.segments[-1]  # type: ignore[return-value]

    @property
    def live_count(self) -> int:
        return sum(self._group_sizes)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(word for segment in self.segments for word in segment.spellings())

    def start_tail(self) -> None:
        self.segments.append(Tail())
        self._firsts.append(self.size)
        self._settled.clear()

    def add(self, document: IndexedDocument) -> None:
        number, group = self.size, self._group_number(document.group)
        if number == len(self.rows):
            self.rows, self.groups = _grown(self.rows, number), _grown(self.groups, number)
        if document.change >= len(self._numbers):
            self._numbers = _grown(self._numbers, document.change)
        self.rows[number], self.groups[number], self._numbers[document.change] = (
            document.row,
            group,
            number + 1,
        )
        self._group_sizes[group] += 1
        self._group_lengths[group] += len(document.words)
        self.size += 1
        self.has_windows |= document.has_window
        self.tail.add(document.words, document.extras)
        # The vocabulary is built on first use, and is kept up to date only from then on.
        if "vocabulary" in self.__dict__:
            self.vocabulary.add(term[1:] for term in document.extras if term[0] == SPELLING)

    def _group_number(self, group: Group) -> int:
        if group not in self._group_numbers:
            self._group_numbers[group] = len(self._group_sizes)
            self._groups_by_project.setdefault(group[0], []).append(group)
            self._group_sizes.append(0)
            self._group_lengths.append(0)
            self._admitted.clear()
        return self._group_numbers[group]

    def number_of(self, change: int) -> int | None:
        """The number of the document that a change made, or None if it made none or that one is dead."""
        number = int(self._numbers[change]) if change < len(self._numbers) else 0
        return number - 1 if number else None

    def made_by(self, changes: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """By document number, whether it is the live document of one of these changes."""
        is_made = np.zeros(self.size + 1, np.bool_)
        is_made[self._numbers[changes[changes < len(self._numbers)]]] = True
        return is_made[1:]

    def kill(self, change: int) -> None:
        """Mark the document that a change made as dead, if it is still live."""
        if (number := self.number_of(change)) is not None:
            group = self.groups[number]
            self._group_sizes[group] -= 1
            self._group_lengths[group] -= int(self.rows["length"][number])
            self.groups[number], self._numbers[change] = _DEAD, 0

    def rows_of(self, segment: StoredSegment | Tail) -> NDArray[Any]:
        first = self._firsts[self.segments.index(segment)]
        return self.rows[first : first + segment.size]

    def dead_changes(self, up_to: StoredSegment | Tail) -> NDArray[np.uint64]:
        """The change numbers of the dead documents in every segment up to and including this one."""
        end = self._firsts[self.segments.index(up_to)] + up_to.size
        return self.rows["change"][:end][self.groups[:end] == _DEAD]  # type: ignore[no-any-return]

    def rearrange(
        self,
        parts: Sequence[tuple[StoredSegment | Tail, NDArray[Any]]],
        dead: NDArray[np.uint64] | None = None,
    ) -> None:
        """Replace the segments with `parts`, each a segment and its rows, and number the documents again.

        When the index is loaded, `dead` lists the changes whose documents are dead. After a commit it is left
        out, and each document stays as live or dead as it was.
        """
        self.segments = [segment for segment, _ in parts]
        self._settled.clear()
        *self._firsts, self.size = accumulate((segment.size for segment in self.segments), initial=0)
        # Joined as bytes, because NumPy would copy rows one field at a time.
        self.rows = rows = np.concatenate([part.view(np.uint8) for _, part in parts]).view(ROW)
        self.has_windows = bool(rows["valid_from_ms"].any() or (rows["valid_until_ms"] < FOR_EVER).any())
        changes = rows["change"].astype(np.intp)
        if dead is None:
            groups = self.groups[self._numbers[changes] - 1] * (self._numbers[changes] > 0)
        else:
            groups = self._groups_of(rows) * ~np.isin(rows["change"], dead)
        self.groups = groups.astype(np.int32)
        self._numbers = np.zeros(max(len(self._numbers), changes.max(initial=0) + 1), np.int32)
        self._numbers[changes[groups > 0]] = np.flatnonzero(groups) + 1
        count = len(self._group_sizes)
        self._group_sizes = [0, *np.bincount(groups, minlength=count)[1:].tolist()]
        self._group_lengths = [0, *np.bincount(groups, rows["length"], count)[1:].astype(int).tolist()]

    def _groups_of(self, rows: NDArray[Any]) -> NDArray[np.int32]:
        """Each row's group number. Rows are packed into integer keys so that each group is looked up once."""
        projects, inverse = np.unique(rows["project"], return_inverse=True)
        keys, inverse = np.unique(
            inverse << 16 | rows["kind"].astype(int) << 8 | rows["state"], return_inverse=True
        )
        numbers = [self._group_number((int(projects[k >> 16]), k >> 8 & 255, k & 255)) for k in keys.tolist()]
        return np.array(numbers, np.int32)[inverse]

    def population(
        self, name: object, projects: Iterable[int] | None, admits: Callable[[Group], bool]
    ) -> Population:
        """The live documents of these projects whose groups pass `admits`. None stands for every project.

        The choice of groups is cached under `name` until a group is added, so one name must always come with
        the same projects and the same test.
        """
        if name not in self._admitted:
            if len(self._admitted) > 256:
                self._admitted.clear()
            codes = self._groups_by_project.keys() if projects is None else set(projects)
            groups = (group for code in codes for group in self._groups_by_project.get(code, ()))
            numbers = [self._group_numbers[group] for group in groups if admits(group)]
            table = np.zeros(len(self._group_sizes), np.bool_)
            table[numbers] = True
            self._admitted[name] = numbers, table
        numbers, table = self._admitted[name]
        size = sum(map(self._group_sizes.__getitem__, numbers))
        return Population(
            None if size == self.size else table, size, sum(map(self._group_lengths.__getitem__, numbers))
        )

    def by_project(self) -> dict[int, tuple[int, bytes]]:
        """For each project's code, how many memories it has, and the id of one of them."""
        live = np.flatnonzero(self.groups[: self.size])
        codes, firsts, counts = np.unique(self.rows["project"][live], return_index=True, return_counts=True)
        memories = self.rows["memory"][live[firsts]].tolist()
        return dict(zip(codes.tolist(), zip(counts.tolist(), memories, strict=True), strict=True))

    def lists(self, term: str) -> PostingLists:
        """A term's postings in every segment, including those of dead documents."""
        settled = self._settled.get(term) or self._settle(term)
        if (fresh := self.tail.lists.get(term)) is None:
            return settled
        return PostingLists(
            [*settled.pieces, fresh], [*settled.firsts, self._firsts[-1]], settled.size + len(fresh)
        )

    def lists_of_any(self, terms: Iterable[str]) -> PostingLists:
        """The postings of several terms as if they were one, so that a document counts once."""
        found = [lists for term in terms if (lists := self.lists(term)).size]
        if len(found) < 2:
            return found[0] if found else PostingLists([], [], 0)
        by_segment: dict[int, list[Any]] = {}
        for lists in found:
            for piece, first in zip(lists.pieces, lists.firsts, strict=True):
                by_segment.setdefault(first, []).append(piece)
        pieces = []
        for own in by_segment.values():
            # Of a document's postings, the one with the highest count sorts last, and is kept.
            postings = np.sort(np.frombuffer(b"".join(own), np.uint32))
            pieces.append(postings[np.diff(postings >> NUMBER_SHIFT, append=1 << NUMBER_SHIFT) > 0])
        return PostingLists(pieces, list(by_segment), sum(map(len, pieces)))

    def have_any(self, numbers: NDArray[np.intp], terms: Iterable[str]) -> NDArray[np.bool_]:
        """For each of these documents, whether it has any of the terms. `np.isin` is many times slower."""
        has_one = np.zeros(self.size, np.bool_)
        has_one[unpack([self.lists(term) for term in terms])[0]] = True
        return has_one.take(numbers)

    def holders(self, term: str, population: Population, *, up_to: int) -> int:
        """How many documents of a population have a term. `up_to` may be returned for any greater count."""
        lists = self.lists(term)
        if population.admits is None or not lists.size:
            return lists.size
        if lists.size - (self.size - population.documents) >= up_to:
            return up_to
        return int(np.count_nonzero(population.admits.take(self.groups.take(unpack([lists])[0]))))

    def _settle(self, term: str) -> PostingLists:
        """Look up a term's postings in every segment but the open tail, and cache them."""
        hashed, pieces, firsts, size = term_hash(term), [], [], 0
        for segment, first in zip(self.segments[:-1], self._firsts, strict=False):
            if piece := segment.postings(term, hashed):
                pieces.append(piece)
                firsts.append(first)
                size += len(piece)
        if len(self._settled) * len(self.segments) > _REMEMBERED_PIECES:
            self._settled.clear()
        self._settled[term] = lists = PostingLists(pieces, firsts, size)
        return lists


def unpack(lists: Sequence[PostingLists]) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """Join posting lists end to end, and return the postings' document numbers and the postings."""
    pieces = [piece for each in lists for piece in each.pieces]
    postings = np.frombuffer(b"".join(pieces), np.uint32)
    numbers = np.array([first for each in lists for first in each.firsts], np.intp).repeat(
        list(map(len, pieces))
    )
    numbers += postings >> NUMBER_SHIFT
    return numbers, postings


def _grown(old: NDArray[Any], beyond: int) -> NDArray[Any]:
    new = np.zeros(beyond + beyond // 8 + 4_096, old.dtype)
    new[: len(old)].view(np.uint8)[:] = old.view(np.uint8)
    return new
