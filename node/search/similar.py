"""Finds the documents that share most of a text's rarest words. Every write asks this.

It reads a bounded number of postings, so its cost hardly grows with the catalog.
"""

import math
from bisect import bisect_right
from collections.abc import Collection
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from hivenode.node.search.catalog import Catalog
from hivenode.node.search.postings import run_bounds
from hivenode.node.search.segments import NUMBER_SHIFT

_RAREST_TERMS = 10
# Words that very many memories have are left out, as long as two others remain.
_MOST_POSTINGS = 4_000
_BELOW_THE_NUMBER = (1 << NUMBER_SHIFT) - 1


def sharing_rare_words(
    catalog: Catalog, words: Collection[str], admits: NDArray[np.bool_] | None, most: int
) -> list[bytes]:
    """The ids of the memories that are nearest to some distinct words, best first.

    `admits` is that of the `Population` to look in.
    """
    rarest = sorted((count, word) for word in words if (count := catalog.count(word)))
    counts = [count for count, _ in rarest]
    # A word that only the text itself has finds nothing, and must not crowd out those that do.
    alone = counts.count(1)
    affordable = bisect_right(list(accumulate(counts)), _MOST_POSTINGS)
    if not (chosen := rarest[: min(max(affordable, alone + 2), alone + _RAREST_TERMS)]):
        return []
    postings, sizes, owners = catalog.newest_postings(chosen, _MOST_POSTINGS)
    # With its word's place in `chosen` as its low bits, one sort brings each document's words together.
    # A stable sort is the quickest, since it merges the runs that are in order already.
    pairs = postings & ~_BELOW_THE_NUMBER
    pairs |= np.array(owners).repeat(sizes)
    pairs.sort(kind="stable")
    numbers = pairs >> NUMBER_SHIFT
    is_first = run_bounds(numbers)
    # One shared word is chance, unless the text has hardly any others.
    is_wanted = ~(is_first[:-1] & is_first[1:]) if len(words) > 2 else np.ones(len(pairs), np.bool_)
    wanted = is_wanted.nonzero()[0]
    if admits is not None:
        wanted = wanted[admits.take(catalog.groups.take(numbers.take(wanted)))]
    is_first, live_count = is_first.take(wanted), catalog.live_count
    rarities = np.array([math.log(2 + live_count / count) for count, _ in chosen])
    scores = np.bincount(is_first.cumsum(), rarities.take(pairs.take(wanted) & _BELOW_THE_NUMBER))[1:]
    numbers, rows = numbers.take(wanted[is_first]), catalog.rows
    scores = scores / np.sqrt(np.maximum(rows["length"][numbers], len(words)))
    # Of equals, the newer comes first.
    return rows["memory"][numbers.take(scores.argsort(kind="stable")[: -most - 1 : -1])].tolist()  # type: ignore[no-any-return]
