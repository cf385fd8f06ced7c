"""LMDB, with group commit.

Writes queue up, and one thread commits all that are waiting in one transaction, each in a child transaction
so that one refusal undoes only itself. A write returns once the commit is on disk.

Short reads run on the event loop and never span an `await`, and longer ones run in the readers' threads.
LMDB's map may grow, and its file be replaced, only while no read is open: that is, on the event loop while
those threads are paused.
"""

import asyncio
import logging
import os
import shutil
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import lmdb

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.log.storage import Table
from hivenode.crdt.upgrades import upgrade_views
from hivenode.crdt.views import stored
from hivenode.crdt.views.hive_context import HiveContext
from hivenode.crdt.views.replica import Arrivals, Replica
from hivenode.node.home.files import sync_folder
from hivenode.node.store.copying import StoreCopy
from hivenode.node.store.readers import Readers
from hivenode.node.store.right_of_way import RightOfWay
from hivenode.node.store.tables import DATA_FILE, Touched, Transaction, open_environment, open_tables

FORMAT = 1
FIRST_MAP_BYTES = 64 << 20

_FORMAT_KEY = b"format"
_EPOCH_KEY = b"views epoch"
_JOBS_PER_COMMIT = 256
# After a change of authority, a writer waits for this many entries to be folded again, at most.
_REFOLDED_AT_ONCE = 100
_RETRY_SECONDS = 30
_COMPACTING = "compacting"

T = TypeVar("T")
log = logging.getLogger(__name__)


class _Job(NamedTuple):
    run: Callable[[Replica], Any]
    future: asyncio.Future[Any]


class _Outcome(NamedTuple):
    value: Any = None
    arrivals: Arrivals | None = None
    error: Exception | None = None


class Store:
    def __init__(self, folder: Path, hive: bytes, map_bytes: int = FIRST_MAP_BYTES) -> None:
        self.hive = HiveContext(hive, BODY_KINDS, _REFOLDED_AT_ONCE)
        # Called on the event loop after each commit that added something.
        self.listeners: list[Callable[[Arrivals], None]] = []
        # Changes whenever the views are rebuilt, and their change numbers start again.
        self.epoch = b""
        self._folder = folder
        self._waiting: list[_Job] = []
        self._committing: asyncio.Task[None] | None = None
        self._is_closed = False
        self._writer = ThreadPoolExecutor(1, "store")
        self._readers = Readers()
        self._right_of_way = RightOfWay()
        self._refolding = asyncio.Lock()
        self._refolder: asyncio.Task[None] | None = None
        # Held for each commit and each step of a copy, which take turns.
        self._turn = asyncio.Lock()
        self._copying = asyncio.Lock()
        self._touched: Touched | None = None
        self._has_committed = asyncio.Event()
        self._has_new_backlog = asyncio.Event()
        shutil.rmtree(folder / _COMPACTING, ignore_errors=True)
        try:
            self._open(map_bytes)
        except lmdb.Error as error:
            raise HivenodeError(
                "unavailable",
                f"the store in {folder} does not open ({error}); check the disk, restore a backup, or move "
                "that folder away and run `hivenode sync` to refill it from the peers",
            ) from error
        sync_folder(folder)
        sync_folder(folder.parent)

    def _open(self, map_bytes: int) -> None:
        self._env = open_environment(self._folder, map_bytes)
        self._env.reader_check()
        needed = (self._env.info()["last_pgno"] + 1) * self._env.stat()["psize"]
        is_short = (self._folder / DATA_FILE).stat().st_size < needed
        if is_short:
            log.warning("%s ends early. If the node dies now, restore a backup", self._folder / DATA_FILE)
        self._refuse_newer_format()
        self._tables = open_tables(self._env)
        if is_short:
            # Free pages may be missing from the end. Any other must kill the process now, and not mid-call.
            with self._env.begin() as txn:
                for table in self._tables.values():
                    deque(txn.cursor(table), maxlen=0)

    def _refuse_newer_format(self) -> None:
        meta = self._env.open_db(Table.META.encode())
        with self._env.begin() as txn:
            found = int.from_bytes(txn.get(_FORMAT_KEY, db=meta) or b"")
        if found > FORMAT:
            self._env.close()
            raise HivenodeError(
                "unavailable", f"a newer release wrote {self._folder}; upgrade hivenode to open it"
            )

    async def prepare(self, *, rebuild: bool = False) -> None:
        """Stamp a new store, and fold again the views that another release folded."""

        def bring_up_to_date(replica: Replica) -> bytes:
            version = replica.views.totals().version
            if not rebuild and stored.OLDEST_READABLE_VERSION <= version < stored.VERSION:
                upgrade_views(replica.views)
                replica.refold_everything_later()
                replica.refold_backlog(_REFOLDED_AT_ONCE)
            elif rebuild or version != stored.VERSION:
                log.info("building the views from %d entries", len(replica.entries))
                replica.rebuild_views()
                replica.storage.put(Table.META, _FORMAT_KEY, FORMAT.to_bytes(4))
                replica.storage.put(Table.LOCAL, _EPOCH_KEY, os.urandom(16))
            return replica.storage.get(Table.LOCAL, _EPOCH_KEY) or b""

        self.epoch = await self.write(bring_up_to_date)
        self._refolder = self._refolder or asyncio.create_task(self._keep_refolding())

    @contextmanager
    def read(self) -> Iterator[Replica]:
        """For a short read on the event loop."""
        with self._right_of_way, self._env.begin() as txn:
            yield Replica(self.hive, Transaction(txn, self._tables))

    async def read_in_thread(self, job: Callable[[Replica], T]) -> T:
        """For any read whose cost grows with what users have stored or with what the caller asks for."""

        def read() -> T:
            with self._env.begin() as txn:
                return job(Replica(self.hive, Transaction(txn, self._tables, yields_to=self._right_of_way)))

        self._require_open()
        return await self._readers.run(read)

    async def refolded(self) -> None:
        """Return once every view follows the current authority. Other writes take turns with that work."""
        async with self._refolding:
            while self._has_backlog():
                await self.write(lambda replica: replica.refold_backlog(_REFOLDED_AT_ONCE))

    async def _keep_refolding(self) -> None:
        while True:
            try:
                await self.refolded()
            except Exception:
                log.exception("some views could not be brought up to date, and will be tried again")
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                await self._has_new_backlog.wait()
                self._has_new_backlog.clear()

    def _has_backlog(self) -> bool:
        with self.read() as replica:
            return bool(replica.backlog)

    def _require_open(self) -> None:
        if self._is_closed:
            raise HivenodeError("unavailable", "the node is stopping, and stored nothing; try again")

    def commit_signal(self) -> asyncio.Event:
        """An event that is set by the next commit that adds something."""
        return self._has_committed

    async def next_commit(self) -> None:
        """Return after the next commit that adds something."""
        await self._has_committed.wait()

    def write(self, job: Callable[[Replica], T]) -> asyncio.Future[T]:
        """Run `job` in the next commit. It may run again if the map fills, so it changes only the replica."""
        self._require_open()
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Job(job, future))
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_waiting())
        return future

    async def _commit_waiting(self) -> None:
        try:
            while self._waiting:
                jobs, self._waiting = self._waiting[:_JOBS_PER_COMMIT], self._waiting[_JOBS_PER_COMMIT:]
                async with self._turn:
                    outcomes = await self._commit_growing(jobs)
                for job, outcome in zip(jobs, outcomes, strict=True):
                    self._finish(job, outcome)
        finally:
            self._committing = None

    async def _commit_growing(self, jobs: list[_Job]) -> list[_Outcome]:
        try:
            while True:
                try:
                    return await asyncio.get_running_loop().run_in_executor(self._writer, self._commit, jobs)
                except lmdb.MapFullError:
                    async with self._readers.paused():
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
                replica = Replica(
                    self.hive, Transaction(txn, self._tables, self._touched, self._right_of_way)
                )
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
            if outcome.arrivals.refolded:
                self._has_new_backlog.set()
            self._has_committed.set()
            self._has_committed = asyncio.Event()

    async def compact(self) -> None:
        """Replace the file with one that holds no deleted bytes. Reads and writes go on meanwhile."""

        def swap() -> None:
            map_bytes = self._env.info()["map_size"]
            self._env.close()
            try:
                (self._folder / _COMPACTING / DATA_FILE).replace(self._folder / DATA_FILE)
                sync_folder(self._folder)
            finally:
                self._open(map_bytes)
            shutil.rmtree(self._folder / _COMPACTING)

        # Whoever closes the replaced file last waits while the disk frees it, which the event loop must not.
        replaced = (self._folder / DATA_FILE).open("rb")
        try:
            await self.copy_to(self._folder / _COMPACTING, swap)
        finally:
            await asyncio.to_thread(replaced.close)

    async def copy_to(
        self, folder: Path, when_equal: Callable[[], T], local_left_out: tuple[bytes, ...] = ()
    ) -> T:
        """Copy the store into a new folder. `when_equal` runs before any later commit, with no read open."""
        loop = asyncio.get_running_loop()
        async with self._copying:
            try:
                copy = StoreCopy(folder, local_left_out)
            except (OSError, lmdb.Error):
                shutil.rmtree(folder, ignore_errors=True)
                raise
            try:
                while True:
                    async with self._turn:
                        self._touched = copy.touched
                        if await loop.run_in_executor(self._writer, copy.step, self._env, self._tables):
                            async with self._readers.paused():
                                return when_equal()
            except BaseException:
                await loop.run_in_executor(self._writer, copy.discard)
                raise
            finally:
                self._touched = None

    async def close(self) -> None:
        self._is_closed = True
        if self._refolder:
            self._refolder.cancel()
        if self._committing:
            await self._committing
        await self._readers.close()
        self._writer.shutdown()
        self._env.close()
