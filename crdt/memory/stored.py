"""The stored views, and the numbered list of their changes. All of it can be rebuilt from the set."""

import hashlib
import struct
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from hivenode.crdt.memory.fold import Fold
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.storage import Storage, Table

# Raise this whenever the fold or a stored shape changes, and each node rebuilds its views when it starts.
VERSION = 1

_TOTALS = b"views"
_CHANGE = struct.Struct(">16sQ")


class Totals(msgspec.Struct, array_like=True):
    version: int = 0
    last_change: int = 0
    visible: int = 0
    # The sum of the views' hashes, which one change can update without reading the others.
    checksum: bytes = bytes(32)


class Change(NamedTuple):
    number: int
    memory: bytes
    previous: int  # The number of that memory's change before this one, or 0.


class _Folded(msgspec.Struct, array_like=True):
    kept: list[bytes] = []
    memories: list[bytes] = []


_encode = msgspec.msgpack.Encoder().encode
_decode_view = msgspec.msgpack.Decoder(MemoryView).decode
_decode_folded = msgspec.msgpack.Decoder(_Folded).decode
_decode_totals = msgspec.msgpack.Decoder(Totals).decode


class StoredViews:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def get(self, memory: bytes) -> MemoryView | None:
        record = self._storage.get(Table.MEMORIES, memory)
        return None if record is None else _decode_view(record[8:])

    def all(self) -> Iterator[MemoryView]:
        return (_decode_view(record[8:]) for _, record in self._storage.scan(Table.MEMORIES))

    def starting_with(self, hex_prefix: str) -> Iterator[MemoryView]:
        lowest = bytes.fromhex(hex_prefix.ljust(32, "0"))
        for memory, record in self._storage.scan(Table.MEMORIES, start=lowest):
            if not memory.hex().startswith(hex_prefix):
                return
            yield _decode_view(record[8:])

    def marked(self, mark: str) -> Iterator[MemoryView]:
        keys = self._storage.scan(Table.MARKS, _mark_prefix(mark))
        return (view for key, _ in keys if (view := self.get(key[16:])))

    def changes_after(self, number: int) -> Iterator[Change]:
        for key, record in self._storage.scan(Table.CHANGES, start=(number + 1).to_bytes(8)):
            yield Change(int.from_bytes(key), *_CHANGE.unpack(record))

    def left_by(self, number: int) -> MemoryView | None:
        """The view that a change produced, unless a later change has replaced it."""
        key = number.to_bytes(8)
        change = self._storage.get(Table.CHANGES, key)
        record = change and self._storage.get(Table.MEMORIES, change[:16])
        return _decode_view(record[8:]) if record and record[:8] == key else None

    def totals(self) -> Totals:
        record = self._storage.get(Table.META, _TOTALS)
        return Totals() if record is None else _decode_totals(record)

    def checksum(self) -> bytes:
        return self.totals().checksum

    def kept(self, subject: bytes) -> list[bytes]:
        return self._folded(subject).kept

    def _folded(self, subject: bytes) -> _Folded:
        record = self._storage.get(Table.FOLDS, subject)
        return _Folded() if record is None else _decode_folded(record)

    def save(self, subject: bytes, fold: Fold) -> None:
        views = {view.id: view for view in fold.memories}
        totals = self.totals()
        for memory in dict.fromkeys([*self._folded(subject).memories, *views]):
            self._save_view(totals, memory, views.get(memory))
        self._storage.put(Table.META, _TOTALS, _encode(totals))
        self._storage.put(Table.FOLDS, subject, _encode(_Folded(fold.kept, list(views))))

    def _save_view(self, totals: Totals, memory: bytes, view: MemoryView | None) -> None:
        record = self._storage.get(Table.MEMORIES, memory) or b""
        previous, old, new = int.from_bytes(record[:8]), record[8:], _encode(view) if view else b""
        if new == old:
            return
        totals.last_change += 1
        was = _decode_view(old) if old else None
        totals.visible += bool(view and not view.is_hidden) - bool(was and not was.is_hidden)
        self._move_marks(memory, was.marks if was else set(), view.marks if view else set())
        totals.checksum = ((int.from_bytes(totals.checksum) - _hash(old) + _hash(new)) % 2**256).to_bytes(32)
        key = totals.last_change.to_bytes(8)
        self._storage.put(Table.CHANGES, key, _CHANGE.pack(memory, previous))
        if view is None:
            self._storage.delete(Table.MEMORIES, memory)
        else:
            self._storage.put(Table.MEMORIES, memory, key + new)

    def _move_marks(self, memory: bytes, old: set[str], new: set[str]) -> None:
        for mark in old - new:
            self._storage.delete(Table.MARKS, _mark_prefix(mark) + memory)
        for mark in new - old:
            self._storage.put(Table.MARKS, _mark_prefix(mark) + memory, b"")

    def clear(self) -> None:
        for table in (Table.FOLDS, Table.MEMORIES, Table.MARKS, Table.CHANGES):
            self._storage.clear(table)
        self._storage.put(Table.META, _TOTALS, _encode(Totals(VERSION)))


def _hash(encoded_view: bytes) -> int:
    return int.from_bytes(hashlib.sha256(encoded_view).digest()) if encoded_view else 0


def _mark_prefix(mark: str) -> bytes:
    return hashlib.sha256(mark.encode()).digest()[:16]
