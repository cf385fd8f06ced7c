"""A bounded cache whose entries last for as long as the files that they came from are unchanged."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")
Stamp = tuple[int, int, int, int] | None


def stamp_from(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def stamp_of(path: str) -> Stamp:
    """A value that changes when the file does. It is None if there is no such file."""
    try:
        return stamp_from(os.lstat(path))
    except OSError:
        return None


class Cache(Generic[T]):
    """It drops the least recently used entries first, and is safe to share between threads."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._entries: OrderedDict[Hashable, tuple[object, T, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, version: object = None) -> T | None:
        with self._lock:
            entry = self._entries.get(key)
            if entry is None or entry[0] != version:
                return None
            self._entries.move_to_end(key)
            return entry[1]

    def put(self, key: Hashable, version: object, value: T, weight: int = 1) -> T:
        with self._lock:
            if replaced := self._entries.pop(key, None):
                self._room += replaced[2]
            self._entries[key] = version, value, weight
            self._room -= weight
            while self._room < 0:
                self._room += self._entries.popitem(last=False)[1][2]
        return value

    def remember(self, key: Hashable, version: object, compute: Callable[[], T]) -> T:
        """The lock is not held while computing, so a slow answer keeps no other thread past its deadline."""
        known = self.get(key, version)
        return self.put(key, version, compute()) if known is None else known
