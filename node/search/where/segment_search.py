"""A Whoosh searcher for one segment, and the queries that need more than its terms."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from numpy.typing import NDArray
from whoosh import matching, query, scoring
from whoosh.searching import Searcher

from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.right_of_way import taking_turns
from hivenode.node.search.codec import FIELD
from hivenode.node.search.segments import NUMBER_SHIFT, Tail
from hivenode.node.text.languages import JOINER


class _Unscored(scoring.WeightingModel):  # type: ignore[misc]
    def scorer(self, *_: object, **__: object) -> None:
        return None


class SegmentSearcher(Searcher):  # type: ignore[misc]
    def __init__(
        self, reader: Any, rows: NDArray[Any], text_of: Callable[[bytes], str], deadline: float
    ) -> None:
        super().__init__(reader, weighting=_Unscored())
        self.rows, self.text_of, self._deadline = rows, text_of, deadline

    def require_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise HivenodeError(
                "too_large",
                f"that `where` took more than {limits.WHERE_SECONDS} s; use fewer or narrower conditions",
            )

    def numbers(self, wanted: Any) -> Iterator[int]:
        """The numbers of the segment's documents that a query matches."""
        for number in taking_turns(self.docs_for_query(wanted)):
            self.require_time()
            yield number


class TailReader:
    """As much of a Whoosh reader as a filter needs, over documents that are not yet on disk.

    It is made on the event loop, and can then be read in a thread while the tail grows.
    """

    def __init__(self, tail: Tail) -> None:
        self._lists, self._terms, self._size = tail.lists, list(tail.lists), tail.size
        self.schema = {FIELD: self}

    def to_bytes(self, text: str | bytes) -> bytes:
        return text if isinstance(text, bytes) else text.encode()

    def __contains__(self, term: tuple[str, bytes]) -> bool:
        return term[1].decode() in self._lists

    def postings(self, _: str, term: bytes, scorer: None = None) -> Any:
        numbers = [posting >> NUMBER_SHIFT for posting in self._lists[term.decode()].tolist()]
        return _matcher(numbers[: bisect_left(numbers, self._size)])

    def expand_prefix(self, _: str, start: str) -> Iterator[bytes]:
        return (term.encode() for term in self._terms if term.startswith(start))

    def doc_count_all(self) -> int:
        return self._size

    doc_count = doc_count_all

    def is_atomic(self) -> bool:
        return True

    def close(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        """A searcher copies many methods from its reader that a filter never calls."""
        return None


def _matcher(numbers: Iterable[int]) -> Any:
    return matching.ListMatcher(listed) if (listed := list(numbers)) else matching.NullMatcher()


class Computed(query.Query):  # type: ignore[misc]
    """The documents whose numbers a function gives, in order."""

    def __init__(self, find: Callable[[SegmentSearcher], Iterable[int]]) -> None:
        self._find = find

    def estimate_size(self, reader: Any) -> int:
        return int(reader.doc_count_all())

    def matcher(self, searcher: SegmentSearcher, context: object = None) -> Any:
        searcher.require_time()
        return _matcher(self._find(searcher))


class Without(query.Not):  # type: ignore[misc]
    """Whoosh's `Not` goes wrong beside a deleted document. This keeps those, for the catalog to drop."""

    def matcher(self, searcher: SegmentSearcher, context: object = None) -> Any:
        unwanted = self.query.matcher(searcher, searcher.boolean_context())
        return matching.InverseMatcher(unwanted, searcher.doc_count_all())


def all_of(parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else query.And(parts)


def any_of(parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else query.Or(parts)


def term(text: str) -> Computed:
    return Computed(lambda searcher: searcher.numbers(query.Term(FIELD, text)))


def with_rows(test: Callable[[NDArray[Any]], Any]) -> Computed:
    return Computed(lambda searcher: test(searcher.rows).nonzero()[0].tolist())


def starting_with(start: str, typed: str) -> Computed:
    def find(searcher: SegmentSearcher) -> list[int]:
        found = map(bytes.decode, searcher.reader().expand_prefix(FIELD, start))
        own = list(
            islice((each for each in found if JOINER not in each or start[0] == " "), limits.WHERE_TERMS + 1)
        )
        if len(own) > limits.WHERE_TERMS:
            raise HivenodeError(
                "too_large", f"more than {limits.WHERE_TERMS:,} words start with {typed!r}; give more letters"
            )
        return sorted({number for each in own for number in searcher.numbers(query.Term(FIELD, each))})

    return Computed(find)
