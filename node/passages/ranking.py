"""Ranks passages for a query.

A passage seldom says everything by itself. The answer to a question is in the next message, and a note names
its subject once. So a passage's score also takes a share of its neighbours' and of its whole document's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.names.aliases import Aliases
from hivenode.node.passages.catalog import PassageCatalog
from hivenode.node.passages.shards import speaker_label
from hivenode.node.schema.fields import STATES
from hivenode.node.search.bm25 import Bm25, Scores
from hivenode.node.search.plan import Plan, make_plan
from hivenode.node.search.ranking import Filter, with_operators
from hivenode.node.search.semantic.vectors import Vectors
from hivenode.node.search.text_terms import MAY_BE_FOREIGN, beyond_an_english_model
from hivenode.node.text.analyser import prose_words
from hivenode.node.text.periods import Period

# A passage's row has zero for its kind and its state.
_EVERY_PASSAGE = frozenset([(BODY_KINDS.view_kinds[0], STATES[0])])
# This many of the best by words, and as many by meaning, are ranked with their neighbours.
_LEADERS = 100
# In a conversation, the share that a message takes of the score of the one this many places after it.
_NEIGHBOUR_SHARES = {-2: 0.25, -1: 0.45, 1: 0.3, 2: 0.2}
_DOCUMENT_SHARE = 0.45
# A score is multiplied by these if the query names the passage's speaker, or a period that it is from.
_SPEAKER_LIFT, _TIME_LIFT = 1.4, 1.6
# What is told of a period is often told in the days after it.
_TOLD_LATER_MS = 3 * 86_400_000
_MEANING_WEIGHT = 1.3
# Unless a passage has this share of the query's words, or is this similar to it, nothing is found.
_LEAST_SHARE, _RELATED = 0.17, 0.4
_MOST_SPEAKERS = 40


class Ranking(NamedTuple):
    # Best first.
    numbers: list[int]
    scores: list[float]
    plan: Plan


def passage_filter(groups: frozenset[str], among: NDArray[np.bool_] | None = None) -> Filter:
    return Filter(projects=groups, shown=_EVERY_PASSAGE, among=among)


def rank(
    passages: PassageCatalog,
    vectors: Vectors | None,
    only: Filter,
    query: str,
    *,
    aliases: Aliases,
    period: Period | None,
    most: int,
    operators: bool = True,
) -> Ranking:
    catalog = passages.catalog
    population = only.population(catalog)
    plan = make_plan(query, catalog, population, aliases, operators=operators)
    bm25 = Bm25(catalog, plan, population)
    shares = only.narrow(catalog, with_operators(catalog, plan, bm25.shares()))
    wholes = _DOCUMENT_SHARE * bm25.shares_of_wholes(passages.document_of, passages.document_count)
    # This has room at both ends for the neighbours of the first and last passages.
    own = np.zeros(catalog.size + 2 * max(_NEIGHBOUR_SHARES))
    own[shares.numbers] = shares.values
    rough = (shares.values + wholes[passages.document_of[shares.numbers]]) * _time_lifts(
        passages, shares.numbers, period
    )
    leaders = shares.numbers[_best(rough, max(_LEADERS, most))]
    if shares.values.max(initial=0) < _LEAST_SHARE:
        leaders = leaders[:0]
    if not plan.phrases:
        has_model = (
            vectors and plan.asked and vectors.model.can_read(plan.wanted, is_foreign=plan.is_surely_foreign)
        )
        if vectors and has_model:
            leaders = _add_meaning(passages, vectors, only, plan, leaders, own)
        leaders = _with_neighbours(passages, leaders)

    documents, is_spoken = passages.document_of[leaders], passages.is_spoken[leaders]
    scores = own[leaders] + wholes[documents]
    if is_spoken.any():
        for step, share in _NEIGHBOUR_SHARES.items():
            is_near = passages.document_of.take(leaders + step, mode="clip") == documents
            scores += share * own[leaders + step] * (is_near & is_spoken)
        named = map(speaker_label, prose_words(plan.wanted)[:_MOST_SPEAKERS])
        scores[catalog.have_any(leaders, named)] *= _SPEAKER_LIFT
    scores *= _time_lifts(passages, leaders, period)
    # Of equals, the newer comes first.
    order = np.lexsort((-catalog.rows["stated_ms"][leaders], -scores.round(6)))
    return Ranking(leaders[order].tolist(), scores[order].tolist(), plan)


def _best(values: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    return np.argpartition(values, -count)[-count:] if len(values) > count else np.arange(len(values))


def _with_neighbours(passages: PassageCatalog, numbers: NDArray[np.intp]) -> NDArray[np.intp]:
    """These passages, and the message after each of those that are in a conversation."""
    spoken = numbers[passages.is_spoken[numbers]]
    following = np.minimum(spoken + 1, passages.catalog.size - 1)
    return np.union1d(numbers, following[passages.document_of[following] == passages.document_of[spoken]])


def _time_lifts(
    passages: PassageCatalog, numbers: NDArray[np.intp], period: Period | None
) -> NDArray[np.float64] | float:
    if period is None:
        return 1.0
    times_ms = passages.catalog.rows["stated_ms"][numbers]
    is_within = (times_ms >= period.start_ms) & (times_ms < period.end_ms)
    is_soon_after = (times_ms >= period.end_ms) & (times_ms < period.end_ms + _TOLD_LATER_MS)
    return np.asarray(1 + (_TIME_LIFT - 1) * (is_within + is_soon_after / 2))


def _add_meaning(
    passages: PassageCatalog,
    vectors: Vectors,
    only: Filter,
    plan: Plan,
    leaders: NDArray[np.intp],
    own: NDArray[np.float64],
) -> NDArray[np.intp]:
    """Add the leaders' similarity to their `own` scores.

    Returns them, with those that are near in meaning.
    """
    catalog, query = passages.catalog, vectors.model.embed_query(plan.wanted)
    centre = vectors.centre(only.projects)
    nearest = map(passages.number_of, vectors.nearest(query - centre, only.projects, _LEADERS))
    near = np.array(sorted(number for number in nearest if number is not None), np.intp)
    numbers = np.union1d(
        _with_neighbours(passages, leaders), only.narrow(catalog, Scores(near, np.zeros(len(near)))).numbers
    )
    if not vectors.model.is_multilingual and catalog.lists(MAY_BE_FOREIGN).size:
        numbers = numbers[~catalog.have_any(numbers, [beyond_an_english_model(plan.wanted)])]
    rows = vectors.rows_of(catalog.rows["memory"][numbers])
    measured = numbers[rows >= 0]
    cosines, centred = vectors.cosines(rows[rows >= 0], query, centre)
    # A passage that has no vector yet, or that the model cannot read, is taken to mean what its words
    # suggest.
    own[np.setdiff1d(leaders, measured)] *= 1 + _MEANING_WEIGHT / 2
    own[measured] += _MEANING_WEIGHT * np.maximum(centred, 0)
    return np.union1d(leaders, measured[vectors.model.rescaled(cosines.astype(np.float32)) >= _RELATED])
