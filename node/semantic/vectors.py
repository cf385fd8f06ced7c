"""The memories' vectors in memory, a byte to a dimension."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.memory.text import project_code
from hivenode.node.access.lens import Projects
from hivenode.node.semantic.model import Model

# Blocks of this many rows stay in the processor's cache while they are widened to floats.
_BLOCK = 1_024


def quantised(vector: NDArray[np.float32]) -> bytes:
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


class Vectors:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._rows: dict[bytes, int] = {}
        self._memories: list[bytes] = []
        self._matrix = np.zeros((0, model.dimensions), np.int8)
        # One over each row's length, or 0 if its memory is gone.
        self._scales = np.zeros(0, np.float32)
        self._projects = np.zeros(0, np.uint64)

    def put(self, memory: bytes, project: str | None, data: bytes) -> None:
        row = self._rows.setdefault(memory, len(self._memories))
        if row == len(self._memories):
            self._memories.append(memory)
        if row == len(self._scales):
            more = row // 4 + _BLOCK
            self._matrix = np.pad(self._matrix, ((0, more), (0, 0)))
            self._scales, self._projects = np.pad(self._scales, (0, more)), np.pad(self._projects, (0, more))
        self._matrix[row] = vector = np.frombuffer(data, np.int8)
        self._scales[row], self._projects[row] = 1 / np.linalg.norm(vector), project_code(project)

    def drop(self, memory: bytes) -> None:
        if (row := self._rows.get(memory)) is not None:
            self._matrix[row], self._scales[row] = 0, 0

    def _cosines(self, rows: NDArray[np.intp], query: NDArray[np.float32]) -> NDArray[np.float32]:
        blocks = [
            self._matrix[rows[at : at + _BLOCK]].astype(np.float32) @ query
            for at in range(0, len(rows), _BLOCK)
        ]
        return np.concatenate([np.zeros(0, np.float32), *blocks]) * self._scales[rows]  # type: ignore[no-any-return]

    def nearest(self, query: NDArray[np.float32], projects: Projects, count: int) -> dict[bytes, float]:
        there = self._scales > 0
        if projects is not None:
            there &= np.isin(self._projects, np.array(list(map(project_code, projects)), np.uint64))
        rows = there.nonzero()[0]
        cosines = self._cosines(rows, query)
        top = np.argpartition(cosines, -count)[-count:] if len(rows) > count else np.arange(len(rows))
        return {
            self._memories[row]: cosine for row, cosine in zip(rows[top], cosines[top].tolist(), strict=True)
        }

    def similarities(self, query: NDArray[np.float32], memories: Sequence[bytes]) -> dict[bytes, float]:
        """For those that have a vector."""
        known = [memory for memory in memories if memory in self._rows and self._scales[self._rows[memory]]]
        rows = np.array([self._rows[memory] for memory in known], np.intp)
        return dict(zip(known, self._cosines(rows, query).tolist(), strict=True))
