"""Numbers ids in the order of their arrival. It takes a quarter of the memory of a dictionary and a list."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = Sequence[bytes] | NDArray[Any]
"""Ids of 16 bytes, as a list or as an array."""

# The newest ids wait in a dictionary until there are this many, and this share of the older ones.
_RECENT, _RECENT_SHARE = 4_096, 1 / 32


def as_array(ids: Ids) -> NDArray[np.void]:
    return ids if isinstance(ids, np.ndarray) else np.frombuffer(b"".join(ids), "V16")


def with_room(array: NDArray[Any], size: int) -> NDArray[Any]:
    """The array itself if it is long enough, and otherwise a copy with zeros and some room to spare."""
    if size <= len(array):
        return array
    return np.concatenate([array, np.zeros(size + size // 8 - len(array), array.dtype)])


class IdTable:
    def __init__(self) -> None:
        self.size = 0
        # By number, its id. There may be spare room beyond `size`.
        self.ids: NDArray[np.void] = np.zeros(0, "V16")
        # The older ids in order, as strings since NumPy compares those fastest, and the number of each.
        self._sorted: NDArray[np.bytes_] = np.zeros(0, "S16")
        self._numbers: NDArray[np.int32] = np.zeros(0, np.int32)
        self._recent: dict[bytes, int] = {}

    def numbers_of(self, ids: Ids) -> NDArray[np.intp]:
        """Each id's number, or -1 if it has none."""
        ids = as_array(ids)
        numbers = np.full(len(ids), -1, np.intp)
        if len(self._sorted):
            keys = ids.view("S16")
            places = self._sorted[:-1].searchsorted(keys)
            np.copyto(numbers, self._numbers[places], where=self._sorted[places] == keys)
        unknown = np.flatnonzero(numbers < 0)
        numbers[unknown] = [self._recent.get(each, -1) for each in ids[unknown].tolist()]
        return numbers

    def extend(self, ids: NDArray[np.void]) -> None:
        """Give the next numbers to ids that differ from each other and from every earlier one."""
        first, self.size = self.size, self.size + len(ids)
        self.ids = with_room(self.ids, self.size)
        self.ids[first : self.size] = ids
        older = len(self._sorted)
        if self.size - older < max(_RECENT, older * _RECENT_SHARE):
            self._recent.update(zip(ids.tolist(), range(first, self.size), strict=True))
            return
        keys = self.ids[older : self.size].view("S16")
        order = keys.argsort()
        places = self._sorted.searchsorted(keys[order])
        self._sorted = np.insert(self._sorted, places, keys[order])
        self._numbers = np.insert(self._numbers, places, older + order)
        self._recent.clear()
