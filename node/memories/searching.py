"""Answers a search, by ranking candidates in the index and then checking each against the store.

A `SearchRun` goes through three steps:

1. Its constructor scores the index's documents (`scoring.py`), and orders the candidates. This happens on
   the event loop, which owns the index.
2. `read_some` reads a slice of the candidates from the store, best first, and keeps those that pass the
   criteria and the query's phrases and exclusions. Of several that say the same, it keeps one. It is called
   until there are enough, or none is left.
3. `views` orders what was kept. A memory whose code has changed moves down, and each correction goes ahead of
   the memory that it replaces. `listed` adds those that conflict with these, and `results` makes the reply.

Because of step 2, a stale index can never show a forgotten memory.

`finding.py` drives these steps for `search`. `context` and `route` search with a *prompt*: free text that has
no operators, and that brings only the results that are close to its best match.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, islice, product, takewhile
from typing import TYPE_CHECKING

from msgspec.structs import replace

from hivenode.crdt.anchors.view import AnchorLookup
from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.memories.confidence import decayed
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.crdt.wiki.names import wiki_name_of
from hivenode.node.access.reader import ScopedReader
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.memories.criteria import SearchCriteria
from hivenode.node.memories.page_text import text_to_show
from hivenode.node.memories.presenter import DIGITS, MemoryPresenter, excerpt, within_budget
from hivenode.node.memories.questions import Question
from hivenode.node.memories.scoring import Scoring
from hivenode.node.memories.wordings import beside_their_opponents, best_wording
from hivenode.node.relations.anchored import anchored_wording
from hivenode.node.relations.corrections import predecessors, successors
from hivenode.node.relations.links import direct_links, restatements
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.memories import Memory, Results, ScoreParts, Search, TermScore
from hivenode.node.search.bm25 import Scores
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.documents import BASE_WITHOUT_CONFIDENCE, searchable_text
from hivenode.node.search.passages import best_place, matching_passage
from hivenode.node.search.plan import Plan
from hivenode.node.search.ranking import Match, best_first, best_of_leaders, confidence_factor
from hivenode.node.search.semantic.fusion import OFFSET
from hivenode.node.search.semantic.vectors import Vectors
from hivenode.node.text.analyser import flags
from hivenode.node.text.analysis import every_term

if TYPE_CHECKING:
    from hivenode.node.search.where.matching import Matched

# The index knows only today's confidence. An as-of search reads this many more candidates than its limit, in
# case their confidence at that time puts them in another order.
_SPARE = 20
# The relevance of a memory whose code has changed or gone is multiplied by this.
_OUT_OF_DATE_FACTOR = 0.5
# The index knows neither that factor nor the one for use, so a search that may apply them reads this many
# more candidates than its limit.
_SPARE_FOR_FACTORS = 5
# This many more are ranked at first, in case some are rejected or turn out to say the same.
_SPARE_FOR_REJECTS = 4
# How many candidates are read in one snapshot. Only phrases and as-of searches reject so many.
_SLICE = 200
# Up to this many results, the trip to a thread would be a large part of the search.
_QUICK_RESULTS = 50
# Choosing a note's excerpt reads all of the note, so more note text than this is presented in a thread.
_QUICK_NOTE_CHARS = 100_000
# A prompt has to be answered at once, so its search gives up after this many slices.
_SLICES_FOR_PROMPT = 15
# The relevance of a memory that sessions have used is multiplied by up to one plus this.
_USE_SHARE = 0.1
# Text in its context costs an agent attention, so a prompt brings only what is close to its best match.
_SHARE_OF_BEST = 0.45
# The (kind, state) pairs that a prompt can bring.
_INJECTED = frozenset(product(BODY_KINDS.view_kinds, set(LIVE_STATES) - {"ungrounded"}))
# The most pages of wikis in a search that does not ask for notes.
_WIKI_PAGES = 2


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
        question: Question | None = None,
        matched: "Matched | None" = None,
        uses: Mapping[bytes, int] = {},
        utilities: Mapping[bytes, float] = {},
        anchors: AnchorStatuses | None = None,
        most: int | None = None,
    ) -> None:
        """Rank the candidates in the index.

        With `for_prompt`, the query is a prompt, and that function says which memories may be results. To
        sort by utility, `utilities` must hold every utility that is not zero. `matched` is what the request's
        `where` matches, and `uses` counts the sessions that have used each memory. `most` takes the place of
        the request's limit.
        """
        self._question = question = question or Question(words=request.query or "")
        self.criteria = SearchCriteria(reader, request, now_ms, question, matched.kinds if matched else ())
        self._uses = uses if request.as_of is None and request.sort == "relevance" else {}
        self._request = request
        self._for_prompt = for_prompt
        self._limit = most or bounded(request.limit)
        # The candidates that have passed so far, by id and in the index's order.
        self._found: dict[bytes, tuple[MemoryView, Match]] = {}
        # The memories that one of those stands for, since they say the same.
        self._merged: set[bytes] = set()
        # Those that had no relation or suspicion when they were read.
        self._unlinked: set[bytes] = set()
        # Those whose code has changed or gone.
        self._lowered: set[bytes] = set()
        # A search of the past, or for a chosen state, lists each memory by itself.
        self._uses_relations = request.as_of is None and request.valid_at is None and request.state is None
        self._anchors = anchors if request.as_of is None and reader.has_any(AnchorLookup.PATH) else None
        only = self.criteria.index_filter()
        if for_prompt:
            only = replace(only, shown=only.shown & _INJECTED, fresh_at_ms=now_ms if without_stale else None)
        if matched:
            only = replace(only, among=catalog.made_by(matched.changes))
        # How many candidates must pass before reading stops.
        self._enough = self._limit + (0 if request.as_of is None else _SPARE)
        self._enough += _SPARE_FOR_FACTORS if (self._anchors or self._uses) and self._limit else 0
        expected = self._enough + _SPARE_FOR_REJECTS
        scoring, sort = Scoring(reader, catalog, vectors, only), request.sort
        if request.query and request.query.strip():
            may_prune = sort == "relevance" and not for_prompt
            scores = scoring.of_question(question, operators=not for_prompt, most=expected * may_prune)
        else:
            scores = scoring.of_everything(matched.words if matched else "")
        self._plan, self._bm25, self._fusion = scoring.plan, scoring.bm25, scoring.fusion
        # A result need not have any of the words by which a `where`, or a question without a subject, ranks.
        self._needs_a_term = bool(request.query and request.query.strip()) and not question.has_only_a_frame()
        if self._plan is None:
            sort = "recency" if sort == "relevance" else sort
        elif for_prompt:
            keep = scores.values >= _SHARE_OF_BEST * self._best_fit(reader, catalog, scores, now_ms)
            scores = Scores(scores.numbers[keep], scores.values[keep])
        by_number = {
            number: utility
            for memory, utility in utilities.items()
            if (number := catalog.number_of(reader.last_change_of(memory))) is not None
        }
        self._matches = (
            best_of_leaders(catalog.rows, scores, expected, scoring.unpruned, now_ms)
            if scoring.unpruned
            else best_first(catalog.rows, scores, sort, expected, now_ms, by_number)
        )
        # How many candidates have not been read from the store yet.
        self._unread = len(scores.numbers) + scoring.pruned_count
        # A prompt's results are asked for a second time once their anchors have been checked.
        self._has_read = False

    @property
    def checks_anchors(self) -> bool:
        return self._anchors is not None

    def leading_scores(self) -> list[float]:
        """What the index gives the first few candidates. There are none unless it ranks them by relevance."""
        if not (self._plan and self._request.sort == "relevance" and self._request.as_of is None):
            return []
        leading = list(islice(self._matches, self._limit))
        self._matches = chain(leading, self._matches)
        return [match.relevance * match.factor for match in leading]

    def stop_below(self, bar: float) -> None:
        """Read no candidate whose score cannot reach the bar, which other hives have set."""
        least = bar / (1 + _USE_SHARE * bool(self._uses))
        self._matches = takewhile(lambda match: match.relevance * match.factor >= least, self._matches)

    def is_quick(self) -> bool:
        """Whether one slice of its views can be read and presented on the event loop."""
        has_operators = self._plan and (self._plan.phrases or self._plan.excluded)
        return self._limit <= _QUICK_RESULTS and self._request.as_of is None and not has_operators

    def has_only_short_notes(self) -> bool:
        notes = (view for view, _ in self._found.values() if view.kind == "note" or self._request.passages)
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
        unread = self._unread
        for match in islice(self._matches, _SLICE):
            self._unread -= 1
            view = None if match.memory in self._merged else self.criteria.view_of(reader, match.memory)
            if view and self._passes(reader, view) and not self._is_a_page_too_many(view):
                view = self._best_wording(reader, view)
                self._found[view.id] = view, match
                if len(self._found) == self._enough:
                    break
        return len(self._found) == self._enough or not self._unread or unread - self._unread < _SLICE

    def _is_a_page_too_many(self, view: MemoryView) -> bool:
        """One sentence can be on many pages of a wiki, and those must not crowd out the memories."""
        if view.kind != "note" or self.criteria.wants_every_note or not wiki_name_of(view):
            return False
        pages = sum(wiki_name_of(each) is not None for each, _ in self._found.values())
        return pages >= _WIKI_PAGES

    def _best_wording(self, reader: ScopedReader, view: MemoryView) -> MemoryView:
        if not self._uses_relations:
            return view
        if not direct_links(reader, view.id):
            self._unlinked.add(view.id)
            return view
        mates = restatements(reader, view) if view.is_live else []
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

    def closeness(self, view: MemoryView) -> float:
        """The relevance, from about 0 for no relation to 1 for the same words, with or without the model."""
        return max(self.relevance(view) - OFFSET, 0) / 2 if self._fusion else self.relevance(view)

    def ranks(self, views: Sequence[MemoryView]) -> list[float]:
        """For views in their final order, scores that never rise, by which several hives' lists are merged.

        A memory that came along with another has that one's score.
        """
        scores = [0.0]
        for view in views:
            scores.append(self._score(view) if view.id in self._found else scores[-1])
        return list(accumulate(reversed(scores[1:]), max))[::-1]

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
        if self._request.as_of is None or self._fusion or not self._needs_a_term:
            return True
        text = searchable_text(view)
        return not {*every_term(text), *flags(text)}.isdisjoint(plan.terms())

    def views(self, reader: ScopedReader, *, has_paused: bool) -> list[MemoryView]:
        """The memories that were found, in their final order.

        `has_paused` says that some may come from an earlier snapshot. Those that have been hidden since are
        then dropped.
        """
        views = [view for view, _ in self._found.values() if not has_paused or reader.get(view.id)]
        if self._plan and any(view.id in self._uses for view in views):
            views.sort(key=self._score, reverse=True)
        if self._anchors and (self._request.sort == "relevance" or self._for_prompt):
            views = self._with_out_of_date_lower(reader, views, self._anchors)
        if self._request.sort != "relevance":
            return views
        if self._plan and self._request.as_of is not None:
            views.sort(
                key=lambda view: (self._found[view.id][1].relevance * self._factor(view), view.created_ms),
                reverse=True,
            )
        if self._request.kind is None and any(view.replaces for view in views):
            # A page may still say, in other words, what one of these memories has corrected.
            views.sort(key=lambda view: wiki_name_of(view) is not None)
        if self._question.looks_back:
            return list(self._replaced_first(reader, views)) if self._question.is_about_the_past else views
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
        return sorted(views, key=self._score, reverse=True) if lowered else views

    def _score(self, view: MemoryView) -> float:
        match = self._found[view.id][1]
        return match.relevance * match.factor * self._anchor_factor(view) * self._use_factor(view)

    def _anchor_factor(self, view: MemoryView) -> float:
        return _OUT_OF_DATE_FACTOR if view.id in self._lowered else 1.0

    def _use_factor(self, view: MemoryView) -> float:
        return float(1 + _USE_SHARE * (1 - 0.5 ** self._uses.get(view.id, 0)))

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

    def _replaced_first(self, reader: ScopedReader, views: list[MemoryView]) -> Iterator[MemoryView]:
        """Yield the views, each after what it replaced, and with the correction of each that was replaced."""
        placed: set[bytes] = set()
        for view in views:
            newer = successors(view, reader.get)[-1:]
            latest = newer[0] if newer else view
            for each in (*predecessors(latest, reader.get, 1), view, *newer):
                if each.id not in placed and (each is view or self._may_come_along(reader, each)):
                    placed.add(each.id)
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

    def listed(self, reader: ScopedReader, views: list[MemoryView]) -> list[MemoryView]:
        """The views with the memories that conflict with them."""
        if not (self._uses_relations and self._request.sort == "relevance"):
            return views
        admits = partial(self._may_oppose, reader)
        return list(
            beside_their_opponents(reader, views, self._limit, self.criteria.at_ms, admits, self._unlinked)
        )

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
        listed = list(within_budget(views[: self._limit]))
        memories = [self.present(presenter, view) for view in listed]
        for view, memory in zip(listed, memories, strict=True) if self._request.explain else ():
            memory.score = self._parts(view)
        if self._request.sort == "confidence":
            memories.sort(key=lambda memory: 1 if memory.confidence is None else -memory.confidence)
        remarks = [self._question.remark] if self._question.remark else []
        return Results(memories, self.omitted(len(views) - len(memories)), remarks, self._question.read_as())

    def present(self, presenter: MemoryPresenter, view: MemoryView) -> Memory:
        """Present one result. A note's excerpt starts at the line that has most of the query."""
        memory = presenter.memory(view)
        text = text_to_show(presenter.reader, view)
        if view.kind == "note" and self._plan:
            memory.text = excerpt(text, best_place(text, self._plan.terms()))
        if self._request.passages and self._plan:
            memory.passage = matching_passage(text, self._plan.terms())
        return memory

    def omitted(self, unlisted: int) -> int:
        """An upper bound on the matches that are left out, since an unread candidate might not pass."""
        return unlisted + self._unread

    def _parts(self, view: MemoryView) -> ScoreParts:
        match = self._found[view.id][1] if view.id in self._found else None
        parts = self._bm25.parts(match.number) if self._bm25 and match else []
        relevance, factor = match.relevance if match else 0.0, self._factor(view)
        anchor_factor, use_factor = self._anchor_factor(view), self._use_factor(view)
        return ScoreParts(
            total=round(relevance * factor * anchor_factor * use_factor, DIGITS),
            use_factor=round(use_factor, DIGITS),
            anchor_factor=anchor_factor,
            relevance=round(relevance, DIGITS),
            confidence_factor=round(factor, DIGITS),
            lexical=round(sum(gain for _, gain in parts), DIGITS),
            terms=[TermScore(clause.term, round(gain, DIGITS), clause.meant) for clause, gain in parts],
            similarity=self._fusion.similarity(match.number) if self._fusion and match else None,
            lifted=bool(view.replaces) and any(view.id in old.replaced_by for old, _ in self._found.values()),
        )
