"""Our own BM25 scorer, which works on the catalog's arrays.

Rarity and mean length are measured within the population that is searched. So a memory in another project, or
of a kind or state that is not shown, has no effect on any score.

A query's postings become `Gains`, which add up to `Scores`. A search that shows only its best few asks for
the `leaders`, and so does not add up or rank the many documents that cannot be among them.
"""

from functools import lru_cache
from itertools import accumulate
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hivenode.node.search.catalog import Catalog, Population
from hivenode.node.search.greatest import nth_greatest
from hivenode.node.search.plan import Clause, Plan
from hivenode.node.search.postings import NO_POSTINGS, run_bounds
from hivenode.node.search.segments import GREATEST_COUNT, LENGTH_SHIFT, NUMBER_SHIFT

# Memories are short, so repetition and length matter less than in BM25's usual tuning.
_K1 = 0.9
_B = 0.2
# A long query's full score counts only this many of its rarest terms.
_TELLING_TERMS = 6
# How many pairs of length and count a posting can hold.
_SHAPES = 1 << NUMBER_SHIFT
# With a posting for more than one document in this many, adding into an array of all of them beats a sort.
_DENSE = 8
# Fewer postings than this are added up sooner than they are pruned.
_WORTH_PRUNING = 1_000
# `Gains.leaders` is only for a query with up to this many clauses.
MOST_PRUNED_CLAUSES = 255


class Scores(NamedTuple):
    """Documents, each with its score. They are in ascending order, except from `Gains.leaders` or `fuse`."""

    numbers: NDArray[np.intp]
    values: NDArray[np.float64]


class Gains(NamedTuple):
    """What postings add to their documents' scores. They are in runs, each in order of document."""

    numbers: NDArray[np.intp]
    values: NDArray[np.float64]

    def summed(self) -> Scores:
        numbers, values = self
        if not len(numbers):
            return Scores(numbers, values)
        if _DENSE * len(numbers) > numbers.max():
            sums = np.bincount(numbers, values).astype(np.float64, copy=False)
            numbers = (sums > 0).nonzero()[0]
            return Scores(numbers, sums.take(numbers))
        # A stable sort only has to merge the runs.
        order = numbers.argsort(kind="stable")
        numbers = numbers.take(order)
        is_first = run_bounds(numbers)[:-1]
        sums = np.bincount(is_first.cumsum(), values.take(order)).astype(np.float64, copy=False)
        return Scores(numbers[is_first], sums[1:])

    def leaders(self, most: int, share: float) -> tuple[Scores, int]:
        """The documents with at least `share` of the `most`-th best score, and how many have any score.

        They are in no order, and may come with some others. Most matches have only one of the query's terms.
        So those that have several are added up first, and set a bar that the others must reach by themselves.
        """
        numbers, values = self
        if len(numbers) < _WORTH_PRUNING:
            return (scores := self.summed()), len(scores.numbers)
        # A count that wraps round at 256 could pass for 1, so `MOST_PRUNED_CLAUSES` is less than that.
        counts = np.zeros(numbers.max() + 1, np.uint8)
        np.add.at(counts, numbers, np.uint8(1))
        is_alone = counts.take(numbers) == 1
        several = (~is_alone).nonzero()[0]
        sums = Gains(numbers.take(several), values.take(several)).summed()
        bar = share * nth_greatest(sums.values, most) if len(sums.values) >= most else 0
        high, alone = (sums.values >= bar).nonzero()[0], ((values >= bar) & is_alone).nonzero()[0]
        leaders = Scores(
            np.concatenate([sums.numbers.take(high), numbers.take(alone)]),
            np.concatenate([sums.values.take(high), values.take(alone)]),
        )
        return leaders, len(numbers) - len(several) + len(sums.numbers)


class Bm25:
    """The scores of one query. It works out what each posting of each clause adds to its document's score."""

    def __init__(self, catalog: Catalog, plan: Plan, population: Population) -> None:
        self._clauses = clauses = plan.clauses
        postings = np.concatenate([NO_POSTINGS, *(clause.lists for clause in clauses)])
        self._numbers = postings >> NUMBER_SHIFT
        holders = sizes = [clause.lists.size for clause in clauses]
        # The clauses' postings lie end to end in `_numbers` and `_gains`. This is where each clause's begin.
        self._starts = list(accumulate(sizes, initial=0))
        mean_length = max(population.length / max(population.documents, 1), 1)
        self._gains = _saturations(float(f"{mean_length:.2g}")).take(postings & (_SHAPES - 1))
        self._has_outsiders = population.admits is not None
        if population.admits is not None and clauses:
            admitted = population.admits.take(catalog.groups.take(self._numbers))
            holders = [
                int(np.count_nonzero(admitted[a:b]))
                for a, b in zip(self._starts, self._starts[1:], strict=False)
            ]
            self._gains *= admitted
        # How many documents of the population have each clause's term.
        self.holders = {clause.term: count for clause, count in zip(clauses, holders, strict=True)}
        rarities = {term: _rarity(count, population) for term, count in self.holders.items()}
        typed = [rarities.get(term) or _rarity(1, population) for term in plan.asked]
        # Scores are shares of a full score: roughly that of a memory that has every term of the query or, if
        # the query is long, its rarest few.
        full_score = sum(sorted(typed)[-_TELLING_TERMS:]) or 1.0
        for clause, start, end in zip(clauses, self._starts, self._starts[1:], strict=False):
            # A rare stand-in must not count for more than the common word that was typed.
            rarity = min(rarities[clause.term], rarities.get(clause.meant or clause.term, np.inf))
            self._gains[start:end] *= clause.weight * rarity / full_score

    def gains(self) -> Gains:
        """Those of the population's documents."""
        if not self._has_outsiders:
            return Gains(self._numbers, self._gains)
        inside = (self._gains > 0).nonzero()[0]
        return Gains(self._numbers.take(inside), self._gains.take(inside))

    def shares(self) -> Scores:
        """Each document's score, as a share of the full score."""
        return self.gains().summed()

    def shares_of_wholes(self, whole_of: NDArray[np.int32], wholes: int) -> NDArray[np.float64]:
        """The scores of texts that are made of several documents. Each clause counts its best one."""
        totals, owners = np.zeros(wholes), whole_of.take(self._numbers)
        for start, end in zip(self._starts, self._starts[1:], strict=False):
            if start < end:
                own = owners[start:end]
                firsts = np.flatnonzero(np.concatenate([[True], own[1:] != own[:-1]]))
                totals[own[firsts]] += np.maximum.reduceat(self._gains[start:end], firsts)
        return totals

    def parts(self, number: int) -> list[tuple[Clause, float]]:
        """What each clause adds to one document's score."""
        places = np.flatnonzero(self._numbers == number)
        owners = np.searchsorted(self._starts, places, side="right") - 1
        return [
            (self._clauses[owner], gain)
            for owner, gain in zip(owners, self._gains[places].tolist(), strict=True)
        ]


def _rarity(holders: int, population: Population) -> float:
    holders = max(holders, 1)
    return log(1 + (max(population.documents - holders, 0) + 0.5) / (holders + 0.5))


@lru_cache(maxsize=16)
def _saturations(mean_length: float) -> NDArray[np.float64]:
    """BM25's term for every length and count that a posting can hold."""
    shapes = np.arange(_SHAPES)
    counts, lengths = shapes & GREATEST_COUNT, shapes >> LENGTH_SHIFT
    return (_K1 + 1) * counts / (counts + _K1 * (1 - _B + _B * lengths / mean_length))
