"""Answers a search: the index proposes, and the stored views have the last word.

Every result is read from the store and checked again, so a stale index can never show a forgotten memory.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from hivenode.crdt import limits
from hivenode.crdt.memory.confidence import decayed
from hivenode.crdt.memory.view import KINDS, MemoryView
from hivenode.crdt.replica import Replica
from hivenode.node.clock import from_iso
from hivenode.node.schema.memories import STATES, Search
from hivenode.node.search.analyser import terms
from hivenode.node.search.ranking import Filter, Ranking, confidence_factor, live_postings
from hivenode.node.search.segment import WILLED_BASE, Segment

LIVE_STATES = ("contested", "ungrounded", "corroborated", "asserted", "active")

_ALL = frozenset(product(KINDS, STATES))
_LIVE = frozenset(product(KINDS, LIVE_STATES))
_SHOWN_UNASKED = _LIVE - {("idea", "ungrounded")}
# The index ranks by confidence before decay. This many more are read, in case decay reorders them.
_SPARE = 20
_SIMILAR = 3
_SIMILAR_OVERLAP = 0.5
_SIMILAR_TERMS = 6


class Found(NamedTuple):
    views: list[MemoryView]
    omitted: int
    # The time to decay to.
    at_ms: int


class _Reader:
    """Reads views as the request wants them: at its time, and only those that pass its filters."""

    def __init__(self, replica: Replica, request: Search, now_ms: int) -> None:
        self.replica = replica
        self.as_of_ms = from_iso(request.as_of) if request.as_of is not None else None
        self.at_ms = now_ms if self.as_of_ms is None else self.as_of_ms
        self.least = request.min_confidence
        everywhere = request.all_projects or not (request.project or request.is_global)
        self.only = Filter(
            projects=None if everywhere else (None if request.is_global else request.project, None),
            shown=_shown(request.kind, request.state),
            tags=(*request.tags, request.tag) if request.tag else tuple(request.tags),
            # Decay lowers only a positive confidence, so the base is an upper bound, less float rounding.
            min_base=None if self.least is None else self.least - 1e-4,
        )

    def index_filter(self) -> Filter:
        if self.as_of_ms is None:
            return self.only
        # The index knows today's states and tags, which say nothing about another day's.
        kinds = {kind for kind, _ in self.only.shown}
        return Filter(
            projects=self.only.projects, shown=frozenset(product(kinds, STATES)), created_by_ms=self.as_of_ms
        )

    def read(self, view: MemoryView | None) -> MemoryView | None:
        if view and self.as_of_ms is not None:
            view = self.replica.memory_as_of(view, self.as_of_ms)
        return view if view and self._passes(view) else None

    def _passes(self, view: MemoryView) -> bool:
        only = self.only
        if (view.kind, view.state) not in only.shown or (only.projects and view.project not in only.projects):
            return False
        if only.tags and not {tag.casefold() for tag in only.tags} <= {tag.casefold() for tag in view.tags}:
            return False
        if self.least is None:
            return True
        # Three decimals are what a person sees, and a fresh 0.45 has decayed a little already.
        confidence = decayed(view, self.at_ms).confidence
        return confidence is not None and (confidence >= self.least or round(confidence, 3) >= self.least)

    def standing(self, view: MemoryView) -> float:
        confidence = decayed(view, self.at_ms).confidence
        # Rounded, so that seconds of decay do not shuffle memories that are otherwise equal.
        return float(confidence_factor(WILLED_BASE if confidence is None else round(confidence, 3)))


def _shown(kind: str | None, state: str | None) -> frozenset[tuple[str, str]]:
    pairs = _ALL if state else _LIVE if kind else _SHOWN_UNASKED
    if kind is None and state is None:
        return pairs
    return frozenset((k, s) for k, s in pairs if kind in (None, k) and state in (None, "all", s))


def search(replica: Replica, segments: Sequence[Segment], request: Search, now_ms: int) -> Found:
    reader = _Reader(replica, request, now_ms)
    limit = request.limit if 0 <= request.limit <= limits.RESULTS else limits.RESULTS
    words = _distinct_terms(request.query) if request.query and request.query.strip() else None
    ranking = Ranking(segments, words, reader.index_filter(), now_ms)

    scored: list[tuple[float, MemoryView]] = []
    unread = len(ranking)
    for match in ranking.best_first(limit + _SPARE):
        unread -= 1
        if view := reader.read(_current(replica, match.change)):
            scored.append((match.relevance * reader.standing(view), view))
            if len(scored) == limit + _SPARE:
                break
    if words is not None:
        scored.sort(key=lambda pair: pair[0], reverse=True)

    ordered = list(_replacements_first(reader, [view for _, view in scored]))
    views = list(_within_budget(ordered[:limit]))
    return Found(views, len(ordered) - len(views) + unread, reader.at_ms)


def _current(replica: Replica, change: int) -> MemoryView | None:
    """The memory as it is now, which may be newer than the version that the index holds."""
    return replica.views.get(next(replica.views.changes_after(change - 1)).memory)


def _distinct_terms(text: str) -> list[str]:
    return list(dict.fromkeys(terms(text, is_query=True)))[: limits.QUERY_TERMS]


def _replacements_first(reader: _Reader, views: list[MemoryView]) -> Iterator[MemoryView]:
    """A correction comes before what it disputes, even if it shares no word with the query."""
    placed: set[bytes] = set()
    for match in views:
        stack = [(match, False)]
        while stack:
            view, is_ready = stack.pop()
            if is_ready:
                yield view
            elif view.id not in placed:
                placed.add(view.id)
                stack.append((view, True))
                newer = (reader.read(reader.replica.views.get(memory)) for memory in view.replaced_by)
                stack += [(replacement, False) for replacement in newer if replacement]


def _within_budget(views: list[MemoryView]) -> Iterator[MemoryView]:
    room = limits.RESULT_CHARS
    for view in views:
        room -= len(view.text) + len(view.why or "")
        if room < 0:
            return
        yield view


def similar(replica: Replica, segments: Sequence[Segment], to: MemoryView, now_ms: int) -> list[MemoryView]:
    """Live memories that its writer could see, and that share at least half of their words with it."""
    words = set(terms(to.text))
    holders = {term: sum(len(p[0]) for _, p in live_postings(segments, term)) for term in sorted(words)[:64]}
    rarest = sorted((term for term in holders if holders[term]), key=lambda term: holders[term])[
        :_SIMILAR_TERMS
    ]
    only = Filter(projects=(to.project, None) if to.project else None, shown=_LIVE)
    overlaps = []
    for match in islice(Ranking(segments, rarest, only, now_ms).best_first(_SPARE // 2), _SPARE // 2):
        view = _current(replica, match.change)
        if view and view.state in LIVE_STATES and view.id not in (to.id, *to.replaces):
            other = set(terms(view.text))
            overlaps.append((len(words & other) / max(len(words | other), 1), view))
    overlaps.sort(key=lambda pair: pair[0], reverse=True)
    return [view for overlap, view in overlaps[:_SIMILAR] if overlap >= _SIMILAR_OVERLAP]
