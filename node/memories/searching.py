"""Answers a search, by ranking candidates in the index and then checking each against the store.

A `SearchRun` goes through three steps:

1. Its constructor scores the index's documents against the query with BM25, blends in similarity of meaning
   if a model is loaded, and orders the candidates. This happens on the event loop, which owns the index.
2. `read_some` reads a slice of the candidates from the store, best first, and keeps those that pass the
   criteria and the query's phrases and exclusions. Of several that say the same, it keeps one. It is called
   until there are enough, or none is left.
3. `views` orders what was kept. A memory whose code has changed moves down, and each correction goes ahead of
   the memory that it replaces. `results` adds the memories that conflict with those, and makes the reply.

Because of step 2, a stale index can never show a forgotten memory.

`run_search` does a small search entirely on the event loop. It does any other in a thread, with a new
snapshot for each slice. `context` and `route` search with a *prompt*: free text that has no operators, and
that brings only the results that are close to its best match.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice, product

from msgspec.structs import replace

from hivenode.crdt.anchors.view import AnchorLookup
from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.memories.confidence import decayed
from hivenode.crdt.memories.lookups import MemoryLookup
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import from_iso
from hivenode.node.memories.criteria import SearchCriteria
from hivenode.node.memories.presenter import DIGITS, MemoryPresenter, excerpt, within_budget
from hivenode.node.memories.wordings import beside_their_opponents, best_wording
from hivenode.node.relations.anchored import anchored_wording
from hivenode.node.relations.corrections import successors
from hivenode.node.relations.links import restatements
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.memories import Memory, Results, ScoreParts, Search, TermScore
from hivenode.node.search.bm25 import Bm25, Scores
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.documents import BASE_WITHOUT_CONFIDENCE, searchable_text
from hivenode.node.search.passages import best_place
from hivenode.node.search.plan import Plan, make_plan
from hivenode.node.search.ranking import Match, best_first, confidence_factor, everything
from hivenode.node.search.semantic.fusion import Fusion, fuse
from hivenode.node.search.semantic.vectors import Vectors
from hivenode.node.text.analyser import flags, has_only_stop_words, terms
from hivenode.node.text.analysis import every_term
from hivenode.node.text.english import STOP_WORDS

# The index knows only today's confidence. An as-of search reads this many more candidates than its limit, in
# case their confidence at that time puts them in another order.
_SPARE = 20
# The relevance of a memory whose code has changed or gone is multiplied by this. So that another can take its
# place, a search that may find one reads a few more candidates than its limit.
_OUT_OF_DATE_FACTOR, _SPARE_FOR_ANCHORS = 0.5, 5
# How many candidates are read in one snapshot. Only phrases and as-of searches reject so many.
_SLICE = 200
# Up to this many results, the trip to a thread would be a large part of the search.
_QUICK_RESULTS = 50
# Choosing a note's excerpt reads all of the note, so more note text than this is presented in a thread.
_QUICK_NOTE_CHARS = 100_000
# A prompt has to be answered at once, so its search gives up after this many slices.
_SLICES_FOR_PROMPT = 15
# If the best match has less than this share of what the query asks about, no match by words counts.
_LEAST_SHARE = 0.17
# Unasked-for text costs an agent attention, so a prompt brings only what is close to its best match.
_SHARE_OF_BEST = 0.45
# The (kind, state) pairs that a prompt can bring.
_INJECTED = frozenset(product(BODY_KINDS.view_kinds, set(LIVE_STATES) - {"ungrounded"}))


class SearchRun:
    """One search.

    The index belongs to the event loop, and is read at once when this is made. The views can then be read
    in any thread, a slice at a time.
    """

    def __init__(
        self,
        reader: ScopedReader,
        catalog: Catalog,
        vectors: Vectors | None,
        request: Search,
        now_ms: int,
        *,
        for_prompt: Callable[[ScopedReader, MemoryView], bool] | None = None,
        without_stale: bool = False,
        utilities: Mapping[bytes, float] = {},
        anchors: AnchorStatuses | None = None,
    ) -> None:
        """Rank the candidates in the index.

        With `for_prompt`, the query is a prompt, and that function says which memories may be results. To
        sort by utility, `utilities` must hold every utility that is not zero.
        """
        self.criteria = SearchCriteria(reader, request, now_ms)
        self._request = request
        self._for_prompt = for_prompt
        self._limit = bounded(request.limit)
        self._plan: Plan | None = None
        self._bm25: Bm25 | None = None
        self._fusion: Fusion | None = None
        # The candidates that have passed so far, by id and in the index's order.
        self._found: dict[bytes, tuple[MemoryView, Match]] = {}
        # The memories that one of those stands for, since they say the same.
        self._merged: set[bytes] = set()
        # Those whose code has changed or gone.
        self._lowered: set[bytes] = set()
        # A search of the past, or for a chosen state, lists each memory by itself.
        self._uses_relations = request.as_of is None and request.valid_at is None and request.state is None
        self._anchors = anchors if request.as_of is None and reader.has_any(AnchorLookup.PATH) else None
        only = self.criteria.index_filter()
        if for_prompt:
            only = replace(only, shown=only.shown & _INJECTED, fresh_at_ms=now_ms if without_stale else None)
        population, sort = only.population(catalog), request.sort
        if request.query and request.query.strip():
            aliases = reader.aliases("entity")
            self._plan = plan = make_plan(
                request.query, catalog, population, aliases, operators=not for_prompt
            )
            self._bm25 = Bm25(catalog, plan, population)
            is_unindexed = plan.phrases and has_only_stop_words(plan.wanted)
            scores = everything(catalog, population) if is_unindexed else self._bm25.shares()
            scores = only.narrow(catalog, _with_operators(catalog, plan, scores))
            if scores.values.max(initial=0) < _LEAST_SHARE:
                scores = Scores(scores.numbers[:0], scores.values[:0])
            if (
                vectors
                and plan.asked
                and not plan.phrases
                and vectors.model.can_read(plan.wanted, is_foreign=plan.is_surely_foreign)
            ):
                self._fusion = fuse(reader, catalog, vectors, only, plan.wanted, scores)
                scores = self._fusion.scores
            if for_prompt:
                keep = scores.values >= _SHARE_OF_BEST * self._best_fit(reader, catalog, scores, now_ms)
                scores = Scores(scores.numbers[keep], scores.values[keep])
        else:
            scores = only.narrow(catalog, everything(catalog, population))
            sort = "recency" if sort == "relevance" else sort
        # How many candidates must pass before reading stops.
        self._enough = self._limit + (0 if request.as_of is None else _SPARE)
        self._enough += _SPARE_FOR_ANCHORS if self._anchors and self._limit else 0
        by_number = {
            number: utility
            for memory, utility in utilities.items()
            if (number := catalog.number_of(reader.last_change_of(memory))) is not None
        }
        self._matches = best_first(catalog.rows, scores, sort, self._enough, now_ms, by_number)
        # How many candidates have not been read from the store yet.
        self._unread = len(scores.numbers)
        # A prompt's results are asked for a second time once their anchors have been checked.
        self._has_read = False

    @property
    def checks_anchors(self) -> bool:
        return self._anchors is not None

    def is_quick(self) -> bool:
        """Whether one slice of its views can be read and presented on the event loop."""
        has_operators = self._plan and (self._plan.phrases or self._plan.excluded)
        return self._limit <= _QUICK_RESULTS and self._request.as_of is None and not has_operators

    def has_only_short_notes(self) -> bool:
        notes = (view for view, _ in self._found.values() if view.kind == "note")
        return sum(len(view.text) for view in notes) <= _QUICK_NOTE_CHARS

    def _best_fit(self, reader: ScopedReader, catalog: Catalog, scores: Scores, now_ms: int) -> float:
        """The relevance of the best match that passes, or 0 if none in the first slice does."""
        for match in islice(best_first(catalog.rows, scores, "relevance", 1, now_ms, {}), _SLICE):
            if (view := reader.get(match.memory)) and self._passes(reader, view):
                return match.relevance
        return 0

    def read_some(self, reader: ScopedReader) -> bool:
        """Read and check one slice of candidates. Returns True once there is no need to read more."""
        if len(self._found) == self._enough:
            return True
        for match in islice(self._matches, _SLICE):
            self._unread -= 1
            view = None if match.memory in self._merged else self.criteria.view_of(reader, match.memory)
            if view and self._passes(reader, view):
                view = self._best_wording(reader, view)
                self._found[view.id] = view, match
                if len(self._found) == self._enough:
                    break
        return len(self._found) == self._enough or not self._unread

    def _best_wording(self, reader: ScopedReader, view: MemoryView) -> MemoryView:
        mates = restatements(reader, view) if self._uses_relations and view.is_live else []
        group = [mate for mate in mates if mate.id not in self._merged and self._passes(reader, mate)]
        if not group:
            return view
        self._merged.update(each.id for each in (view, *group))
        return best_wording([view, *group], self._plan.terms() if self._plan else ())

    def read_all(self, reader: ScopedReader) -> list[MemoryView]:
        """Read a prompt's results in one snapshot, and give up after `_SLICES_FOR_PROMPT` slices."""
        has_paused = self._has_read
        for _ in range(0 if has_paused else _SLICES_FOR_PROMPT):
            if self.read_some(reader):
                break
        self._has_read = True
        return self.views(reader, has_paused=has_paused)

    def relevance(self, view: MemoryView) -> float:
        return self._found[view.id][1].relevance if view.id in self._found else 0.0

    def _passes(self, reader: ScopedReader, view: MemoryView) -> bool:
        if not self.criteria.passes(reader, view) or (
            self._for_prompt and not self._for_prompt(reader, view)
        ):
            return False
        if (plan := self._plan) is None:
            return True
        if plan.phrases or plan.excluded:
            return plan.allows(searchable_text(view)) and (bool(plan.phrases) or self._had_a_term(plan, view))
        return self._had_a_term(plan, view)

    def _had_a_term(self, plan: Plan, view: MemoryView) -> bool:
        """Whether a memory had one of the query's terms at the time that an as-of search asks about.

        The index has today's reason and tags, which the memory may have lacked then. Any other search passes,
        and so does one that also matches by meaning.
        """
        if self._request.as_of is None or self._fusion:
            return True
        text = searchable_text(view)
        return not {*every_term(text), *flags(text)}.isdisjoint(plan.terms())

    def views(self, reader: ScopedReader, *, has_paused: bool) -> list[MemoryView]:
        """The memories that were found, in their final order.

        `has_paused` says that some may come from an earlier snapshot. Those that have been hidden since are
        then dropped.
        """
        views = [view for view, _ in self._found.values() if not has_paused or reader.get(view.id)]
        if self._anchors and (self._request.sort == "relevance" or self._for_prompt):
            views = self._with_out_of_date_lower(reader, views, self._anchors)
        if self._request.sort != "relevance":
            return views
        if self._plan and self._request.as_of is not None:
            views.sort(
                key=lambda view: (self._found[view.id][1].relevance * self._factor(view), view.created_ms),
                reverse=True,
            )
        return (
            list(self._replacements_first(reader, views))
            if any(view.replaced_by for view in views)
            else views
        )

    def _with_out_of_date_lower(
        self, reader: ScopedReader, views: list[MemoryView], anchors: AnchorStatuses
    ) -> list[MemoryView]:
        self._lowered = lowered = {
            view.id
            for view in (views if anchors.has_checkout else ())
            if anchors.is_out_of_date(anchored_wording(view, restatements(reader, view)))
        }
        if not (self._plan and self._request.sort == "relevance"):
            # A list of the newest stays in order of date, and only marks them.
            return sorted(views, key=lambda view: view.id in lowered) if self._for_prompt else views

        def score(view: MemoryView) -> float:
            match = self._found[view.id][1]
            return match.relevance * match.factor * (_OUT_OF_DATE_FACTOR if view.id in lowered else 1)

        return sorted(views, key=score, reverse=True) if lowered else views

    def _factor(self, view: MemoryView) -> float:
        """The number by which a memory's confidence multiplies its relevance."""
        confidence = decayed(view, self.criteria.at_ms).confidence
        return float(confidence_factor(BASE_WITHOUT_CONFIDENCE if confidence is None else confidence))

    def _replacements_first(self, reader: ScopedReader, views: list[MemoryView]) -> Iterator[MemoryView]:
        """Yield the views, each after its corrections, even if those share no word with the query."""
        placed: set[bytes] = set()
        for view in views:
            newer = successors(
                view, lambda memory: None if memory in placed else self.criteria.view_of(reader, memory)
            )
            for each in (*reversed(newer), view):
                if each.id not in placed:
                    placed.add(each.id)
                    if each is view or self._may_come_along(reader, each):
                        yield each

    def _may_come_along(self, reader: ScopedReader, view: MemoryView) -> bool:
        """Whether a memory that the query did not find may be listed beside one that it did."""
        plan = self._plan
        is_excluded = plan and plan.excluded and not plan._replace(phrases=[]).allows(searchable_text(view))
        return self.criteria.passes(reader, view) and not is_excluded

    def _may_oppose(self, reader: ScopedReader, view: MemoryView) -> bool:
        """A conflict is only suspected, so unlike a correction it does not get round a phrase."""
        plan = self._plan
        has_phrases = not (plan and plan.phrases) or plan.allows(searchable_text(view))
        return has_phrases and self._may_come_along(reader, view)

    def results(self, reader: ScopedReader, views: list[MemoryView]) -> Results:
        criteria = self.criteria
        presenter = MemoryPresenter(
            reader,
            criteria.at_ms,
            criteria.valid_at_ms,
            anchors=self._anchors,
            projects=reader.projects(self._request),
            is_of_the_past=self._request.as_of is not None,
        )
        if self._uses_relations and self._request.sort == "relevance":
            admits = partial(self._may_oppose, reader)
            views = list(beside_their_opponents(reader, views, self._limit, criteria.at_ms, admits))
        listed = list(within_budget(views[: self._limit]))
        memories = [self.present(presenter, view) for view in listed]
        for view, memory in zip(listed, memories, strict=True) if self._request.explain else ():
            memory.score = self._parts(view)
        if self._request.sort == "confidence":
            memories.sort(key=lambda memory: 1 if memory.confidence is None else -memory.confidence)
        return Results(memories, self.omitted(len(views) - len(memories)))

    def present(self, presenter: MemoryPresenter, view: MemoryView) -> Memory:
        """Present one result. A note's excerpt starts at the line that has most of the query."""
        memory = presenter.memory(view)
        if view.kind == "note" and self._plan:
            memory.text = excerpt(view.text, best_place(view.text, self._plan.terms()))
        return memory

    def omitted(self, unlisted: int) -> int:
        """An upper bound on the matches that are left out, since an unread candidate might not pass."""
        return unlisted + self._unread

    def _parts(self, view: MemoryView) -> ScoreParts:
        match = self._found[view.id][1] if view.id in self._found else None
        parts = self._bm25.parts(match.number) if self._bm25 and match else []
        relevance, factor = match.relevance if match else 0.0, self._factor(view)
        anchor_factor = _OUT_OF_DATE_FACTOR if view.id in self._lowered else 1.0
        return ScoreParts(
            total=round(relevance * factor * anchor_factor, DIGITS),
            anchor_factor=anchor_factor,
            relevance=round(relevance, DIGITS),
            confidence_factor=round(factor, DIGITS),
            lexical=round(sum(gain for _, gain in parts), DIGITS),
            terms=[TermScore(clause.term, round(gain, DIGITS), clause.meant) for clause, gain in parts],
            similarity=self._fusion.similarities.get(match.number) if self._fusion and match else None,
            lifted=bool(view.replaces) and any(view.id in old.replaced_by for old, _ in self._found.values()),
        )


def _with_operators(catalog: Catalog, plan: Plan, scores: Scores) -> Scores:
    """Drop the candidates that lack a word of a phrase or have an excluded word, to save reading them."""
    needed = {term for phrase in plan.phrases for term in terms(phrase.lower(), is_query=True)} - STOP_WORDS
    barred = {own[0] for unwanted in plan.excluded if len(own := terms(unwanted)) == 1}
    for term in barred | {term for term in needed if term.isalpha()}:
        keep = catalog.have_any(scores.numbers, [term]) != (term in barred)
        scores = Scores(scores.numbers[keep], scores.values[keep])
    return scores


def _utilities(reader: ScopedReader, at_ms: int) -> dict[bytes, float]:
    informing = {bytes.fromhex(name) for name, _, _ in reader.listings(MemoryLookup.INFORMED_BY)}
    presenter = MemoryPresenter(reader, at_ms)
    return {memory: presenter.utility(memory) for memory in informing}


async def run_search(
    hive: ScopedHive,
    catalog: Catalog,
    vectors: Vectors | None,
    request: Search,
    now_ms: int,
    anchors: AnchorStatuses | None = None,
) -> Results:
    utilities: dict[bytes, float] = {}
    if request.sort == "utility":
        at_ms = now_ms if request.as_of is None else from_iso(request.as_of)
        utilities = await hive.read_in_thread(lambda reader: _utilities(reader, at_ms))
    with hive.reading() as reader:
        searching = SearchRun(reader, catalog, vectors, request, now_ms, utilities=utilities, anchors=anchors)
        is_quick = searching.is_quick() and searching.read_some(reader) and searching.has_only_short_notes()
        if is_quick and not searching.checks_anchors:
            return searching.results(reader, searching.views(reader, has_paused=False))

    def read_on(reader: ScopedReader) -> Results | None:
        is_done = searching.read_some(reader)
        return searching.results(reader, searching.views(reader, has_paused=True)) if is_done else None

    async def answer() -> Results:
        if is_quick:
            with hive.reading() as reader:
                return searching.results(reader, searching.views(reader, has_paused=True))
        while (results := await hive.read_in_thread(read_on)) is None:
            pass
        return results

    return await (anchors.applied_to(answer) if anchors else answer())
