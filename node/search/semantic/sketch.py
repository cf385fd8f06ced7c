"""A rough copy of many vectors, which quickly picks the few hundred that are worth comparing exactly.

It is faiss's "fast scan" of product-quantised codes. Each run of six dimensions is replaced by the nearest of
16 patterns, which are learned from a sample. A vector of 384 dimensions then takes 32 bytes, and the
processor looks up 32 vectors' patterns in one instruction.

Nothing is taken out of a sketch. A row whose vector changes is added again, and a search says which rows
count.
"""

import logging
import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_DIMENSIONS_PER_CODE = 6
_TRAINING_ROUNDS = 10
# From this size on, a sketch is divided into this many lists of similar vectors. A search among all the rows
# reads only the nearest lists, this share of them. One among fewer rows reads more, up to every list.
DIVIDED_FROM = 400_000
_LISTS, _SHARE_READ = 256, 0.4

log = logging.getLogger(__name__)


@cache
def library() -> Any:
    """faiss, or None where it is not installed. It takes about 30 MB, so only a large hive loads it."""
    # It would tell of each instruction set that it tries.
    logging.getLogger("faiss").setLevel(logging.WARNING)
    try:
        import faiss
    except ImportError as error:
        log.warning("search by meaning compares every vector, which is slow in a large hive: %s", error)
        return None
    return faiss


class Sketch:
    """Only one thread at a time may use it."""

    def __init__(self, sample: NDArray[np.float32], size: int) -> None:
        """Learn the patterns from some thousands of the `size` vectors that it will hold."""
        codes = -(-sample.shape[1] // _DIMENSIONS_PER_CODE)
        self._width = codes * _DIMENSIONS_PER_CODE
        # Even with one list it is an inverted file, since a plain index cannot always search chosen rows.
        self._lists = _LISTS if size >= DIVIDED_FROM else 1
        self._index = library().index_factory(
            self._width, f"IVF{self._lists},PQ{codes}x4fs", library().METRIC_INNER_PRODUCT
        )
        self._index.pq.cp.niter = _TRAINING_ROUNDS
        self._index.cp.max_points_per_centroid = len(sample)
        self._index.train(self._prepared(sample))

    @property
    def size(self) -> int:
        return int(self._index.ntotal)

    def add(self, rows: NDArray[np.intp], vectors: NDArray[np.float32]) -> None:
        self._index.add_with_ids(self._prepared(vectors), rows)

    def best(
        self, vector: NDArray[np.float32], count: int, among: NDArray[np.uint8] | None, share: float
    ) -> NDArray[np.intp]:
        """About the rows whose products with a vector are greatest. A row may be given twice.

        `among` has a bit for each row, lowest first, that says whether it may be chosen. That is so for
        `share` of the rows.
        """
        selector = None if among is None else library().IDSelectorBitmap(among)
        options = library().SearchParametersIVF()
        options.sel, options.nprobe = selector, min(math.ceil(self._lists * _SHARE_READ / share), self._lists)
        [rows] = self._index.search(self._prepared(vector[None]), count, params=options)[1]
        return rows[rows >= 0]  # type: ignore[no-any-return]

    def _prepared(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        # faiss would keep a thread spinning on every core. Each of our threads has its own setting.
        library().omp_set_num_threads(1)
        missing = self._width - vectors.shape[1]
        return np.pad(vectors, ((0, 0), (0, missing))) if missing else vectors
