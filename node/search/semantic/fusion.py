"""One relevance from two scores: the share of the query's words that a memory has, and a cosine.

The share counts more than in proportion, since one shared word is often chance and several are not.
"""

from concurrent.futures import Future
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hivenode.node.access.reader import ScopedReader
from hivenode.node.search.bm25 import Scores
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.greatest import greatest
from hivenode.node.search.ranking import Filter
from hivenode.node.search.semantic.vectors import Vectors
from hivenode.node.search.text_terms import MAY_BE_FOREIGN, beyond_an_english_model

_CANDIDATES = 200
# If the filter rejects most of the nearest memories, the furthest of them matter, and are sought this much
# harder.
_EFFORT_IF_FILTERED = 6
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
    # The documents that the model has measured, in ascending order, and each one's cosine with the query.
    measured: NDArray[np.intp]
    cosines: NDArray[np.float64]

    def similarity(self, number: int) -> float | None:
        [place], [is_there] = _places(self.measured, np.array([number]))
        return round(float(self.cosines[place]), 4) if is_there else None


def fuse(
    reader: ScopedReader,
    catalog: Catalog,
    vectors: Vectors,
    only: Filter,
    text: str,
    embedding: Future[NDArray[np.float32]],
    shares: Scores,
) -> Fusion:
    """The text's `embedding` is still being made, so the work that does not need it comes first."""
    leading = greatest(shares.values, _CANDIDATES)
    leaders = shares.numbers[leading]
    documents = catalog.rows.take(leaders)
    leaders_rows = vectors.rows_of_changed(documents["memory"], documents["change"])
    # The share to the power of 1.5. A query can match a large part of the hive, so this is done in place.
    fused = np.sqrt(shares.values)
    fused *= shares.values
    fused *= _WORDS_WEIGHT
    fused += OFFSET

    centre, query = vectors.centre(only.projects), embedding.result()
    near, near_rows = _nearest(reader, catalog, vectors, only, query - centre)
    measured, firsts = np.unique(np.concatenate([near, leaders[leaders_rows >= 0]]), return_index=True)
    rows = np.concatenate([near_rows, leaders_rows[leaders_rows >= 0]])[firsts]
    if not vectors.model.is_multilingual and catalog.lists(MAY_BE_FOREIGN).size:
        is_readable = ~catalog.have_any(measured, [beyond_an_english_model(text)])
        measured, rows = measured[is_readable], rows[is_readable]
    cosines, centred = vectors.cosines(rows, query, centre)
    is_related = cosines >= _RELATED
    # A memory that has no vector yet, or that the model cannot read, is taken to mean what its words suggest.
    unmeasured = leading[~_places(measured, leaders)[1]]
    if not is_related.any() and not len(unmeasured) and shares.values[leading[:1]].sum() < _WORDS_ALONE:
        return Fusion(Scores(measured[:0], np.zeros(0)), measured, cosines)

    fused[unmeasured] += np.minimum(shares.values[unmeasured], 1) / 2
    places, has_words = _places(shares.numbers, measured)
    fused[places[has_words]] = np.maximum(fused[places[has_words]] + centred[has_words], _LEAST)
    is_added = is_related & ~has_words
    # The order of the scores does not matter from here on, so those without words go last.
    numbers = np.concatenate([shares.numbers, measured[is_added]])
    fused = np.concatenate([fused, np.maximum(OFFSET + centred[is_added], _LEAST)])
    return Fusion(Scores(numbers, fused), measured, cosines)


def _nearest(
    reader: ScopedReader, catalog: Catalog, vectors: Vectors, only: Filter, vector: NDArray[np.float32]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Those of the nearest memories that pass the filter: their documents' numbers, and their rows."""
    admits = only.population(catalog).admits
    for effort in (1, _EFFORT_IF_FILTERED):
        rows = vectors.nearest_rows(vector, only.projects, _CANDIDATES, effort=effort)
        numbers = catalog.numbers_of(vectors.changes[rows])
        # The embedder may not have come to a memory's last change yet.
        if (unsure := np.flatnonzero(numbers < 0)).size:
            changes = list(map(reader.last_change_of, vectors.ids_of(rows[unsure])))
            numbers[unsure] = catalog.numbers_of(np.array(changes, np.uint32))
        kept = np.flatnonzero(numbers >= 0)
        if admits is not None:
            kept = kept[admits[catalog.groups[numbers[kept]]]]
        # Each goes through the filter with its row for a score.
        passed = only.narrow(catalog, Scores(numbers[kept], rows[kept].astype(np.float64)))
        if len(rows) < _CANDIDATES or 2 * len(passed.numbers) > len(rows):
            break
    return passed.numbers, passed.values.astype(np.intp)


def _places(
    ordered: NDArray[np.intp], numbers: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each number belongs in an ascending array, and whether it is there."""
    places = ordered.searchsorted(numbers)
    is_there = (
        ordered.take(places, mode="clip") == numbers if len(ordered) else np.zeros(len(numbers), np.bool_)
    )
    return places, is_there
