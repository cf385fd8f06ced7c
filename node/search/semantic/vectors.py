"""The memories' vectors in memory, a byte to a dimension."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.views.stored import project_code
from hivenode.node.access.scope import Projects
from hivenode.node.search.semantic.model import Model

# Blocks of this many rows stay in the processor's cache while they are widened to floats.
_BLOCK = 1_024
# The mean of a handful of vectors is unreliable, so it is pulled towards zero as if there were this many
# more, all zero.
_FEW = 20


def quantised(vector: NDArray[np.float32]) -> bytes:
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


class Vectors:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._rows: dict[bytes, int] = {}
        self.memories: list[bytes] = []
        self._matrix = np.zeros((0, model.dimensions), np.int8)
        # One over each row's length, or 0 if its memory is gone.
        self._scales = np.zeros(0, np.float32)
        self._projects = np.zeros(0, np.uint64)

    def put(self, memory: bytes, project: str | None, data: bytes) -> None:
        row = self._rows.setdefault(memory, len(self.memories))
        if row == len(self.memories):
            self.memories.append(memory)
        if row == len(self._scales):
            more = row // 4 + _BLOCK
            self._matrix = np.pad(self._matrix, ((0, more), (0, 0)))
            self._scales, self._projects = np.pad(self._scales, (0, more)), np.pad(self._projects, (0, more))
        self._matrix[row] = vector = np.frombuffer(data, np.int8)
        self._scales[row], self._projects[row] = 1 / np.linalg.norm(vector), project_code(project)

    def drop(self, memory: bytes) -> None:
        if (row := self._rows.get(memory)) is not None:
            self._matrix[row], self._scales[row] = 0, 0

    def query(self, text: str, projects: Projects) -> "VectorQuery":
        there = self._scales > 0
        if projects is not None:
            there &= np.isin(self._projects, np.array(list(map(project_code, projects)), np.uint64))
        return VectorQuery(self, self.model.embed(text), there.nonzero()[0])

    def units(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        return self._matrix[rows] * self._scales[rows, None]

    def products(self, rows: NDArray[np.intp], vector: NDArray[np.float32]) -> NDArray[np.float32]:
        blocks = [
            self._matrix[rows[at : at + _BLOCK]].astype(np.float32) @ vector
            for at in range(0, len(rows), _BLOCK)
        ]
        return np.concatenate([np.zeros(0, np.float32), *blocks]) * self._scales[rows]  # type: ignore[no-any-return]

    def row_of(self, memory: bytes) -> int | None:
        row = self._rows.get(memory)
        return row if row is not None and self._scales[row] else None


class Similarity(NamedTuple):
    plain: float
    # The cosine after taking away what all of the project's memories have in common.
    centred: float


class VectorQuery:
    """One query against the memories of some projects."""

    def __init__(self, vectors: Vectors, query: NDArray[np.float32], rows: NDArray[np.intp]) -> None:
        self._vectors = vectors
        self._query = query
        self._rows = rows
        sample = rows[:: len(rows) // _BLOCK + 1]
        self._centre = vectors.units(sample).sum(axis=0) / (len(sample) + _FEW)

    def nearest(self, count: int) -> list[bytes]:
        rows = self._rows
        if len(rows) > count:
            rows = rows[
                np.argpartition(self._vectors.products(rows, self._query - self._centre), -count)[-count:]
            ]
        return [self._vectors.memories[row] for row in rows]

    def similarities(self, memories: Sequence[bytes]) -> dict[bytes, Similarity]:
        """Each memory's similarity to the query. Memories that have no vector are left out."""
        rows = {memory: row for memory in memories if (row := self._vectors.row_of(memory)) is not None}
        units = self._vectors.units(np.array(list(rows.values()), np.intp))
        offsets, query = units - self._centre, self._query - self._centre
        centred = offsets @ query / (np.linalg.norm(offsets, axis=1) * np.linalg.norm(query))
        return dict(zip(rows, map(Similarity, (units @ self._query).tolist(), centred.tolist()), strict=True))
