"""Keeps the index in step with the stored views, by following their numbered changes.

New documents go to a tail in memory. Full tails are committed to Whoosh in the background, with the number
of the last change that they cover, so after a crash the index replays the rest or starts again.
"""

import asyncio
import logging
import shutil
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from hivenode.node.search.disk import DiskIndex, DiskSegment
from hivenode.node.search.segment import Segment, Tail, document
from hivenode.node.store.commits import Store

TAIL_DOCUMENTS = 2_000
# Indexing waits for Whoosh beyond this, which bounds memory during a first sync or a rebuild.
_WAITING_TAILS = 20
# The event loop does nothing else while it indexes this many.
_SLICE = 100
_QUIET_SECONDS = 60
_RETRY_SECONDS = 30

log = logging.getLogger(__name__)


class Index:
    def __init__(self, folder: Path, store: Store, tail_documents: int = TAIL_DOCUMENTS) -> None:
        self._folder = folder
        self._store = store
        self._tail_documents = tail_documents
        self._has_changes = asyncio.Event()
        self._has_full_tail = asyncio.Event()
        self._has_room = asyncio.Event()
        self._is_damaged = False
        self._can_write = True
        self._files = asyncio.Lock()
        self._scrubs: list[asyncio.Future[None]] = []
        self._open()
        store.listeners.append(lambda _: self._has_changes.set())

    def _open(self) -> None:
        with self._store.read() as replica:
            self._disk = DiskIndex(self._folder, self._store.epoch, replica.views.totals().last_change)
        self.position = self._full_position = self._disk.position
        self._on_disk: list[DiskSegment] = self._disk.segments()
        self._full: list[Tail] = []
        self._tail = Tail(self._tail_documents)
        # Changes killed while a commit runs, which its new segments have yet to hear of.
        self._killed: list[int] | None = None
        self._has_changes.set()

    @property
    def segments(self) -> list[Segment]:
        return [*self._on_disk, *self._full, self._tail]

    async def run(self) -> None:
        await asyncio.gather(self._follow(), self._persist())

    async def _follow(self) -> None:
        while True:
            await self._has_changes.wait()
            self._has_changes.clear()
            await self.caught_up()

    async def caught_up(self) -> None:
        """Return once every change committed before the call is searchable."""
        with self._store.read() as replica:
            target = replica.views.totals().last_change
        while self.position < target or self._is_damaged:
            if self._is_damaged or (len(self._full) >= _WAITING_TAILS and self._can_write):
                self._has_room.clear()
                await self._has_room.wait()
            else:
                self._index_slice()
                if self.position < target:
                    await asyncio.sleep(0)

    def _index_slice(self) -> None:
        with self._store.read() as replica:
            for change in islice(replica.views.changes_after(self.position), _SLICE):
                if change.previous:
                    self._kill(change.previous)
                try:
                    view = replica.views.left_by(change)
                except ValueError:
                    log.error("a stored view cannot be read; run `hivenode doctor --fix`")
                    view = None
                if view and not view.is_hidden:
                    self._tail.add(document(change.number, view))
                self.position = change.number
                if self._tail.is_full:
                    self._close_tail()

    def _kill(self, change: int) -> None:
        any(segment.kill(change) for segment in reversed(self.segments))
        if self._killed is not None:
            self._killed.append(change)

    def _close_tail(self) -> None:
        self._full.append(self._tail)
        self._full_position = self.position
        self._tail = Tail(self._tail_documents)
        self._has_full_tail.set()

    def rebuild(self) -> None:
        """Throw the index away. `caught_up` waits for the new one."""
        self._is_damaged = True
        self._has_full_tail.set()

    async def is_sealed(self) -> bool:
        async with self._files:
            return await asyncio.to_thread(self._disk.is_sealed)

    async def scrub(self) -> None:
        """Return once no file holds a term of a memory that was gone before the call."""
        await self.caught_up()
        self._scrubs.append(scrubbed := asyncio.get_running_loop().create_future())
        self._has_full_tail.set()
        await asyncio.shield(scrubbed)

    async def _persist(self) -> None:
        while True:
            position = self.position
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    self._has_full_tail.wait(), _QUIET_SECONDS if self._can_write else _RETRY_SECONDS
                )
            scrubs, self._scrubs = self._scrubs, []
            if scrubs or position == self.position > self._full_position:
                self._close_tail()
            self._has_full_tail.clear()
            if self._full and not self._is_damaged:
                await self._try_to_commit(scrubs=bool(scrubs))
            if self._is_damaged:
                for segment in self._on_disk:
                    segment.close()
                shutil.rmtree(self._folder, ignore_errors=True)
                self._open()
                self._is_damaged = False
            self._has_room.set()
            for scrubbed in scrubs:
                scrubbed.set_result(None)

    async def _try_to_commit(self, *, scrubs: bool) -> None:
        """A first failure may be damage, so start again. After that, search goes on from memory."""
        try:
            await self._commit(scrubs=scrubs)
            self._can_write = True
        except Exception:
            log.exception("the search index could not be written")
            self._is_damaged |= scrubs or self._can_write or bool(self._on_disk)
            self._can_write = False
        finally:
            self._killed = None

    async def _commit(self, *, scrubs: bool) -> None:
        tails, old, position = list(self._full), self._on_disk, self._full_position
        added = [tail.documents[number] for tail in tails for number in np.flatnonzero(tail.live)]
        dead = {segment.name: np.flatnonzero(~segment.live).tolist() for segment in old}
        killed: list[int] = []
        self._killed = killed

        def commit() -> list[DiskSegment]:
            self._disk.commit(added, dead, position, scrubs=scrubs)
            return self._disk.segments(old)

        async with self._files:
            self._on_disk = await asyncio.to_thread(commit)
        del self._full[: len(tails)]
        for change in killed:
            any(segment.kill(change) for segment in self._on_disk)
        for segment in set(old) - set(self._on_disk):
            segment.close()
