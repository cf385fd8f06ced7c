"""The vectors of a hive's memories, or of the sources' passages, and the search for the nearest.

Theory of operation
-------------------

Each id has a *row*, which is its own for as long as the node runs. The row holds its vector at a byte to a
dimension (`matrix.py`), and indexes the arrays of lengths and projects here. All of this is a copy of what is
stored, and is made again at each start.

A search is among the rows of some projects, a `Selection`. If those are few, the query is multiplied with
each of them. Otherwise a sketch (`sketch.py`) proposes a shortlist, and the query is multiplied with those
and with the newest rows, which the sketch does not have yet. So every similarity is exact, and all that the
sketch can do wrong is to leave out a candidate, nearly always one of the furthest.

It belongs to the event loop.
"""

import asyncio
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.views.stored import project_code
from hivenode.node.access.scope import Projects
from hivenode.node.search.greatest import greatest
from hivenode.node.search.semantic.id_table import Ids, IdTable, as_array, with_room
from hivenode.node.search.semantic.matrix import Matrix
from hivenode.node.search.semantic.model import Model
from hivenode.node.search.semantic.sketch import Sketch, library

# A sketch is made once there are this many rows.
SKETCHED_FROM = 8_192

# Blocks of this many rows stay in the processor's cache while they are widened to floats.
_BLOCK = 256
# How many vectors a centre is the mean of, and how many a sketch learns from.
_CENTRE_SAMPLE, _SKETCH_SAMPLE = 1_024, 4_096
# A large sketch has more to learn, so its sample has at least one vector in this many.
_LONGEST_SAMPLE_STEP = 40
# The mean of a handful of vectors is unreliable, so it is pulled towards zero as if there were this many
# more, all zero.
_FEW = 20
# A shortlist has this many rows for each one that is wanted, and this many more.
_SHORTLIST_FACTOR, _SHORTLIST_SPARE = 1.5, 220
# Searching a sketch costs about as much as multiplying this many rows, and this share of all of them.
_SKETCH_COST, _SKETCH_COST_SHARE = 2_000, 1 / 100
# Rows join the sketch once this many are waiting.
_SKETCHED_AT_ONCE = 64
# A sketch is learned anew once it has grown by this factor, since the memories' subjects drift.
_SKETCH_GROWTH = 4
_REMEMBERED_SELECTIONS = 64


def quantised(vector: NDArray[np.float32]) -> bytes:
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


class Selection:
    """The rows of some projects that have a vector. It is kept between searches, and grows with the rows."""

    def __init__(self, projects: Projects) -> None:
        self.codes = None if projects is None else np.array(list(map(project_code, projects)), np.uint64)
        # A bit for each of the first `seen` rows, lowest first, and how many of those bits are set.
        self.bits: NDArray[np.uint8] = np.zeros(0, np.uint8)
        self.seen = self.size = 0
        # The size at which its centre was last worked out, and that centre.
        self.centre: tuple[int, NDArray[np.float32]] | None = None

    def catch_up(self, scales: NDArray[np.float32], projects: NDArray[np.uint64], end: int) -> None:
        first = self.seen // 8 * 8
        is_in = scales[first:end] > 0
        if self.codes is not None:
            is_in &= np.isin(projects[first:end], self.codes)
        self.bits = np.concatenate([self.bits[: first // 8], np.packbits(is_in, bitorder="little")])
        self.size += int(np.count_nonzero(is_in[self.seen - first :]))
        self.seen = end

    def rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.unpackbits(self.bits, bitorder="little").view(np.bool_))

    def has(self, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        return np.asarray(self.bits[rows >> 3] >> (rows & 7) & 1, np.bool_)


class Vectors:
    def __init__(self, model: Model, folder: Path | None = None) -> None:
        """`folder` is where a large matrix may have its file."""
        self.model = model
        self._ids = IdTable()
        self._matrix = Matrix(model.dimensions, folder)
        # By row, one over its vector's length, or 0 if its memory is gone.
        self._scales: NDArray[np.float32] = np.zeros(0, np.float32)
        self._projects: NDArray[np.uint64] = np.zeros(0, np.uint64)
        # By row, the last change that its memory is known to have had, or 0. It saves asking the store.
        self.changes: NDArray[np.uint32] = np.zeros(0, np.uint32)
        # The reverse: by change, its memory's row plus one, or 0 if that is not known.
        self._rows_by_change: NDArray[np.int32] = np.zeros(1, np.int32)
        self._selections: dict[Projects, Selection] = {}
        self._sketch: Sketch | None = None
        # The size at which a sketch is next made.
        self._sketch_due = SKETCHED_FROM
        # The sketch has the rows before this one, apart from those that have changed since.
        self._sketched = 0
        self._changed: list[int] = []

    def put(self, memory: bytes, project: str | None, data: bytes) -> None:
        codes = np.array([project_code(project)], np.uint64)
        self.put_all([memory], codes, np.frombuffer(data, np.int8)[None])

    def put_all(
        self, ids: Ids, project_codes: NDArray[np.uint64], matrix: NDArray[np.int8], changes: Any = 0
    ) -> None:
        """Add or replace the vectors of some ids, which must differ from each other."""
        ids, first = as_array(ids), self._ids.size
        rows = self._ids.numbers_of(ids)
        is_new = rows < 0
        for at in np.flatnonzero(~is_new).tolist():
            row = int(rows[at])
            if self._projects[row] != project_codes[at] or (self._matrix.rows[row] != matrix[at]).any():
                self._matrix.write(row, matrix[at : at + 1])
                self._selections.clear()
                self._changed.append(row)
        self._matrix.write(first, matrix[is_new])
        self._ids.extend(ids[is_new])
        rows[is_new] = np.arange(first, end := self._ids.size)
        self._scales, self._projects, self.changes = (
            with_room(column, end) for column in (self._scales, self._projects, self.changes)
        )
        self._scales[rows] = 1 / np.linalg.norm(matrix.astype(np.float32), axis=1)
        self._projects[rows], self.changes[rows] = project_codes, changes
        self._rows_by_change = with_room(self._rows_by_change, int(np.max(changes)) + 2)
        self._rows_by_change[self.changes[rows]] = rows + 1

    def drop_all(self, ids: Ids) -> None:
        rows = self.rows_of(ids)
        for row in rows[rows >= 0].tolist():
            self._matrix.write(row, np.zeros((1, self.model.dimensions), np.int8))
            self._scales[row] = 0
            self._selections.clear()

    async def update_sketch(self) -> None:
        """Whoever puts vectors calls this afterwards, one call at a time. It only speeds up searches."""
        if max(self._ids.size, self._sketch.size if self._sketch else 0) >= self._sketch_due:
            end, changed = self._ids.size, len(self._changed)
            self._sketch_due = _SKETCH_GROWTH * end
            # A row that changes meanwhile may be read torn, but it is then listed in `_changed`.
            self._sketch = await asyncio.to_thread(self._new_sketch, end)
            self._sketched, self._changed = end, self._changed[changed:]
        if not self._sketch:
            self._changed.clear()
        while self._sketch and self._ids.size - self._sketched + len(self._changed) >= _SKETCHED_AT_ONCE:
            changed_rows, self._changed = self._changed[:_BLOCK], self._changed[_BLOCK:]
            first, self._sketched = self._sketched, min(self._sketched + _BLOCK, self._ids.size)
            rows = np.array([*set(changed_rows), *range(first, self._sketched)], np.intp)
            self._sketch.add(rows, self.units(rows))
            await asyncio.sleep(0)

    def _new_sketch(self, end: int) -> Sketch | None:
        rows = np.flatnonzero(self._scales[:end])
        if library() is None or len(rows) < _SKETCH_COST:
            return None
        step = min(len(rows) // _SKETCH_SAMPLE + 1, _LONGEST_SAMPLE_STEP)
        sketch = Sketch(self.units(rows[::step]), len(rows))
        for block in np.array_split(rows, len(rows) // _SKETCH_SAMPLE + 1):
            sketch.add(block, self.units(block))
        return sketch

    def _selection(self, projects: Projects) -> Selection:
        if (selection := self._selections.get(projects)) is None:
            if len(self._selections) == _REMEMBERED_SELECTIONS:
                self._selections.clear()
            selection = self._selections[projects] = Selection(projects)
        if selection.seen < self._ids.size:
            selection.catch_up(self._scales, self._projects, self._ids.size)
        return selection

    def nearest_rows(
        self, vector: NDArray[np.float32], projects: Projects, count: int, *, effort: int = 1
    ) -> NDArray[np.intp]:
        """The rows of these projects that are nearest to a vector, best first.

        `effort` multiplies the length of the shortlist, for a caller to whom the furthest of them matter too.
        """
        selection, end = self._selection(projects), self._ids.size
        shortlist = effort * int(_SHORTLIST_FACTOR * count + _SHORTLIST_SPARE)
        if self._sketch and selection.size > max(shortlist, _SKETCH_COST + end * _SKETCH_COST_SHARE):
            rows = np.array([*self._changed, *range(self._sketched, end)], np.intp)
            among = selection.bits if selection.size < end else None
            proposed = self._sketch.best(vector, shortlist, among, selection.size / end / effort)
            rows = distinct(np.concatenate([proposed, rows[selection.has(rows)]]))
        else:
            rows = selection.rows()
        return rows[greatest(self._products(rows, vector)[0], count)]

    def nearest(self, vector: NDArray[np.float32], projects: Projects, count: int) -> list[bytes]:
        return self.ids_of(self.nearest_rows(vector, projects, count))

    def nearest_to(self, memory: bytes, projects: Projects, count: int) -> list[bytes]:
        """The memories that are nearest to one, itself included, best first. It runs on every write."""
        own = self.rows_of([memory])
        return [] if own[0] < 0 else self.nearest(self.units(own)[0], projects, count)

    def centre(self, projects: Projects) -> NDArray[np.float32]:
        """What these projects' memories have in common, which is about the mean of their vectors."""
        selection = self._selection(projects)
        step = selection.size // _CENTRE_SAMPLE + 1
        if selection.centre is None or selection.size - selection.centre[0] >= step:
            sample = selection.rows()[::step]
            selection.centre = selection.size, self.units(sample).sum(axis=0) / (len(sample) + _FEW)
        return selection.centre[1]

    def cosine(self, one: bytes, other: bytes) -> float | None:
        """The cosine of two memories' vectors, or None if either has no vector yet."""
        rows = self.rows_of([one, other])
        if rows.min() < 0:
            return None
        first, second = self.units(rows)
        return float(first @ second)

    def units(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        units = self._matrix.rows.take(rows, axis=0).astype(np.float32)
        units *= self._scales[rows, None]
        return units

    def cosines(
        self, rows: NDArray[np.intp], query: NDArray[np.float32], centre: NDArray[np.float32]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The rows' cosines with a query: as they are, and after taking the centre away from both."""
        plain, to_centre = self._products(rows, query, centre).astype(np.float64)
        offset = query - centre
        # A row has unit length, so these products give its distance from the centre.
        squares = np.maximum(1 - 2 * to_centre + float(centre @ centre), 1e-9) * float(offset @ offset)
        return plain, (plain - to_centre - float(centre @ offset)) / np.sqrt(squares)

    def _products(self, rows: NDArray[np.intp], *vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """For each of the vectors, its product with each row's vector of unit length."""
        products = np.empty((len(vectors), len(rows)), np.float32)
        for at in range(0, len(rows), _BLOCK):
            block = self._matrix.rows.take(rows[at : at + _BLOCK], axis=0).astype(np.float32)
            for own, vector in zip(products, vectors, strict=True):
                np.matmul(block, vector, out=own[at : at + _BLOCK])
        return products * self._scales[rows]

    def rows_of(self, ids: Ids) -> NDArray[np.intp]:
        """Each id's row, or -1 if it has no vector."""
        rows = self._ids.numbers_of(ids)
        return np.where(self._scales[rows] > 0, rows, -1) if self._ids.size else rows

    def rows_of_changed(self, ids: NDArray[np.void], changes: NDArray[np.uint64]) -> NDArray[np.intp]:
        """The same in a fraction of the time, given a change that each memory has had."""
        # The last place is always 0, and stands for every change beyond it.
        rows = self._rows_by_change.take(changes.astype(np.intp), mode="clip").astype(np.intp) - 1
        if self._ids.size and (unsure := np.flatnonzero((rows < 0) | (self._scales[rows] == 0))).size:
            rows[unsure] = self.rows_of(ids[unsure])
        return rows

    def ids_of(self, rows: NDArray[np.intp]) -> list[bytes]:
        return self._ids.ids[rows].tolist()  # type: ignore[no-any-return]


def distinct(values: NDArray[np.intp]) -> NDArray[np.intp]:
    """The values in ascending order, once each. `np.unique` is several times slower."""
    values = np.sort(values)
    return np.concatenate([values[:1], values[1:][values[1:] > values[:-1]]])
