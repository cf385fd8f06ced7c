"""An in-memory `Storage` that is as strict as the real one, and counts its reads."""

from bisect import bisect_left, insort
from collections import defaultdict
from contextlib import contextmanager

from hivenode.crdt.log.storage import Table

_KEY_BYTES = 511  # LMDB's limit.


class MemoryStorage:
    def __init__(self):
        # Gets, scans, and the pairs that scans yield.
        self.reads = 0
        # An earlier release may use a table that this one does not.
        self._tables = defaultdict(dict, {table: {} for table in Table})
        self._sorted_keys = defaultdict(list)
        self._edits = defaultdict(int)
        self._undo = None

    @contextmanager
    def transaction(self, *, commit=True):
        """Only a transaction can write. An exception rolls it back, and so does `commit=False`."""
        assert self._undo is None, "transactions do not nest"
        self._undo = []
        is_committed = False
        try:
            yield self
            is_committed = commit
        finally:
            undo, self._undo = self._undo, None
            for table, key, value in [] if is_committed else reversed(undo):
                self._set(table, key, value)

    def copy(self):
        assert self._undo is None, "only committed state can be copied"
        other = MemoryStorage()
        other._tables |= {table: pairs.copy() for table, pairs in self._tables.items()}
        other._sorted_keys |= {table: keys.copy() for table, keys in self._sorted_keys.items()}
        return other

    def dump(self):
        return {table: dict(pairs) for table, pairs in self._tables.items()}

    def get(self, table, key):
        self.reads += 1
        return self._tables[table].get(key)

    def put(self, table, key, value):
        assert 0 < len(key) <= _KEY_BYTES and isinstance(value, bytes)
        self._write(table, key, value)

    def delete(self, table, key):
        self._write(table, key, None)

    def clear(self, table):
        for key in list(self._tables[table]):
            self._write(table, key, None)

    def scan(self, table, prefix=b"", start=b""):
        self.reads += 1
        pairs, keys, edits = self._tables[table], self._sorted_keys[table], self._edits[table]
        for index in range(bisect_left(keys, prefix + start), len(keys)):
            key = keys[index]
            if not key.startswith(prefix):
                return
            self.reads += 1
            yield key, pairs[key]
            assert self._edits[table] == edits, f"{table} changed during a scan"

    def give_way(self):
        """Nothing else runs here."""

    def _write(self, table, key, value):
        assert self._undo is not None, "a write outside a transaction"
        self._undo.append((table, key, self._tables[table].get(key)))
        self._set(table, key, value)

    def _set(self, table, key, value):
        self._edits[table] += 1
        pairs, keys = self._tables[table], self._sorted_keys[table]
        if value is not None:
            if key not in pairs:
                insort(keys, key)
            pairs[key] = value
        elif pairs.pop(key, None) is not None:
            del keys[bisect_left(keys, key)]
