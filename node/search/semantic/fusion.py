"""One relevance from two scores: the share of the query's words that a memory has, and a cosine.

The share counts more than in proportion, since one shared word is often chance and several are not.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hivenode.node.access.reader import ScopedReader
from hivenode.node.search.bm25 import Scores
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.ranking import Filter
from hivenode.node.search.semantic.vectors import Vectors, centred_cosines, greatest
from hivenode.node.search.text_terms import MAY_BE_FOREIGN, beyond_an_english_model

_CANDIDATES = 200
# If the filter rejects most of the nearest memories, the furthest of them matter, and are sought this much
# harder.
_EFFORT_IF_FILTERED = 4
_WORDS_WEIGHT = 1.3
# A memory that shares no word with the query must be at least this similar to it.
_RELATED = 0.25
# With nothing related, words alone must cover this much of the query.
_WORDS_ALONE = 0.3
# Added to every relevance, because a centred cosine can be negative and a relevance cannot.
OFFSET = 0.3
_LEAST = 0.01


class Fusion(NamedTuple):
    scores: Scores
    # Each measured document's cosine with the query, by document number.
    similarities: dict[int, float]


def fuse(
    reader: ScopedReader, catalog: Catalog, vectors: Vectors, only: Filter, text: str, shares: Scores
) -> Fusion:
    query, centre = vectors.model.embed_query(text), vectors.centre(only.projects)
    nearest = _nearest(reader, catalog, vectors, only, query - centre)
    leading = greatest(shares.values, _CANDIDATES)
    leaders = shares.numbers[leading]
    rows_by_number = dict(
        zip(leaders.tolist(), vectors.rows_of(catalog.rows["memory"][leaders]).tolist(), strict=True)
    )
    rows_by_number |= nearest
    measured = np.array(sorted(number for number, row in rows_by_number.items() if row >= 0), np.intp)
    if not vectors.model.is_multilingual and catalog.lists(MAY_BE_FOREIGN).size:
        measured = measured[~catalog.have_any(measured, [beyond_an_english_model(text)])]
    numbers = measured.tolist()
    units = vectors.units(np.array([rows_by_number[number] for number in numbers], np.intp))
    cosines = units @ query
    is_related = cosines >= _RELATED
    # A memory that has no vector yet, or that the model cannot read, is taken to mean what its words suggest.
    unmeasured = leading[~_places(measured, leaders)[1]]
    if not is_related.any() and not len(unmeasured) and shares.values[leading[:1]].sum() < _WORDS_ALONE:
        return Fusion(Scores(measured[:0], np.zeros(0)), {})

    # The share to the power of 1.5. A query can match a large part of the hive, so this is done in place.
    fused = np.sqrt(shares.values)
    fused *= shares.values
    fused *= _WORDS_WEIGHT
    fused += OFFSET
    fused[unmeasured] += np.minimum(shares.values[unmeasured], 1) / 2
    centred = centred_cosines(units, query, centre).astype(np.float64)
    places, has_words = _places(shares.numbers, measured)
    fused[places[has_words]] = np.maximum(fused[places[has_words]] + centred[has_words], _LEAST)
    is_added = is_related & ~has_words
    scores = Scores(
        np.insert(shares.numbers, places[is_added], measured[is_added]),
        np.insert(fused, places[is_added], np.maximum(OFFSET + centred[is_added], _LEAST)),
    )
    return Fusion(scores, dict(zip(numbers, cosines.astype(np.float64).round(4).tolist(), strict=True)))


def _nearest(
    reader: ScopedReader, catalog: Catalog, vectors: Vectors, only: Filter, vector: NDArray[np.float32]
) -> dict[int, int]:
    """Those of the nearest memories that pass the filter. It gives each one's row by its document's number."""
    admits = only.population(catalog).admits
    for effort in (1, _EFFORT_IF_FILTERED):
        rows = vectors.nearest_rows(vector, only.projects, _CANDIDATES, effort=effort)
        found = {}
        for row, change in zip(rows.tolist(), vectors.changes[rows].tolist(), strict=True):
            # The embedder may not have come to the memory's last change yet.
            if (number := catalog.number_of(change)) is None:
                [memory] = vectors.ids_of(np.array([row]))
                number = catalog.number_of(reader.last_change_of(memory))
            if number is not None:
                found[number] = row
        numbers = np.array(sorted(found), np.intp)
        if admits is not None:
            numbers = numbers[admits[catalog.groups[numbers]]]
        numbers = only.narrow(catalog, Scores(numbers, np.zeros(len(numbers)))).numbers
        if len(rows) < _CANDIDATES or 2 * len(numbers) > len(rows):
            break
    return {number: found[number] for number in numbers.tolist()}


def _places(
    ordered: NDArray[np.intp], numbers: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each number belongs in an ascending array, and whether it is there."""
    places = ordered.searchsorted(numbers)
    is_there = (
        ordered.take(places, mode="clip") == numbers if len(ordered) else np.zeros(len(numbers), np.bool_)
    )
    return places, is_there
