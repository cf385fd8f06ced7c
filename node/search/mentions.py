"""Which memories have a label or mention a name, from the catalog.

Like it, this belongs to the event loop.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.kinds import BODY_KINDS
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.ranking import Filter
from hivenode.node.text.analyser import terms


def _found(
    catalog: Catalog, among: Filter, labels: Iterable[str], names: Iterable[str]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The documents that have a label or every word of a name, and by number whether one has a label."""
    is_labelled = catalog.has_any(labels)
    is_found = is_labelled.copy()
    for name in names:
        if words := terms(" ".join(re.split(r"[\s_-]+", name.lower())), is_query=True):
            is_found |= np.logical_and.reduce([catalog.has_any([word]) for word in words])
    numbers, admits = np.flatnonzero(is_found), among.population(catalog).admits
    return numbers if admits is None else numbers[admits[catalog.groups[numbers]]], is_labelled


def count_by_kind(
    catalog: Catalog, among: Filter, labels: Iterable[str], names: Iterable[str]
) -> Counter[str]:
    """How many `candidates` there are of each kind."""
    numbers, _ = _found(catalog, among, labels, names)
    counts = np.bincount(catalog.rows["kind"][numbers]).tolist()
    return Counter({BODY_KINDS.view_kinds[kind]: count for kind, count in enumerate(counts) if count})


def candidates(
    catalog: Catalog, among: Filter, labels: Iterable[str], names: Iterable[str] = (), *, most: int
) -> tuple[Iterator[bytes], int]:
    """The first `most` memories that have one of the labels or every word of a name, and how many there are.

    Those with a label come first, then the best backed, and then the newest, so equal replicas give the same
    order. The words may be in any order, so the caller must read a memory to know that it has the name.
    """
    numbers, is_labelled = _found(catalog, among, labels, names)
    count, rows = len(numbers), catalog.rows
    standing = rows["base"][numbers] * 1_000 + is_labelled[numbers] * 4_000
    ranks = standing.astype(np.int64) << 48 | rows["stated_ms"][numbers].clip(0)
    if count > most:
        is_kept = ranks >= np.partition(ranks, -most)[-most]
        numbers, ranks = numbers[is_kept], ranks[is_kept]
    ranked = sorted(zip((-ranks).tolist(), rows["memory"][numbers].tolist(), strict=True))
    return (memory for _, memory in ranked[:most]), count
