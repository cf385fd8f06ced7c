"""Filters and order. Filters apply before any cut, so they cannot change which match is best."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.stored import project_code
from hivenode.node.access.scope import Projects
from hivenode.node.schema.fields import STATES, Sort
from hivenode.node.search.bm25 import Gains, Scores
from hivenode.node.search.catalog import Catalog, Group, Population
from hivenode.node.search.documents import HAS_GAPS
from hivenode.node.search.greatest import nth_greatest
from hivenode.node.search.plan import Plan
from hivenode.node.text.analyser import terms
from hivenode.node.text.english import STOP_WORDS

_CONFIDENCE_SHARE = 0.2
# A match whose relevance is below this share of another's cannot overtake it, whatever their confidences.
OVERTAKES = (1 - _CONFIDENCE_SHARE) / (1 + _CONFIDENCE_SHARE)


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    projects: Projects = None
    # The (kind, stored state) pairs to show.
    shown: frozenset[tuple[str, str]]
    # A document has one label from each of these sets.
    labels: tuple[frozenset[str], ...] = ()
    min_base: float | None = None
    created_by_ms: int | None = None
    # Only what is valid at this time, or only what is not.
    valid_at_ms: int | None = None
    invalid_at_ms: int | None = None
    # Leave out what is stale at this time.
    fresh_at_ms: int | None = None
    # By document number, whether the document may be shown.
    among: NDArray[np.bool_] | None = None

    def population(self, catalog: Catalog) -> Population:
        def admits(group: Group) -> bool:
            _, kind, state = group
            return (BODY_KINDS.view_kinds[kind], STATES[state]) in self.shown

        codes = None if self.projects is None else map(project_code, self.projects)
        return catalog.population((self.projects, self.shown), codes, admits)

    def narrow(self, catalog: Catalog, scores: Scores) -> Scores:
        """Drop the documents that fail the tests that `population` leaves out, such as tags and dates."""
        rows, tests = catalog.rows, []
        for labels in self.labels:
            tests.append(catalog.have_any(scores.numbers, labels))
        if self.among is not None:
            tests.append(self.among[scores.numbers])
        if self.min_base is not None:
            tests.append(rows["base"][scores.numbers] >= self.min_base)
        if self.created_by_ms is not None:
            tests.append(rows["created_ms"][scores.numbers] <= self.created_by_ms)
        if self.valid_at_ms is not None and catalog.has_windows:
            tests.append(_is_valid(rows, scores.numbers, self.valid_at_ms))
        if self.invalid_at_ms is not None:
            has_gaps = catalog.have_any(scores.numbers, [HAS_GAPS])
            tests.append(has_gaps | ~_is_valid(rows, scores.numbers, self.invalid_at_ms))
        if self.fresh_at_ms is not None:
            tests.append(catalog.fresh_until_ms().take(scores.numbers) >= self.fresh_at_ms)
        if not tests:
            return scores
        keep = np.logical_and.reduce(tests)
        return scores if keep.all() else Scores(scores.numbers[keep], scores.values[keep])


def _is_valid(rows: NDArray[Any], numbers: NDArray[np.intp], time_ms: int) -> Any:
    return (rows["valid_from_ms"][numbers] <= time_ms) & (rows["valid_until_ms"][numbers] > time_ms)


def everything(catalog: Catalog, population: Population) -> Scores:
    groups = catalog.groups[: catalog.size]
    numbers = np.arange(catalog.size) if population.admits is None else population.admits[groups].nonzero()[0]
    return Scores(numbers, np.ones(len(numbers)))


def with_operators(catalog: Catalog, plan: Plan, scores: Scores) -> Scores:
    """Drop the candidates that lack a word of a phrase or have an excluded word, to save reading them."""
    if not (plan.phrases or plan.excluded):
        return scores
    needed = {term for phrase in plan.phrases for term in terms(phrase.lower(), is_query=True)} - STOP_WORDS
    barred = {own[0] for unwanted in plan.excluded if len(own := terms(unwanted)) == 1}
    for term in barred | {term for term in needed if term.isalpha()}:
        keep = catalog.have_any(scores.numbers, [term]) != (term in barred)
        scores = Scores(scores.numbers[keep], scores.values[keep])
    return scores


class Match(NamedTuple):
    memory: bytes
    number: int
    relevance: float
    factor: float


def confidence_factor(confidence: Any) -> Any:
    """What a match's relevance is multiplied by. It stays near 1, so confidence only settles close calls."""
    # Rounded, so that seconds of decay do not shuffle memories that are otherwise equal.
    return 1 + _CONFIDENCE_SHARE * (np.rint(confidence * 1_000) / 1_000)


def _decayed(rows: NDArray[Any], now_ms: int) -> Any:
    base, half_life_days = rows["base"].astype(np.float64), rows["half_life_days"]
    half_lives = np.maximum(now_ms - rows["supported_ms"], 0) / (
        np.maximum(half_life_days, 1) * float(DAY_MS)
    )
    return np.where((base > 0) & (half_life_days > 0), base * 0.5**half_lives, base)


def _recency(created_ms: NDArray[np.int64], now_ms: int) -> Any:
    # A clock that runs far ahead must not put its memories first.
    return created_ms * (created_ms <= now_ms + DAY_MS)


def best_first(
    rows: NDArray[Any], scores: Scores, sort: Sort, expected: int, now_ms: int, utilities: Mapping[int, float]
) -> Iterator[Match]:
    """Yield the matches in order, sorting only as many as the caller reads.

    `expected` is how many to sort at first. `utilities` has, by document number, each utility that is not
    zero.
    """
    numbers, values = scores
    order: NDArray[Any] = values
    if sort == "confidence":
        order = np.where(rows["half_life_days"][numbers] > 0, _decayed(rows.take(numbers), now_ms), -np.inf)
    elif sort == "importance":
        order = rows["importance"][numbers]
    elif sort == "recency":
        order = _recency(rows["created_ms"][numbers], now_ms)
    elif sort == "utility":
        order, useful = np.zeros(len(numbers)), np.flatnonzero(np.isin(numbers, list(utilities)))
        order[useful] = [utilities[number] for number in numbers[useful].tolist()]
    done = 0
    while done < len(numbers):
        wanted = min(max(expected, 4 * done, 1), len(numbers))
        floor = nth_greatest(order, wanted)
        if sort == "relevance":
            near = (order >= floor * OVERTAKES).nonzero()[0]
        else:
            above, tied = (order > floor).nonzero()[0], (order == floor).nonzero()[0]
            # Nearly all memories can tie, as they do on importance, so most are dropped before the sort.
            if len(tied) > wanted and values[tied].min() == values[tied].max():
                recency = _recency(rows["created_ms"][numbers[tied]], now_ms)
                tied = tied[recency >= np.partition(recency, -wanted)[-wanted]]
            near = np.concatenate([above, tied])
        found, relevance = rows.take(numbers[near]), values[near]
        factors = confidence_factor(_decayed(found, now_ms))
        first = relevance * factors if sort == "relevance" else order[near]
        top = (first >= np.partition(first, -wanted)[-wanted]).nonzero()[0]
        ties = (found["change"][top], _recency(found["created_ms"][top], now_ms), relevance[top], first[top])
        top = top[np.lexsort(ties)[::-1][done:wanted]]
        columns = (found["memory"][top], numbers[near[top]], relevance[top], factors[top])
        yield from map(Match, *(column.tolist() for column in columns))
        done = wanted


def best_of_leaders(
    rows: NDArray[Any], leaders: Scores, most: int, gains: Gains, now_ms: int
) -> Iterator[Match]:
    """Yield the matches by relevance, where `leaders` are only those that can be among the first `most`.

    The others are added up only if the caller reads on past those.
    """
    yield from islice(best_first(rows, leaders, "relevance", most, now_ms, {}), most)
    yield from islice(best_first(rows, gains.summed(), "relevance", 4 * most, now_ms, {}), most, None)
