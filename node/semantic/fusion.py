"""One relevance from two scores: BM25 as a share of the best, and the cosine."""

from typing import NamedTuple

import numpy as np

from hivenode.node.access.lens import Lens
from hivenode.node.search.bm25 import Scores
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.ranking import Filter
from hivenode.node.semantic.vectors import Vectors

_CANDIDATES = 200
_MEANING_SHARE = 0.5
# A memory that shares no word with the query must be at least this similar to it.
_RELATED = 0.3


class Fusion(NamedTuple):
    scores: Scores
    # By document.
    similarities: dict[int, float]


def fuse(lens: Lens, catalog: Catalog, vectors: Vectors, only: Filter, text: str, lexical: Scores) -> Fusion:
    query, views = vectors.model.embed(text), lens.replica.views
    admits = only.population(catalog).admits
    cosines = {
        number: cosine
        for memory, cosine in vectors.nearest(query, only.projects, _CANDIDATES).items()
        if (number := catalog.number_of(views.last_change_of(memory))) is not None
        and (admits is None or admits[catalog.groups[number]])
    }
    related = np.array(sorted(number for number, cosine in cosines.items() if cosine >= _RELATED), np.intp)
    numbers = np.union1d(
        lexical.numbers, only.narrow(catalog, Scores(related, np.zeros(len(related)))).numbers
    )
    if not len(numbers):
        return Fusion(lexical, {})
    words = np.zeros(len(numbers))
    words[numbers.searchsorted(lexical.numbers)] = lexical.values / lexical.values.max(initial=1e-9)

    leading = lexical.numbers[np.argsort(-lexical.values, kind="stable")[:_CANDIDATES]]
    by_memory = dict(zip(catalog.rows["memory"][leading].tolist(), leading.tolist(), strict=True))
    cosines |= {
        by_memory[memory]: cosine for memory, cosine in vectors.similarities(query, list(by_memory)).items()
    }
    # Until its vector is made, a leading match is taken to mean what its words suggest.
    meaning = np.where(np.isin(numbers, leading), words, 0)
    measured = np.intersect1d(numbers, list(cosines)).astype(np.intp)
    values = np.array([cosines[number] for number in measured.tolist()])
    low, high = min(min(cosines.values(), default=0), _RELATED), max(values.max(initial=0), 2 * _RELATED)
    meaning[numbers.searchsorted(measured)] = (values - low) / (high - low)
    fused = (1 - _MEANING_SHARE) * words + _MEANING_SHARE * meaning
    return Fusion(Scores(numbers, fused), {number: round(cosine, 4) for number, cosine in cosines.items()})
