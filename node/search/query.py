"""Answers a search: the index proposes, and the stored views have the last word.

Every result is read from the store and checked again, so a stale index can never show a forgotten memory.
"""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import islice, product

from hivenode.crdt import limits
from hivenode.crdt.memory.confidence import decayed
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.text import folded
from hivenode.crdt.memory.view import KINDS, LIVE_STATES, MemoryView
from hivenode.node.access.lens import Lens, is_among
from hivenode.node.access.tokens import Scope
from hivenode.node.clock import from_iso
from hivenode.node.presenting.links import successors
from hivenode.node.presenting.memories import Presenter, within_budget
from hivenode.node.schema.fields import STATES, bounded
from hivenode.node.schema.memories import Results, Search
from hivenode.node.search.analyser import terms
from hivenode.node.search.ranking import Filter, Ranking, confidence_factor
from hivenode.node.search.segment import WILLED_BASE, Segment, label_term, labels_of
from hivenode.node.store.commits import Store

LIVE = frozenset(product(KINDS, LIVE_STATES))

_ALL = frozenset(product(KINDS, STATES))
_SHOWN_UNASKED = LIVE - {("idea", "ungrounded")}
# The index ranks by confidence before decay. This many more are read, in case decay reorders them.
_SPARE = 20
# Other requests get a turn after this many candidates. Only a filtered as-of read rejects so many.
_SLICE = 200


class _Wanted:
    """Which views a request wants, and at what time."""

    def __init__(self, lens: Lens, request: Search, now_ms: int) -> None:
        self.as_of_ms = from_iso(request.as_of) if request.as_of is not None else None
        self.at_ms = now_ms if self.as_of_ms is None else self.as_of_ms
        self.least = request.min_confidence
        labels = [{label_term("tag", tag)} for tag in (*request.tags, request.tag) if tag]
        labels += [{label_term("key", request.key)}] if request.key else []
        if request.entities:
            aliases = lens.replica.views.aliases("entity")
            labels += [{label_term("entity", a) for a in aliases.group(folded(e))} for e in request.entities]
        self.only = Filter(
            projects=lens.projects(request),
            shown=_shown(request.kind, request.state),
            labels=tuple(map(frozenset, labels)),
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

    def then(self, lens: Lens, memory: bytes) -> MemoryView | None:
        view = lens.get(memory)
        return lens.replica.memory_as_of(view, self.as_of_ms) if view and self.as_of_ms is not None else view

    def passes(self, view: MemoryView) -> bool:
        only = self.only
        if (view.kind, view.state) not in only.shown or not is_among(view.project, only.projects):
            return False
        if only.labels and any(labels_of(view).isdisjoint(labels) for labels in only.labels):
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
    pairs = _ALL if state else LIVE if kind else _SHOWN_UNASKED
    if kind is None and state is None:
        return pairs
    return frozenset((k, s) for k, s in pairs if kind in (None, k) and state in (None, "all", s))


async def search(
    store: Store, segments: Sequence[Segment], request: Search, scope: Scope, now_ms: int
) -> Results:
    limit = bounded(request.limit)
    words = _distinct_terms(request.query) if request.query and request.query.strip() else None
    with store.read() as replica:
        lens = Lens(replica, scope)
        wanted = _Wanted(lens, request, now_ms)
        utilities = _utilities(lens, wanted.at_ms) if request.sort == "utility" else None
    ranking = Ranking(segments, words, wanted.index_filter(), now_ms, request.sort, utilities)
    matches, unread = ranking.best_first(limit + _SPARE), len(ranking)
    scored: list[tuple[float, MemoryView]] = []
    while True:
        with store.read() as replica:
            lens = Lens(replica, scope)
            for match in islice(matches, _SLICE):
                unread -= 1
                change = replica.views.change(match.change)
                if change and (view := wanted.then(lens, change.memory)) and wanted.passes(view):
                    scored.append((match.relevance * wanted.standing(view), view))
                    if len(scored) == limit + _SPARE:
                        break
            if len(scored) == limit + _SPARE or not unread:
                return _results(lens, wanted, request, scored, unread, len(ranking) - unread > _SLICE)
        await asyncio.sleep(0)


def _results(
    lens: Lens,
    wanted: _Wanted,
    request: Search,
    scored: list[tuple[float, MemoryView]],
    unread: int,
    has_paused: bool,
) -> Results:
    if request.sort == "relevance" and request.query and request.query.strip():
        scored.sort(key=lambda pair: pair[0], reverse=True)
    views = [view for _, view in scored if not has_paused or lens.get(view.id)]
    if request.sort == "relevance":
        views = list(_replacements_first(lens, wanted, views))
    presenter = Presenter(lens, wanted.at_ms)
    memories = [presenter.memory(view) for view in within_budget(views[: bounded(request.limit)])]
    if request.sort == "confidence":
        memories.sort(key=lambda memory: 1 if memory.confidence is None else -memory.confidence)
    return Results(memories, len(views) - len(memories) + unread)


def _distinct_terms(text: str) -> list[str]:
    return list(dict.fromkeys(terms(text, is_query=True)))[: limits.QUERY_TERMS]


def _utilities(lens: Lens, at_ms: int) -> dict[int, float]:
    views, presenter = lens.replica.views, Presenter(lens, at_ms)
    informing = {bytes.fromhex(name) for name, _, _ in views.names(Mark.INFORMED_BY)}
    return {views.last_change_of(memory): presenter.utility(memory) for memory in informing}


def _replacements_first(lens: Lens, wanted: _Wanted, views: list[MemoryView]) -> Iterator[MemoryView]:
    """A correction comes before what it disputes, even if it shares no word with the query."""
    placed: set[bytes] = set()
    for view in views:
        newer = successors(view, lambda memory: None if memory in placed else wanted.then(lens, memory))
        for each in (*reversed(newer), view):
            if each.id not in placed:
                placed.add(each.id)
                if each is view or wanted.passes(each):
                    yield each
