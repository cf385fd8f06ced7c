"""The store: the one LMDB environment that holds the set and its views, and the only way to read or write it.

Theory of operation
-------------------

Callers never see a transaction. They get a `Replica` that lasts for one:

    with store.read() as replica: ...               a short read, on the event loop
    await store.read_in_thread(lambda replica: ...) a long read, in one of the readers' threads
    await store.write(lambda replica: ...)          a write, in the writer's thread

Flushing to disk is the slow part of a write, so writes share it. For example, jobs A, B and C arrive while an
earlier commit is being flushed, and B raises an error. The next commit runs all three in one transaction,
each in a child transaction of its own. B's child is aborted, and A and C reach the disk in one flush. Only
then do A and C return and B raise, and only then are the listeners told what was added. So nothing is
answered or offered to a peer that a crash could take back.

A job must follow two rules:

- It changes nothing but its replica, because it can run more than once. When LMDB's map is full, the whole
  transaction is aborted, the map is doubled, and all its jobs run again.
- It does not touch the event loop, because it runs in another thread.

Any other error from LMDB, such as a full disk, fails every job of that commit.

The map may grow, and the file may be replaced, only while no read is open. Both therefore happen on the event
loop, with the readers' threads paused. That is safe only because a read on the loop never spans an `await`.
Both also hold `RIGHT_OF_WAY`, as each short read does, so that such a read is safe in any other thread.

Two kinds of long work are cut into steps that take turns with ordinary writes:

- Refolding. A change of authority can leave a backlog of views to fold again. A background task works through
  it in small writes, and `refolded` waits until it is empty.
- Copying, for a backup or after an erase. `copy_to` copies a few values between commits, while the commits
  note the keys that they write. Its last step copies those keys again (`copying.py`). `compact` then swaps
  the copy in, which is how deleted bytes leave the disk.
"""

import asyncio
import logging
import os
import shutil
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
from hivenode.node.right_of_way import RIGHT_OF_WAY
from hivenode.node.store import erased_texts
from hivenode.node.store.copying import StoreCopy
from hivenode.node.store.readers import Readers
from hivenode.node.store.tables import (
    DATA_FILE,
    Touched,
    Transaction,
    ends_early,
    open_environment,
    open_tables,
    read_every_page,
)

FORMAT = 1
FIRST_MAP_BYTES = 64 << 20

_FORMAT_KEY = b"format"
# Under this key is `Store.epoch`.
_EPOCH_KEY = b"views epoch"
_JOBS_PER_COMMIT = 256
# One step of refolding covers about this many entries, which bounds how long it keeps other writes waiting.
_REFOLDED_AT_ONCE = 100
_RETRY_SECONDS = 30
# The folder, inside the store's own, in which `compact` makes its copy.
_COMPACTING = "compacting"

T = TypeVar("T")
log = logging.getLogger(__name__)


class _Job(NamedTuple):
    """A write that waits for a commit, and the future that its caller awaits."""

    run: Callable[[Replica], Any]
    future: asyncio.Future[Any]


class _Outcome(NamedTuple):
    """What a job returned and what it changed, or else the error that it raised."""

    value: Any = None
    arrivals: Arrivals | None = None
    error: Exception | None = None


def _answer(job: _Job, outcome: _Outcome) -> None:
    if job.future.cancelled():
        pass
    elif outcome.error:
        job.future.set_exception(outcome.error)
    else:
        job.future.set_result(outcome.value)


class Store:
    def __init__(self, folder: Path, hive: bytes, map_bytes: int = FIRST_MAP_BYTES) -> None:
        # What every `Replica` of this store is given: the hive's id, the table of kinds and the size of a
        # refolding step.
        self.hive = HiveContext(hive, BODY_KINDS, _REFOLDED_AT_ONCE)
        # Called on the event loop after each commit that added something.
        self.listeners: list[Callable[[Arrivals], None]] = []
        # A random value that changes whenever the views are rebuilt. Their change numbers then start again,
        # so a number from another epoch means nothing.
        self.epoch = b""
        self._folder = folder
        # The jobs for the next commits, oldest first.
        self._waiting: list[_Job] = []
        # The task that commits them. It exists only while there are jobs.
        self._committing: asyncio.Task[None] | None = None
        # Once this is true, new writes and threaded reads are refused.
        self._is_closed = False
        # The one thread that runs commits and the steps of a copy.
        self._writer = ThreadPoolExecutor(1, "store")
        # The threads that run long reads.
        self._readers = Readers()
        # Held by whichever caller of `refolded` is working through the backlog.
        self._refolding = asyncio.Lock()
        # The background task that empties the backlog. `prepare` starts it.
        self._refolder: asyncio.Task[None] | None = None
        # Held for each commit and each step of a copy, which take turns.
        self._turn = asyncio.Lock()
        # Held for the whole of a copy, so that there is one at a time.
        self._copying = asyncio.Lock()
        # During a copy, the set in which commits note the keys that they write.
        self._touched: Touched | None = None
        # Set by the next commit that adds something, and then replaced by a new event.
        self._has_committed = asyncio.Event()
        # Wakes the background task after a commit that has folded part of a backlog.
        self._has_new_backlog = asyncio.Event()
        shutil.rmtree(folder / _COMPACTING, ignore_errors=True)
        try:
            self._open(map_bytes)
        except (lmdb.Error, OSError) as error:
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
        is_short = ends_early(self._env, self._folder)
        if is_short:
            log.warning("%s ends early. If the node dies now, restore a backup", self._folder / DATA_FILE)
        self._refuse_newer_format()
        self._tables = open_tables(self._env)
        if is_short:
            # If a missing page is to kill the process, let it do so at the start and not in a request.
            read_every_page(self._env, self._tables)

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
        """Make the store ready for use, and start the task that empties the backlog.

        Views that a slightly older release stored are upgraded, and folded again in the background. In a new
        store, with views of any other version, or with `rebuild`, all the views are built from the set at
        once.
        """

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
        """A snapshot for a short read on the event loop. The block must not span an `await`."""
        with RIGHT_OF_WAY, self._env.begin() as txn:
            yield Replica(self.hive, Transaction(txn, self._tables))

    async def read_in_thread(self, job: Callable[[Replica], T]) -> T:
        """Run `job` on a snapshot, in one of the readers' threads.

        Use this for any read whose cost grows with what users have stored or with what the caller asks for.
        """

        def read() -> T:
            with self._env.begin() as txn:
                return job(Replica(self.hive, Transaction(txn, self._tables, yields_to=RIGHT_OF_WAY)))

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

    async def announced(self) -> None:
        """Return once the listeners have heard of every commit that a read could see before the call."""
        async with self._turn:
            pass

    def write(self, job: Callable[[Replica], T]) -> asyncio.Future[T]:
        """Queue `job` for the next commit. The future has its result once that commit is on disk.

        The job runs again if the map fills, so it must change nothing but the replica.
        """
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
                    _answer(job, outcome)
                self._announce([outcome.arrivals for outcome in outcomes if outcome.arrivals])
        finally:
            self._committing = None

    async def _commit_growing(self, jobs: list[_Job]) -> list[_Outcome]:
        """Commit the jobs in the writer's thread, and double the map for as long as they do not fit."""
        try:
            while True:
                try:
                    return await asyncio.get_running_loop().run_in_executor(self._writer, self._commit, jobs)
                except lmdb.MapFullError:
                    async with self._readers.paused():
                        with RIGHT_OF_WAY:
                            self._env.set_mapsize(2 * self._env.info()["map_size"])
        except lmdb.Error as error:
            log.error("a commit failed: %s", error)
            message = f"nothing was stored: {self._folder} cannot be written ({error}); check for free space"
            return [_Outcome(error=HivenodeError("unavailable", message)) for _ in jobs]

    def _commit(self, jobs: list[_Job]) -> list[_Outcome]:
        try:
            self._require_writable()
        except HivenodeError as refusal:
            return [_Outcome(error=HivenodeError(refusal.code, refusal.message)) for _ in jobs]
        if len(jobs) == 1:
            return [self._attempt(jobs[0], None)]
        with self._env.begin(write=True) as txn:
            return [self._attempt(job, txn) for job in jobs]

    def _attempt(self, job: _Job, parent: "lmdb.Transaction[bytes] | None") -> _Outcome:
        """Run one job in its own transaction. The job's error undoes only that job; LMDB's fails them all."""
        try:
            with self._env.begin(write=True, parent=parent) as txn:
                replica = Replica(self.hive, Transaction(txn, self._tables, self._touched, RIGHT_OF_WAY))
                value = job.run(replica)
                erased_texts.keep(replica, erased_texts.destroyed_texts(replica.arrivals))
                return _Outcome(value, replica.arrivals)
        except lmdb.Error:
            raise
        except HivenodeError as refusal:
            # A traceback leads to the job, whose future will hold the refusal. That cycle would keep the
            # request in memory until a full garbage collection, and nobody reads a refusal's traceback.
            refusal.__traceback__ = refusal.__cause__ = refusal.__context__ = None
            return _Outcome(error=refusal)
        except Exception as error:
            return _Outcome(error=error)

    def _require_writable(self) -> None:
        """Raise if the next commit must not be made. A subclass may have reasons."""

    def _announce(self, of_jobs: list[Arrivals]) -> None:
        """Tell the listeners, once, what all the jobs of a commit added."""
        if not of_jobs:
            return
        arrivals = Arrivals()
        for of_job in of_jobs:
            arrivals.include(of_job)
        for listener in self.listeners:
            listener(arrivals)
        if arrivals.refolded:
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

        # Whoever closes the old file last has to wait while the disk frees it. Holding it open here lets a
        # thread do that waiting instead of the event loop.
        replaced = (self._folder / DATA_FILE).open("rb")
        try:
            await self.copy_to(self._folder / _COMPACTING, swap)
        finally:
            await asyncio.to_thread(replaced.close)

    async def copy_to(
        self, folder: Path, when_equal: Callable[[], T], local_left_out: tuple[bytes, ...] = ()
    ) -> T:
        """Copy the store into a new folder while it is in use, and return what `when_equal` returns.

        `when_equal` is called once the copy equals the store, before any later commit and with no read open.
        The node's own records whose keys start with a prefix in `local_left_out` are left out of the copy.
        """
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
                                with RIGHT_OF_WAY:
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
