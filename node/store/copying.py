"""A copy of a store that is in use, made in steps between its commits.

It copies values and not pages. LMDB's own compacting copy would stop the writers, and can carry deleted
bytes along in the unused end of a large value's last page.
"""

import shutil
from pathlib import Path

import lmdb

from hivenode.crdt.log.storage import Table
from hivenode.node.right_of_way import RIGHT_OF_WAY
from hivenode.node.store.tables import Tables, Touched, Transaction, open_environment, open_tables

# One step copies about this much. A write waits for one step at most.
_STEP_BYTES = 512 << 10


class StoreCopy:
    def __init__(self, folder: Path, local_left_out: tuple[bytes, ...]) -> None:
        """The node's own records whose keys start with a prefix in `local_left_out` are not copied."""
        # Keys written since the copy began, which the last step copies again.
        self.touched: Touched = set()
        self._folder = folder
        self._local_left_out = local_left_out
        self._env = open_environment(folder, _STEP_BYTES, is_copy=True)
        self._tables = open_tables(self._env)
        # The tables that have yet to be copied, and the key in the first of them at which the next step
        # starts.
        self._remaining = list(Table)
        self._next_key = b""

    def step(self, source_env: lmdb.Environment, source_tables: Tables) -> bool:
        """Copy a little more. Returns True once the copy equals the source, and is on disk and closed."""
        self._env.set_mapsize(2 * source_env.info()["map_size"])
        with source_env.begin() as reading, self._env.begin(write=True) as writing:
            source = Transaction(reading, source_tables, yields_to=RIGHT_OF_WAY)
            if self._remaining:
                writing.cursor(self._tables[self._remaining[0]]).putmulti(
                    self._next_pairs(source), append=True
                )
                return False
            copy = Transaction(writing, self._tables)
            for table, key in self.touched:
                value = source.get(table, key)
                if value is None:
                    copy.delete(table, key)
                else:
                    copy.put(table, key, value)
            for key in [key for prefix in self._local_left_out for key, _ in copy.scan(Table.LOCAL, prefix)]:
                copy.delete(Table.LOCAL, key)
        self._env.sync(True)
        self._env.close()
        return True

    def _next_pairs(self, source: Transaction) -> list[tuple[bytes, bytes]]:
        pairs: list[tuple[bytes, bytes]] = []
        room = _STEP_BYTES
        for key, value in source.scan(self._remaining[0], start=self._next_key):
            if room < 0:
                self._next_key = key
                return pairs
            pairs.append((key, value))
            room -= len(key) + len(value)
        del self._remaining[0]
        self._next_key = b""
        return pairs

    def discard(self) -> None:
        self._env.close()
        shutil.rmtree(self._folder, ignore_errors=True)
