"""The catalog: every indexed document in memory, arranged so that a query is a few passes over arrays.

Theory of operation
-------------------

A search by words reads only the catalog, and Whoosh takes no part in it. The catalog says which documents
have a term and which of them a caller may see. `bm25.py` scores those documents, and `ranking.py` orders
them. `index_files.py` fills the catalog from Whoosh's segments, and `indexer.py` from the newest changes.

A *document* is one version of one memory (`documents.py`). Documents are numbered straight across the
segments, and the last segment is always the open tail, to which new ones are added. For example:

    segment          stored     stored    tail
    `_firsts`        0          3         5
    document         0  1  2    3  4      5
    its change       7  9  12   15 16     21
    `groups`         1  0  2    1  1      2

A *posting* says that a document has a term, and gives the document's number within its segment
(`segments.py`). Here a posting for number 1 in the second segment means document 3 + 1 = 4, which is the
number that `lists` gives (`postings.py`). It indexes `rows`, which has the dates and confidence that filters
and ranking need, and `groups`.

A *group* is a combination of project, kind and state. Nearly every filter asks only about those three, so it
is decided once for each group and not for each document. The documents of the groups that pass are a
*population*. The catalog keeps each group's size and total length, from which BM25 gets its statistics for
just that population.

Postings are never changed. When a memory changes, its old document moves to group 0, which no population
admits, as document 1 has above. Such a *dead* document keeps its number until a Whoosh commit drops it.

A commit keeps the documents' order, but those after a dropped one move up (`replace_stored`). A document's
number is therefore good only until the next `await`, while the number of its change names it for good. The
catalog has no lock, and belongs to the event loop.
"""

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from hivenode.node.search.documents import FOR_EVER, IndexedDocument, fresh_until_ms
from hivenode.node.search.postings import Postings, SettledPostings
from hivenode.node.search.segments import NUMBER_SHIFT, ROW, SPELLING, StoredSegment, Tail
from hivenode.node.search.vocabulary import Vocabulary

Group = tuple[int, int, int]
"""(project code, kind, state): what nearly every filter is about."""

# The number of the group that dead documents are in.
_DEAD = 0
# A population is made afresh once it holds the counts of this many terms.
_COUNTED_TERMS = 500
_NO_TIMES = np.zeros(0, np.int64)


class Population(NamedTuple):
    """The live documents of some groups."""

    # For each group number, whether the group is included. None if every document is, and none is dead.
    admits: NDArray[np.bool_] | None
    # How many documents it has, and the sum of their lengths in words.
    documents: int
    length: int
    # What `Catalog.holders` has counted in it, by term.
    counted: dict[str, int]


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
        # What `fresh_until_ms` has worked out so far.
        self._fresh_until_ms = _NO_TIMES
        # By change number, its live document's number plus one, or 0 if it has no live document.
        self._numbers: NDArray[np.int32] = np.zeros(0, np.int32)
        # For each segment, the number of its first document.
        self._firsts = [0]
        # The postings of every segment but the open tail.
        self._settled = SettledPostings()
        # Each group's number. They are given out from 1, as groups are first seen.
        self._group_numbers: dict[Group, int] = {}
        # By project code, its groups, so that a search in one project need not look at the others.
        self._groups_by_project: dict[int, list[Group]] = {}
        # By group number, how many live documents it has, and the sum of their lengths in words.
        self._group_sizes, self._group_lengths = [0], [0]
        # A cache for `population`: by a filter's name, the groups that it admits, as a list and as a mask.
        self._admitted: dict[object, tuple[list[int], NDArray[np.bool_]]] = {}
        # By the same names, the populations themselves, until a document comes or goes.
        self._populations: dict[object, Population] = {}

    @property
    def tail(self) -> Tail:
        return self.segments[-1]  # type: ignore[return-value]

    @property
    def live_count(self) -> int:
        return sum(self._group_sizes)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(word for segment in self.segments for word in segment.spellings())

    def fresh_until_ms(self) -> NDArray[np.int64]:
        """By document number, the time after which it is stale. Each hook asks this of every document."""
        if len(new := self.rows[len(self._fresh_until_ms) : self.size]):
            self._fresh_until_ms = np.concatenate([self._fresh_until_ms, fresh_until_ms(new)])
        return self._fresh_until_ms

    def start_tail(self) -> None:
        self._arrange([*self.segments, Tail()])

    def _arrange(self, segments: list[StoredSegment | Tail]) -> None:
        self.segments = segments
        *self._firsts, self.size = accumulate((segment.size for segment in segments), initial=0)
        self._settled.cover(segments[:-1])
        self._populations.clear()

    def add(self, document: IndexedDocument) -> None:
        number, group = self.size, self._group_number(document.group)
        if number == len(self.rows):
            self.rows, self.groups = _with_room([self.rows], number), _with_room([self.groups], number)
        if document.change >= len(self._numbers):
            self._numbers = _with_room([self._numbers], document.change)
        self.rows[number], self.groups[number], self._numbers[document.change] = (
            document.row,
            group,
            number + 1,
        )
        self._group_sizes[group] += 1
        self._group_lengths[group] += len(document.words)
        self.size += 1
        self._populations.clear()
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

    def numbers_of(self, changes: NDArray[np.uint32]) -> NDArray[np.intp]:
        """The same for many changes, with -1 for None."""
        numbers, is_known = np.full(len(changes), -1, np.intp), changes < len(self._numbers)
        numbers[is_known] += self._numbers[changes[is_known]]
        return numbers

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
            self._populations.clear()

    def rows_of(self, segment: StoredSegment | Tail) -> NDArray[Any]:
        first = self._firsts[self.segments.index(segment)]
        return self.rows[first : first + segment.size]

    def dead_numbers(self, up_to: StoredSegment | Tail) -> NDArray[np.intp]:
        """The dead documents in every segment up to and including this one."""
        end = self._firsts[self.segments.index(up_to)] + up_to.size
        return np.flatnonzero(self.groups[:end] == _DEAD)

    def rearrange(
        self, parts: Sequence[tuple[StoredSegment | Tail, NDArray[Any]]], dead: NDArray[np.uint64]
    ) -> None:
        """Load some segments, each with its rows. `dead` lists the changes whose documents are dead."""
        self._settled, self._fresh_until_ms = SettledPostings(), _NO_TIMES
        self._arrange([segment for segment, _ in parts])
        self.rows = _with_room([part for _, part in parts], self.size)
        rows = self.rows[: self.size]
        self.has_windows = bool(rows["valid_from_ms"].any() or (rows["valid_until_ms"] < FOR_EVER).any())
        changes = rows["change"].astype(np.intp)
        groups = self._groups_of(rows) * ~np.isin(rows["change"], dead)
        self.groups = _with_room([groups], self.size)
        self._numbers = np.zeros(changes.max(initial=0) + 1, np.int32)
        self._numbers[changes[groups > 0]] = np.flatnonzero(groups) + 1
        count = len(self._group_sizes)
        self._group_sizes = [0, *np.bincount(groups, minlength=count)[1:].tolist()]
        self._group_lengths = [0, *np.bincount(groups, rows["length"], count)[1:].astype(int).tolist()]

    def replace_stored(self, tail: Tail, stored: Sequence[StoredSegment], dropped: NDArray[np.intp]) -> None:
        """Take a commit's segments in place of all those up to and including the tail that it stored.

        They have the same documents in the same order, but for the dead ones whose numbers are in `dropped`.
        """
        size = self.size
        if len(dropped):
            self._settled, self._fresh_until_ms = SettledPostings(), _NO_TIMES
        self._arrange([*stored, *self.segments[self.segments.index(tail) + 1 :]])
        if not len(dropped):
            return
        first = int(dropped[0])
        moved = np.delete(np.arange(first, size), dropped - first)
        # A search that is under way still reads the old rows, so these are copies.
        self.rows, self.groups = (
            _with_room([old[:first], old.take(moved)], self.size) for old in (self.rows, self.groups)
        )
        live = first + np.flatnonzero(self.groups[first : self.size])
        self._numbers[self.rows["change"][live]] = live + 1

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
        if (known := self._populations.get(name)) and len(known.counted) < _COUNTED_TERMS:
            return known
        if name not in self._admitted:
            if len(self._admitted) > 256:
                self._admitted.clear()
                self._populations.clear()
            codes = self._groups_by_project.keys() if projects is None else set(projects)
            groups = (group for code in codes for group in self._groups_by_project.get(code, ()))
            numbers = [self._group_numbers[group] for group in groups if admits(group)]
            table = np.zeros(len(self._group_sizes), np.bool_)
            table[numbers] = True
            self._admitted[name] = numbers, table
        numbers, table = self._admitted[name]
        size = sum(map(self._group_sizes.__getitem__, numbers))
        length = sum(map(self._group_lengths.__getitem__, numbers))
        self._populations[name] = known = Population(None if size == self.size else table, size, length, {})
        return known

    def by_project(self) -> dict[int, tuple[int, bytes]]:
        """For each project's code, how many memories it has, and the id of one of them."""
        live = np.flatnonzero(self.groups[: self.size])
        codes, firsts, counts = np.unique(self.rows["project"][live], return_index=True, return_counts=True)
        memories = self.rows["memory"][live[firsts]].tolist()
        return dict(zip(codes.tolist(), zip(counts.tolist(), memories, strict=True), strict=True))

    def memories_of(self, project: int) -> list[bytes]:
        """The ids of the memories of the project that has this code."""
        rows = self.rows[: self.size]
        return list(rows["memory"][(rows["project"] == project) & (self.groups[: self.size] > 0)].tolist())

    def count(self, term: str) -> int:
        """How many postings a term has, including those of dead documents."""
        return self._settled.count(term) + len(self.tail.lists.get(term, ()))

    def lists(self, term: str, *forms: str) -> Postings:
        """A term's postings in every segment, in order and including those of dead documents.

        Its `forms` in other languages count as the term itself.
        """
        settled, lists = self._settled.postings(term), self.tail.lists
        fresh: Sequence[int] = lists.get(term, ())
        if forms:
            if len(more := self._settled.only_in_forms(term, settled, forms)):
                settled = np.concatenate([settled, more])
                # A stable sort only has to merge the two runs.
                settled.sort(kind="stable")
            if not lists.keys().isdisjoint(forms):
                every = chain(*filter(None, map(lists.get, forms)), fresh)
                fresh = array("I", sorted({posting >> NUMBER_SHIFT: posting for posting in every}.values()))
        return np.concatenate([settled, self._in_the_tail(fresh)]) if fresh else settled

    def _in_the_tail(self, postings: Any) -> Postings:
        return np.add(np.frombuffer(postings, np.uint32), self._firsts[-1] << NUMBER_SHIFT, dtype=np.int64)

    def newest_postings(
        self, counted: Sequence[tuple[int, str]], most: int
    ) -> tuple[Postings, list[int], list[int]]:
        """The last `most` postings of each of some terms, which are given with their `count`.

        They come in runs. Beside them is each run's size, and the place of its term among those given.
        """
        runs, fresh, owners, fresh_owners = [], [], [], []
        for at, (count, term) in enumerate(counted):
            if own := self.tail.lists.get(term, b"")[-most:]:
                fresh.append(own)
                fresh_owners.append(at)
            if len(own) < min(count, most):
                is_short = count <= most
                runs.append(
                    self._settled.postings(term) if is_short else self._settled.newest(term, most - len(own))
                )
                owners.append(at)
        postings = np.concatenate([*runs, self._in_the_tail(b"".join(fresh))])
        return postings, list(map(len, runs + fresh)), owners + fresh_owners

    def has_any(self, terms: Iterable[str]) -> NDArray[np.bool_]:
        """By document number, whether it has any of the terms."""
        has_one = np.zeros(self.size, np.bool_)
        for term in terms:
            has_one[self.lists(term) >> NUMBER_SHIFT] = True
        return has_one

    def have_any(self, numbers: NDArray[np.intp], terms: Iterable[str]) -> NDArray[np.bool_]:
        """For each of these documents, whether it has any of the terms. `np.isin` is many times slower."""
        return self.has_any(terms).take(numbers)

    def holders(self, term: str, population: Population, *, up_to: int) -> int:
        """How many documents of a population have a term. `up_to` may be returned for any greater count."""
        if (count := population.counted.get(term)) is None:
            count = self.count(term)
            if population.admits is not None and count:
                if count - (self.size - population.documents) >= up_to:
                    return up_to
                groups = self.groups.take(self.lists(term) >> NUMBER_SHIFT)
                count = int(np.count_nonzero(population.admits.take(groups)))
            population.counted[term] = count
        return count


def _with_room(parts: Sequence[NDArray[Any]], size: int) -> NDArray[Any]:
    """The parts end to end, in an array that is somewhat longer than `size`. Unused room takes no memory."""
    new = np.zeros(size + size // 8 + 4_096, parts[0].dtype)
    # Joined as bytes, because NumPy would copy rows one field at a time.
    np.concatenate(
        [part.view(np.uint8) for part in parts], out=new.view(np.uint8)[: sum(part.nbytes for part in parts)]
    )
    return new
