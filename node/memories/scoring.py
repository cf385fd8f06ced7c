"""Scores the index's documents for one search. This is the first step of a `SearchRun`."""

import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.kinds import BODY_KINDS
from hivenode.node.access.reader import ScopedReader
from hivenode.node.memories.questions import Question
from hivenode.node.schema.fields import STATES
from hivenode.node.schema.kinds import KIND_TAGS
from hivenode.node.search.bm25 import MOST_PRUNED_CLAUSES, Bm25, Gains, Scores
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.documents import label_term
from hivenode.node.search.plan import Plan, make_plan
from hivenode.node.search.ranking import OVERTAKES, Filter, everything, with_operators
from hivenode.node.search.semantic.fusion import Fusion, fuse
from hivenode.node.search.semantic.vectors import Vectors
from hivenode.node.text.analyser import has_only_stop_words

# If the best match has less than this share of what the query asks about, no match by words counts.
_LEAST_SHARE = 0.17
# A match's relevance is multiplied by these if it is of the kind or the time that the question names, and if
# it was said only after that time.
_KIND_LIFT, _TIME_LIFT, _TOO_LATE = 1.25, 1.4, 0.6


class Scoring:
    """The candidates' scores, and the parts that they were made from."""

    def __init__(self, reader: ScopedReader, catalog: Catalog, vectors: Vectors | None, only: Filter) -> None:
        self._reader, self._catalog, self._vectors, self._only = reader, catalog, vectors, only
        self._population = only.population(catalog)
        self.plan: Plan | None = None
        self.bm25: Bm25 | None = None
        self.fusion: Fusion | None = None
        # If only the best candidates were scored: the gains of all of them, and how many were left out.
        self.unpruned: Gains | None = None
        self.pruned_count = 0

    def of_everything(self, ranking_words: str = "") -> Scores:
        """Every document that passes the filter. Those that have the `ranking_words` score higher."""
        scores = self._only.narrow(self._catalog, everything(self._catalog, self._population))
        if not ranking_words:
            return scores
        shares = self._by_words(self._planned(ranking_words, operators=False)).shares()
        gains = np.zeros(self._catalog.size)
        gains[shares.numbers] = shares.values
        return Scores(scores.numbers, 0.01 + gains[scores.numbers])

    def of_question(self, question: Question, *, operators: bool, most: int = 0) -> Scores:
        """With `most`, it may leave out the candidates that cannot be among so many of the most relevant."""
        if not (question.kinds or question.looks_back or question.has_only_a_frame()):
            return self._of_words(question.words, operators=operators, most=most)
        if not question.has_only_a_frame():
            scores = self._of_words(question.words, operators=operators)
            return Scores(scores.numbers, scores.values * self._lifts(question, scores.numbers))
        scores = self.of_everything()
        keep = (
            self._is_of_a_kind(question, scores.numbers)
            if question.kinds
            else np.ones(len(scores.numbers), bool)
        )
        if question.kinds and not question.looks_back:
            # "Preferences" may also be the name of a screen, so the memories that have the word come next.
            matches, values = (
                self._of_words(question.words, operators=operators),
                np.zeros(self._catalog.size),
            )
            values[matches.numbers] = np.minimum(matches.values, 1) / 2
            values[scores.numbers[keep]] = 1
            return Scores(values.nonzero()[0], values[values > 0])
        keep &= self._is_of_the_time(question, scores.numbers) if question.looks_back else True
        return Scores(scores.numbers[keep], scores.values[keep])

    def _planned(self, words: str, *, operators: bool) -> Plan:
        aliases = self._reader.aliases("entity")
        self.plan = make_plan(words, self._catalog, self._population, aliases, operators=operators)
        return self.plan

    def _by_words(self, plan: Plan) -> Bm25:
        self.bm25 = Bm25(self._catalog, plan, self._population)
        return self.bm25

    def _of_words(self, words: str, *, operators: bool, most: int = 0) -> Scores:
        catalog, vectors = self._catalog, self._vectors
        plan = self._planned(words, operators=operators)
        is_for_model = plan.asked and not plan.phrases
        if not (
            vectors
            and is_for_model
            and vectors.model.can_read(plan.wanted, is_foreign=plan.is_surely_foreign)
        ):
            vectors = None
        embedding = vectors.model.start_query(plan.wanted) if vectors else None
        bm25 = self._by_words(plan)
        is_unindexed = plan.phrases and has_only_stop_words(plan.wanted)
        matches = everything(catalog, self._population) if is_unindexed else Scores(*bm25.gains())
        # The filters look only at a document's number, so they can go before its gains are added up.
        gains = Gains(*self._only.narrow(catalog, with_operators(catalog, plan, matches)))
        if most and not vectors and len(plan.clauses) <= MOST_PRUNED_CLAUSES:
            scores, count = gains.leaders(most, OVERTAKES)
        else:
            scores, count = gains.summed(), 0
        if scores.values.max(initial=0) < _LEAST_SHARE:
            scores = Scores(scores.numbers[:0], scores.values[:0])
        elif count > len(scores.numbers):
            self.unpruned, self.pruned_count = gains, count - len(scores.numbers)
        if vectors and embedding:
            self.fusion = fuse(self._reader, catalog, vectors, self._only, plan.wanted, embedding, scores)
            return self.fusion.scores
        return scores

    def _lifts(self, question: Question, numbers: NDArray[np.intp]) -> NDArray[np.float64]:
        lifts = np.where(self._is_of_a_kind(question, numbers), _KIND_LIFT, 1.0)
        if question.looks_back:
            lifts[self._is_of_the_time(question, numbers)] *= _TIME_LIFT
        if question.period:
            lifts[self._catalog.rows["stated_ms"][numbers] >= question.period.end_ms] *= _TOO_LATE
        return lifts

    def _is_of_a_kind(self, question: Question, numbers: NDArray[np.intp]) -> NDArray[np.bool_]:
        stored = [BODY_KINDS.view_kinds.index(kind) for kind in question.kinds if kind not in KIND_TAGS]
        tags = [label_term("tag", KIND_TAGS[kind]) for kind in question.kinds if kind in KIND_TAGS]
        return np.isin(self._catalog.rows["kind"][numbers], stored) | self._catalog.have_any(numbers, tags)

    def _is_of_the_time(self, question: Question, numbers: NDArray[np.intp]) -> NDArray[np.bool_]:
        rows = self._catalog.rows
        if question.period is None:
            return np.isin(rows["state"][numbers], [STATES.index("superseded")])
        stated_ms = rows["stated_ms"][numbers]
        return np.asarray((stated_ms >= question.period.start_ms) & (stated_ms < question.period.end_ms))
