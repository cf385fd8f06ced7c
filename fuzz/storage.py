"""An in-memory `Storage` that is as strict as the real one, and counts its reads."""

from contextlib import contextmanager

from sortedcontainers import SortedDict

from hivenode.crdt.storage import Table

_KEY_BYTES = 511  # LMDB's limit.


class MemoryStorage:
    def __init__(self):
        # Gets, scans, and the pairs that scans yield.
        self.reads = 0
        self._tables = {table: SortedDict() for table in Table}
        self._edits = dict.fromkeys(Table, 0)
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
        other._tables = {table: pairs.copy() for table, pairs in self._tables.items()}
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
        pairs, edits = self._tables[table], self._edits[table]
        for key in pairs.irange(prefix + start):
            if not key.startswith(prefix):
                return
            self.reads += 1
            yield key, pairs[key]
            assert self._edits[table] == edits, f"{table} changed during a scan"

    def _write(self, table, key, value):
        assert self._undo is not None, "a write outside a transaction"
        self._undo.append((table, key, self._tables[table].get(key)))
        self._set(table, key, value)

    def _set(self, table, key, value):
        self._edits[table] += 1
        if value is None:
            self._tables[table].pop(key, None)
        else:
            self._tables[table][key] = value
