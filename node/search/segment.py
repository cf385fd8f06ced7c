"""A run of indexed memories as numpy arrays, whether it lives in memory or in Whoosh.

A document is one version of one memory, named by the number of the change that made it. A later change
marks it dead and adds another, so nothing is updated in place.
"""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.memory.confidence import base_score, half_life_days, support_times
from hivenode.crdt.memory.text import folded, project_code
from hivenode.crdt.memory.view import KINDS, WILLED_KINDS, MemoryView
from hivenode.crdt.memory.worth import importance
from hivenode.node.schema.fields import STATES
from hivenode.node.search.analyser import terms

# What filters and ranking need to know about a document without reading its view.
ROW = np.dtype(
    [
        ("change", "<u8"),
        ("created_ms", "<i8"),
        ("supported_ms", "<i8"),
        ("project", "<u8"),
        ("base", "<f4"),
        ("importance", "<f4"),
        ("length", "<u4"),
        ("half_life_days", "u1"),
        ("kind", "u1"),
        ("state", "u1"),
    ]
)
# Decisions have no confidence, and rank as one observation does.
WILLED_BASE = 0.45

Postings = tuple[NDArray[np.int32], NDArray[np.float32]]
"""Document numbers, and how often the term occurs in each."""


class Document(NamedTuple):
    change: int
    length: int
    row: tuple[int | float, ...]
    terms: list[str]


def label_term(family: str, name: str) -> str:
    """For a tag, entity or key. No word begins with a space, so a query cannot reach these."""
    return " " + hashlib.sha256(f"{family} {folded(name)}".encode()).hexdigest()[:16]


def labels_of(view: MemoryView) -> set[str]:
    named = (("tag", view.tags), ("entity", view.entities), ("key", [view.key] if view.key else []))
    return {label_term(family, name) for family, names in named for name in names}


def document(change: int, view: MemoryView) -> Document:
    words = terms(" ".join([view.text, view.why or "", view.key or "", *view.tags, *view.entities]))
    row = (
        change,
        view.created_ms,
        max(support_times(view.belief), default=0),
        project_code(view.project),
        WILLED_BASE if view.kind in WILLED_KINDS else base_score(view.belief),
        importance(view),
        len(words),
        half_life_days(view),
        KINDS.index(view.kind),
        STATES.index(view.state),
    )
    return Document(change, len(words), row, [*words, *labels_of(view)])


class Segment(ABC):
    def __init__(self, columns: dict[str, NDArray[Any]], live: NDArray[np.bool_]) -> None:
        self.columns = columns
        self.live = live
        self.live_count = int(live.sum())
        self.live_length = int(columns["length"][live].sum())

    @abstractmethod
    def postings(self, term: str) -> Postings | None: ...

    @abstractmethod
    def find(self, change: int) -> int | None: ...

    def kill(self, change: int) -> bool:
        number = self.find(change)
        if number is not None and self.live[number]:
            self.live[number] = False
            self.live_count -= 1
            self.live_length -= int(self.columns["length"][number])
        return number is not None


def columns_of(rows: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return {name: rows[name] for name in ROW.names or ()}


class Tail(Segment):
    """The newest documents, searchable at once. A Whoosh commit takes far too long to make one per write."""

    def __init__(self, capacity: int) -> None:
        self._rows = np.zeros(capacity, ROW)
        super().__init__(columns_of(self._rows), np.zeros(capacity, bool))
        self.documents: list[Document] = []
        self._numbers: dict[int, int] = {}
        self._postings: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))

    @property
    def is_full(self) -> bool:
        return len(self.documents) == len(self._rows)

    def add(self, added: Document) -> None:
        number = len(self.documents)
        self._rows[number] = added.row
        self.documents.append(added)
        self._numbers[added.change] = number
        self.live[number] = True
        self.live_count += 1
        self.live_length += added.length
        for term, count in Counter(added.terms).items():
            numbers, counts = self._postings[term]
            numbers.append(number)
            counts.append(count)

    def postings(self, term: str) -> Postings | None:
        if term not in self._postings:
            return None
        numbers, counts = self._postings[term]
        return np.array(numbers, np.int32), np.array(counts, np.float32)

    def find(self, change: int) -> int | None:
        return self._numbers.get(change)
