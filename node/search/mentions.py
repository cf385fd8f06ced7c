"""Which memories have a label or mention a name, from the catalog.

Like it, this belongs to the event loop.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.kinds import BODY_KINDS
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.documents import label_term
from hivenode.node.search.ranking import Filter
from hivenode.node.text.analyser import terms

# Why a document is a candidate, from the weakest sign to the strongest.
_HAS_THE_WORDS, _HAS_THE_NAME, _HAS_THE_LABEL = 1, 2, 3


class Candidate(NamedTuple):
    memory: bytes
    # Whether it has one of the labels, or one of the names was found in it. If not, it has a name's words.
    is_certain: bool


def _found(
    catalog: Catalog, among: Filter, labels: Iterable[str], names: Collection[str]
) -> tuple[NDArray[np.intp], NDArray[np.int8]]:
    """The documents that have a label, a name or every word of a name, and for each its strongest sign."""
    signs = np.zeros(catalog.size, np.int8)
    for name in names:
        if words := terms(" ".join(re.split(r"[\s_-]+", name.lower())), is_query=True):
            signs[np.logical_and.reduce([catalog.has_any([word]) for word in words])] = _HAS_THE_WORDS
    signs[catalog.has_any(label_term("name", name) for name in names)] = _HAS_THE_NAME
    signs[catalog.has_any(labels)] = _HAS_THE_LABEL
    numbers, admits = np.flatnonzero(signs), among.population(catalog).admits
    numbers = numbers if admits is None else numbers[admits[catalog.groups[numbers]]]
    return numbers, signs[numbers]


def count_by_kind(
    catalog: Catalog, among: Filter, labels: Iterable[str], names: Collection[str]
) -> Counter[str]:
    """How many `candidates` there are of each kind."""
    numbers, _ = _found(catalog, among, labels, names)
    counts = np.bincount(catalog.rows["kind"][numbers]).tolist()
    return Counter({BODY_KINDS.view_kinds[kind]: count for kind, count in enumerate(counts) if count})


def candidates(
    catalog: Catalog, among: Filter, labels: Iterable[str], names: Collection[str] = (), *, most: int
) -> tuple[Iterator[Candidate], int]:
    """The first `most` memories that have a label, a name or every word of a name, and how many there are.

    They come in that order, then the best backed first, and then the newest, so equal replicas give the same
    order. The words may be in any order, so the caller must read a memory that is not certain.
    """
    numbers, signs = _found(catalog, among, labels, names)
    count, rows = len(numbers), catalog.rows
    standing = (rows["base"][numbers] * 1_000).astype(np.int64) + signs.astype(np.int64) * 4_000
    ranks = standing << 48 | rows["stated_ms"][numbers].clip(0)
    if count > most:
        is_kept = ranks >= np.partition(ranks, -most)[-most]
        numbers, signs, ranks = numbers[is_kept], signs[is_kept], ranks[is_kept]
    ranked = sorted(zip((-ranks).tolist(), rows["memory"][numbers].tolist(), signs.tolist(), strict=True))
    return (Candidate(memory, sign > _HAS_THE_WORDS) for _, memory, sign in ranked[:most]), count
