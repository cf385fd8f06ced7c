"""One relevance from two scores: the share of the query's words that a memory has, and a cosine.

The share counts more than in proportion, since one shared word is often chance and several are not.
"""

from typing import NamedTuple

import numpy as np

from hivenode.node.access.reader import ScopedReader
from hivenode.node.search.bm25 import Scores
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.ranking import Filter
from hivenode.node.search.semantic.vectors import Vectors
from hivenode.node.search.text_terms import MAY_BE_FOREIGN, beyond_an_english_model

_CANDIDATES = 200
_WORDS_WEIGHT, _WORDS_POWER = 1.3, 1.5
# A memory that shares no word with the query must be at least this similar to it.
_RELATED = 0.25
# With nothing related, words alone must cover this much of the query.
_WORDS_ALONE = 0.3
# Added to every relevance, because a centred cosine can be negative and a relevance cannot.
OFFSET = 0.3


class Fusion(NamedTuple):
    scores: Scores
    # Each measured document's cosine with the query, by document number.
    similarities: dict[int, float]


def fuse(
    reader: ScopedReader, catalog: Catalog, vectors: Vectors, only: Filter, text: str, shares: Scores
) -> Fusion:
    query = vectors.query(text, only.projects)
    admits = only.population(catalog).admits
    numbers_of = {
        memory: catalog.number_of(reader.last_change_of(memory)) for memory in query.nearest(_CANDIDATES)
    }
    leading = shares.numbers[np.argsort(-shares.values, kind="stable")[:_CANDIDATES]]
    leaders = dict(zip(catalog.rows["memory"][leading].tolist(), leading.tolist(), strict=True))
    numbers_of |= leaders
    measured = {
        number: similarity
        for memory, similarity in query.similarities(list(numbers_of)).items()
        if (number := numbers_of[memory]) is not None and (admits is None or admits[catalog.groups[number]])
    }
    if not vectors.model.is_multilingual and catalog.lists(MAY_BE_FOREIGN).size:
        numbers = np.array(list(measured), np.intp)
        for number in numbers[catalog.have_any(numbers, [beyond_an_english_model(text)])].tolist():
            del measured[number]
    near = np.array(sorted(number for number, each in measured.items() if each.plain >= _RELATED), np.intp)
    related = only.narrow(catalog, Scores(near, np.zeros(len(near)))).numbers
    # A memory that has no vector yet, or that the model cannot read, is taken to mean what its words suggest.
    unmeasured = np.isin(shares.numbers, [number for number in leaders.values() if number not in measured])
    if not len(related) and not unmeasured.any() and shares.values.max(initial=0) < _WORDS_ALONE:
        return Fusion(Scores(related, np.zeros(0)), {})

    numbers = np.union1d(shares.numbers, related)
    fused = np.full(len(numbers), OFFSET)
    guessed = np.minimum(shares.values, 1) * unmeasured / 2
    fused[numbers.searchsorted(shares.numbers)] += _WORDS_WEIGHT * shares.values**_WORDS_POWER + guessed
    known = np.intersect1d(numbers, np.array(list(measured), np.intp))
    fused[numbers.searchsorted(known)] += [measured[number].centred for number in known.tolist()]
    similarities = {number: round(each.plain, 4) for number, each in measured.items()}
    return Fusion(Scores(numbers, np.maximum(fused, 0.01)), similarities)
