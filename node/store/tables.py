"""The core's `Storage`, on LMDB."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lmdb

from hivenode.crdt.log.storage import Table
from hivenode.node.home.files import write_private
from hivenode.node.right_of_way import RightOfWay, Turns

DATA_FILE = "data.mdb"
_LOCK_FILE, _LOCK_BYTES = "lock.mdb", 8_192

_MOSTLY_APPENDED = frozenset([Table.ENTRIES, Table.CHANGES])

Tables = dict[Table, Any]
Touched = set[tuple[Table, bytes]]


def open_environment(folder: Path, map_bytes: int, *, is_copy: bool = False) -> lmdb.Environment:
    """Open or create the LMDB environment in a folder.

    A copy does not flush its commits, because it is flushed once at its end, and it has no lock file. A full
    disk raises `OSError` or `lmdb.Error`, and leaves nothing that would stop a later attempt.
    """
    folder.mkdir(mode=0o700, exist_ok=True)
    data_file, lock_file = folder / DATA_FILE, folder / _LOCK_FILE
    if not (is_copy or lock_file.exists()):
        # LMDB would map a file that has no blocks yet. On a full disk, writing to that kills the process.
        write_private(lock_file, bytes(_LOCK_BYTES))
    is_new = not (data_file.exists() and data_file.stat().st_size)
    try:
        return lmdb.open(
            str(folder),
            map_size=map_bytes,
            max_dbs=64,
            mode=0o600,
            sync=not is_copy,
            lock=not is_copy,
            lib_version=0,
        )
    except lmdb.Error:
        # LMDB would refuse a file that has only the first of its two opening pages for ever.
        if is_new:
            data_file.unlink(missing_ok=True)
        raise


def open_tables(environment: lmdb.Environment) -> Tables:
    return {table: environment.open_db(table.encode()) for table in Table}


def ends_early(environment: lmdb.Environment, folder: Path) -> bool:
    """Whether the file ends before its last page. That is harmless if only free pages are missing."""
    needed: int = (environment.info()["last_pgno"] + 1) * environment.stat()["psize"]
    return (folder / DATA_FILE).stat().st_size < needed


def read_every_page(environment: lmdb.Environment, tables: Tables) -> None:
    """This kills the process if the file lacks a page that is in use."""
    with environment.begin() as txn:
        for table in tables.values():
            deque(txn.cursor(table), maxlen=0)


class Transaction:
    """One LMDB transaction, as the core's `Storage`.

    While the store is being copied, each key that is written is noted in `touched`. In a thread, each lookup
    first waits for as long as the event loop holds `yields_to`.
    """

    def __init__(
        self,
        txn: "lmdb.Transaction[bytes]",
        tables: Tables,
        touched: Touched | None = None,
        yields_to: RightOfWay | None = None,
    ) -> None:
        self._txn = txn
        self._tables = tables
        self._touched = touched
        self._yields_to = yields_to
        self._turns = Turns()

    def give_way(self) -> None:
        if self._yields_to:
            self._turns.give_way()

    def _wait_for_the_loop(self) -> None:
        if self._yields_to and self._yields_to.holders:
            self._yields_to.wait()

    def get(self, table: Table, key: bytes) -> bytes | None:
        self._wait_for_the_loop()
        return self._txn.get(key, None, self._tables[table])

    def put(self, table: Table, key: bytes, value: bytes) -> None:
        handle = self._tables[table]
        # LMDB fills a page to its end only when told to append, which it refuses for any but a last key.
        if not (table in _MOSTLY_APPENDED and self._txn.put(key, value, append=True, db=handle)):
            self._txn.put(key, value, db=handle)
        if self._touched is not None:
            self._touched.add((table, key))

    def delete(self, table: Table, key: bytes) -> None:
        self._txn.delete(key, db=self._tables[table])
        if self._touched is not None:
            self._touched.add((table, key))

    def clear(self, table: Table) -> None:
        if self._touched is not None:
            self._touched.update((table, key) for key, _ in self.scan(table))
        self._txn.drop(self._tables[table], delete=False)

    def scan(self, table: Table, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        cursor = self._txn.cursor(self._tables[table])
        if cursor.set_range(prefix + start):
            for pair in cursor:
                if not pair[0].startswith(prefix):
                    return
                self._wait_for_the_loop()
                yield pair
