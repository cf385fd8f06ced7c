"""BM25 over the segments, with filters applied as masks so that they cannot change which match is best."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.memory.confidence import DAY_MS
from hivenode.crdt.memory.text import project_code
from hivenode.crdt.memory.view import KINDS, WILLED_KINDS
from hivenode.node.access.lens import Projects
from hivenode.node.schema.fields import STATES, Sort
from hivenode.node.search.segment import Postings, Segment

# Memories are short, so repetition and length matter less than in BM25's usual tuning.
_K1 = 0.9
_B = 0.4
_CONFIDENCE_SHARE = 0.2
_WILLED = [KINDS.index(kind) for kind in WILLED_KINDS]


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    projects: Projects = None
    # The (kind, state) pairs to show.
    shown: frozenset[tuple[str, str]]
    # A document has one label from each of these sets.
    labels: tuple[frozenset[str], ...] = ()
    min_base: float | None = None
    created_by_ms: int | None = None


class Match(NamedTuple):
    change: int
    relevance: float


def confidence_factor(confidence: Any) -> Any:
    """Relevance decides the order, and confidence only settles close calls."""
    return 1 + _CONFIDENCE_SHARE * confidence


class Ranking:
    """The documents that pass a filter and hold any of the terms, best first. With no terms, newest first."""

    def __init__(
        self,
        segments: Sequence[Segment],
        terms: Sequence[str] | None,
        only: Filter,
        now_ms: int,
        sort: Sort = "relevance",
        utilities: Mapping[int, float] | None = None,
    ) -> None:
        """`utilities` holds, by change number, every utility that is not zero."""
        scored = (
            _bm25(segments, terms) if terms is not None else [s.live.astype(np.float32) for s in segments]
        )
        shown = np.zeros((len(KINDS), len(STATES)), bool)
        for kind, state in only.shown:
            shown[KINDS.index(kind), STATES.index(state)] = True
        passing = [
            _passing(segment, np.flatnonzero(scores > 0), only, shown)
            for segment, scores in zip(segments, scored, strict=True)
        ]

        def column(name: str) -> NDArray[Any]:
            return np.concatenate([s.columns[name][n] for s, n in zip(segments, passing, strict=True)])

        self._changes, created_ms = column("change"), column("created_ms")
        self._relevance = np.concatenate([s[n] for s, n in zip(scored, passing, strict=True)])
        # A clock that runs far ahead must not put its memories first.
        self._recency = np.where(created_ms > now_ms + DAY_MS, 0, created_ms)
        self._order: NDArray[Any]
        if sort == "confidence":
            base, age_days = column("base"), np.maximum(now_ms - column("supported_ms"), 0) / DAY_MS
            decayed = np.where(base > 0, base * 0.5 ** (age_days / column("half_life_days")), base)
            self._order = np.where(np.isin(column("kind"), _WILLED), -np.inf, decayed)
        elif sort == "importance":
            self._order = column("importance")
        elif sort == "utility":
            self._order = np.zeros(len(self))
            if utilities:
                useful = np.flatnonzero(np.isin(self._changes, list(utilities)))
                self._order[useful] = [utilities[change] for change in self._changes[useful].tolist()]
        elif sort == "recency" or terms is None:
            self._order = self._recency
        else:
            self._order = self._relevance * confidence_factor(column("base"))

    def __len__(self) -> int:
        return len(self._changes)

    def best_first(self, expected: int) -> Iterator[Match]:
        """Sorts only as far as the caller reads."""
        done = 0
        while done < len(self):
            wanted = min(max(expected, 4 * done, 1), len(self))
            floor = np.partition(self._order, -wanted)[-wanted]
            top = np.flatnonzero(self._order >= floor)
            keys = (self._changes[top], self._recency[top], self._relevance[top], self._order[top])
            top = top[np.lexsort(keys)[::-1]][done:wanted]
            yield from map(Match, self._changes[top].tolist(), self._relevance[top].tolist())
            done = wanted


def live_postings(segments: Sequence[Segment], term: str) -> list[tuple[int, Postings]]:
    """Dead documents are left out, so that scores do not depend on when Whoosh merges."""
    found = []
    for at, segment in enumerate(segments):
        if (postings := segment.postings(term)) is not None:
            alive = segment.live[postings[0]]
            found.append((at, postings if alive.all() else (postings[0][alive], postings[1][alive])))
    return found


def _bm25(segments: Sequence[Segment], terms: Sequence[str]) -> list[NDArray[np.float32]]:
    count = sum(segment.live_count for segment in segments)
    mean_length = max(sum(segment.live_length for segment in segments), 1) / max(count, 1)
    scores = [np.zeros(len(segment.live), np.float32) for segment in segments]
    for term in terms:
        found = live_postings(segments, term)
        holders = sum(len(numbers) for _, (numbers, _) in found)
        rarity = math.log(1 + (count - holders + 0.5) / (holders + 0.5))
        for at, (numbers, counts) in found:
            lengths = segments[at].columns["length"][numbers].astype(np.float32)
            damping = _K1 * (1 - _B) + (_K1 * _B / mean_length) * lengths
            scores[at][numbers] += (rarity * (_K1 + 1)) * counts / (counts + damping)
    return scores


def _passing(
    segment: Segment, numbers: NDArray[np.intp], only: Filter, shown: NDArray[np.bool_]
) -> NDArray[np.intp]:
    columns = segment.columns
    keep = shown[columns["kind"][numbers], columns["state"][numbers]]
    if only.projects is not None:
        projects = columns["project"][numbers]
        keep &= np.logical_or.reduce([projects == np.uint64(project_code(name)) for name in only.projects])
    if only.min_base is not None:
        keep &= columns["base"][numbers] >= only.min_base
    if only.created_by_ms is not None:
        keep &= columns["created_ms"][numbers] <= only.created_by_ms
    for labels in only.labels:
        holders = [postings[0] for label in labels if (postings := segment.postings(label))]
        keep &= np.isin(numbers, np.concatenate(holders) if holders else [])
    return numbers[keep]  # type: ignore[no-any-return]


def count_by_project(segments: Sequence[Segment]) -> dict[int, tuple[int, int]]:
    """For each project's code, how many memories it has and the change number of one of them."""
    codes, changes = (
        np.concatenate([s.columns[name][s.live] for s in segments]) for name in ("project", "change")
    )
    distinct, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    return dict(
        zip(distinct.tolist(), zip(counts.tolist(), changes[firsts].tolist(), strict=True), strict=True)
    )
