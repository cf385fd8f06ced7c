"""LMDB, with group commit.

Writes queue up, and one thread commits all that are waiting in one transaction, each in a child transaction
so that one refusal undoes only itself. A write returns once the commit is on disk.

Reads run on the event loop and never span an `await`. So while the loop is between callbacks no reader is
open, which is the only time that LMDB's map may grow.
"""

import asyncio
import logging
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import lmdb

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory import stored
from hivenode.crdt.replica import Arrivals, Hive, Replica
from hivenode.crdt.storage import Table
from hivenode.node.home import sync_folder

FORMAT = 1
FIRST_MAP_BYTES = 64 << 20

_FORMAT_KEY = b"format"
_EPOCH_KEY = b"views epoch"
_JOBS_PER_COMMIT = 256

T = TypeVar("T")
log = logging.getLogger(__name__)


class _Transaction:
    """The core's `Storage`, on an LMDB transaction."""

    def __init__(self, txn: "lmdb.Transaction[bytes]", tables: dict[Table, Any]) -> None:
        self._txn = txn
        self._tables = tables

    def get(self, table: Table, key: bytes) -> bytes | None:
        return self._txn.get(key, None, self._tables[table])

    def put(self, table: Table, key: bytes, value: bytes) -> None:
        self._txn.put(key, value, db=self._tables[table])

    def delete(self, table: Table, key: bytes) -> None:
        self._txn.delete(key, db=self._tables[table])

    def clear(self, table: Table) -> None:
        self._txn.drop(self._tables[table], delete=False)

    def scan(self, table: Table, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        cursor = self._txn.cursor(self._tables[table])
        if cursor.set_range(prefix + start):
            for pair in cursor:
                if not pair[0].startswith(prefix):
                    return
                yield pair


class _Job(NamedTuple):
    run: Callable[[Replica], Any]
    future: asyncio.Future[Any]


class _Outcome(NamedTuple):
    value: Any = None
    arrivals: Arrivals | None = None
    error: Exception | None = None


class Store:
    def __init__(self, folder: Path, hive: bytes, map_bytes: int = FIRST_MAP_BYTES) -> None:
        self.hive = Hive(hive)
        # Called on the event loop after each commit that added something.
        self.listeners: list[Callable[[Arrivals], None]] = []
        # Changes whenever the views are rebuilt, and their change numbers start again.
        self.epoch = b""
        self._folder = folder
        self._waiting: list[_Job] = []
        self._committing: asyncio.Task[None] | None = None
        self._is_closed = False
        self._writer = ThreadPoolExecutor(1, "store")
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            self._env = lmdb.open(str(folder), map_size=map_bytes, max_dbs=64, mode=0o600, lib_version=0)
            self._env.reader_check()
            self._refuse_newer_format()
            self._tables = {table: self._env.open_db(table.encode()) for table in Table}
        except lmdb.Error as error:
            raise HivenodeError(
                "unavailable",
                f"the store in {folder} does not open ({error}); check the disk, or restore a backup",
            ) from error
        sync_folder(folder)
        sync_folder(folder.parent)

    def _refuse_newer_format(self) -> None:
        meta = self._env.open_db(Table.META.encode())
        with self._env.begin() as txn:
            found = int.from_bytes(txn.get(_FORMAT_KEY, db=meta) or b"")
        if found > FORMAT:
            self._env.close()
            raise HivenodeError(
                "unavailable", f"a newer release wrote {self._folder}; upgrade hivenode to open it"
            )

    async def prepare(self) -> None:
        """Stamp a new store, and rebuild views that another release folded."""

        def bring_up_to_date(replica: Replica) -> bytes:
            if replica.views.totals().version != stored.VERSION:
                log.info("building the views from %d entries", len(replica.entries))
                replica.rebuild_views()
                replica.storage.put(Table.META, _FORMAT_KEY, FORMAT.to_bytes(4))
                replica.storage.put(Table.LOCAL, _EPOCH_KEY, os.urandom(16))
            return replica.storage.get(Table.LOCAL, _EPOCH_KEY) or b""

        self.epoch = await self.write(bring_up_to_date)

    @contextmanager
    def read(self) -> Iterator[Replica]:
        with self._env.begin() as txn:
            yield Replica(self.hive, _Transaction(txn, self._tables))

    def write(self, job: Callable[[Replica], T]) -> asyncio.Future[T]:
        """Run `job` in the next commit. It may run again if the map fills, so it changes only the replica."""
        if self._is_closed:
            raise HivenodeError("unavailable", "the node is stopping, and stored nothing; try again")
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Job(job, future))
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_waiting())
        return future

    async def _commit_waiting(self) -> None:
        try:
            while self._waiting:
                jobs, self._waiting = self._waiting[:_JOBS_PER_COMMIT], self._waiting[_JOBS_PER_COMMIT:]
                for job, outcome in zip(jobs, await self._commit_growing(jobs), strict=True):
                    self._finish(job, outcome)
        finally:
            self._committing = None

    async def _commit_growing(self, jobs: list[_Job]) -> list[_Outcome]:
        try:
            while True:
                try:
                    return await asyncio.get_running_loop().run_in_executor(self._writer, self._commit, jobs)
                except lmdb.MapFullError:
                    self._env.set_mapsize(2 * self._env.info()["map_size"])
        except lmdb.Error as error:
            log.error("a commit failed: %s", error)
            message = f"nothing was stored: {self._folder} cannot be written ({error}); check for free space"
            return [_Outcome(error=HivenodeError("unavailable", message)) for _ in jobs]

    def _commit(self, jobs: list[_Job]) -> list[_Outcome]:
        if len(jobs) == 1:
            return [self._attempt(jobs[0], None)]
        with self._env.begin(write=True) as txn:
            return [self._attempt(job, txn) for job in jobs]

    def _attempt(self, job: _Job, parent: "lmdb.Transaction[bytes] | None") -> _Outcome:
        try:
            with self._env.begin(write=True, parent=parent) as txn:
                replica = Replica(self.hive, _Transaction(txn, self._tables))
                return _Outcome(job.run(replica), replica.arrivals)
        except lmdb.Error:
            raise
        except Exception as error:
            return _Outcome(error=error)

    def _finish(self, job: _Job, outcome: _Outcome) -> None:
        if job.future.cancelled():
            pass
        elif outcome.error:
            job.future.set_exception(outcome.error)
        else:
            job.future.set_result(outcome.value)
        if outcome.arrivals:
            for listener in self.listeners:
                listener(outcome.arrivals)

    async def close(self) -> None:
        self._is_closed = True
        if self._committing:
            await self._committing
        self._writer.shutdown()
        self._env.close()
