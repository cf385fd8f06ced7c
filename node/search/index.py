"""Keeps the index in step with the stored views, by following their numbered changes.

New documents go to a tail in memory. Full tails are committed to Whoosh in the background, with the number
of the last change that they cover, so after a crash the index replays the rest or starts again.
"""

import asyncio
import logging
import math
import shutil
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.views.replica import Arrivals, Replica
from hivenode.crdt.views.stored import Change
from hivenode.crdt.views.view import MemoryView
from hivenode.node.repository import ROOT_PREFIX
from hivenode.node.search import writer
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.documents import IndexedDocument, document, searchable_text
from hivenode.node.search.manifest import PACKED_SUFFIX, Manifest, is_intact, read_manifest, remove_unlisted
from hivenode.node.search.segments import ROW, SEGMENT_DOCUMENTS, PackedSegment, StoredSegment, Tail
from hivenode.node.store.commits import Store
from hivenode.node.text import analyser

TAIL_DOCUMENTS = 2_000
# A bulk write waits this long to become searchable, so that the hook that follows it sees it.
BULK_INDEX_SECONDS = 2

_LAYOUT = f"analyser {analyser.VERSION}, rows {ROW.descr}, {sys.byteorder}"
# Indexing waits for Whoosh beyond this, which bounds memory during a first sync or a rebuild.
_WAITING_TAILS = 5
# The event loop does nothing else while it indexes this many memories, or this much text. A text that is
# longer by itself is analysed in a thread.
_SLICE, _SLICE_CHARS = 25, 8_000
# No machine indexes faster, so a wait for a longer backlog would be in vain.
_MOST_CHANGES_PER_SECOND = 20_000
_QUIET_SECONDS = 60
_RETRY_SECONDS = 30
_FORGIVEN_SECONDS = 3_600

log = logging.getLogger(__name__)


class Index:
    def __init__(self, folder: Path, store: Store, tail_documents: int = TAIL_DOCUMENTS) -> None:
        self._folder = folder
        self._store = store
        self._tail_documents = tail_documents
        self._has_changes = asyncio.Event()
        self._has_work = asyncio.Event()
        self._has_room = asyncio.Event()
        self._is_damaged = False
        self._can_write = True
        self._failed_at = -math.inf
        self._files = asyncio.Lock()
        self._scrubs: list[asyncio.Future[None]] = []
        self._commits = 0
        self._met_a_note = False
        # The analysis of the long text that the index has stopped at, with its change's number.
        self._analysis: tuple[int, asyncio.Future[IndexedDocument]] | None = None
        self.has_caught_up_once = False
        self._open()
        store.listeners.append(self._on_commit)

    def _on_commit(self, arrivals: Arrivals) -> None:
        self._commits += 1
        self._has_changes.set()

    def _open(self) -> None:
        self._manifest = self._sound_manifest() or Manifest(_LAYOUT, self._store.epoch)
        if not self._manifest.checksums:
            shutil.rmtree(self._folder, ignore_errors=True)
        self.catalog = Catalog()
        parts = [*map(self._load, self._manifest.segments), (Tail(), np.zeros(0, ROW))]
        self.catalog.rearrange(parts, np.frombuffer(self._manifest.dead, np.uint64))
        self.position = self._manifest.position
        self._samples: dict[str, bytes] | None = None
        self._analysis = None
        # By memory, a document that is out of date, and stays until the memory's newest change is indexed.
        self._outdated: dict[bytes, int] = {}
        self._commits_read = -1
        # Tails that wait for Whoosh, each with the last change that it covers.
        self._full: list[tuple[Tail, int]] = []
        self._has_changes.set()

    def _sound_manifest(self) -> Manifest | None:
        if not self._folder.exists():
            return None
        try:
            manifest = read_manifest(self._folder)
            with self._store.read() as replica:
                last_change = replica.views.totals().last_change
            if (manifest.layout, manifest.epoch) != (
                _LAYOUT,
                self._store.epoch,
            ) or manifest.position > last_change:
                raise ValueError("it belongs to other views")
            if not is_intact(self._folder, manifest):
                raise ValueError("a file does not match its checksum")
            remove_unlisted(self._folder, manifest)
        except (OSError, ValueError) as error:
            log.warning("rebuilding the search index: %s", error)
            return None
        return manifest

    def _load(self, name: str) -> tuple[StoredSegment | Tail, NDArray[Any]]:
        packed = msgspec.msgpack.decode(
            (self._folder / (name + PACKED_SUFFIX)).read_bytes(), type=PackedSegment
        )
        return StoredSegment(name, packed), np.frombuffer(packed.rows, ROW)

    async def run(self) -> None:
        # Unlike `gather`, a group that is cancelled waits for both tasks, and so for the writer's process.
        async with asyncio.TaskGroup() as group:
            group.create_task(self._follow())
            group.create_task(self._persist())

    async def _follow(self) -> None:
        while True:
            await self._has_changes.wait()
            self._has_changes.clear()
            await self.caught_up()
            if self._met_a_note:
                # A note need not be indexed again for each line appended. A search still catches up.
                self._met_a_note = False
                await asyncio.sleep(1)

    async def caught_up(self) -> None:
        """Return once every change committed before the call is searchable."""
        commits = self._commits
        if commits == self._commits_read and not self._is_damaged:
            return
        with self._store.read() as replica:
            target = replica.views.totals().last_change
        may_look_ahead = True
        while self.position < target or self._is_damaged:
            if self._is_damaged or (len(self._full) >= _WAITING_TAILS and self._can_write):
                self._has_room.clear()
                await self._has_room.wait()
            elif self._analysis and not self._analysis[1].done():
                await asyncio.wait([self._analysis[1]])
            else:
                self._index_slice()
                if may_look_ahead and self._outdated and self._analysis and self.position >= target:
                    # A change that was waited for is now part of this later one.
                    target, may_look_ahead = self._analysis[0], False
                if self.position < target:
                    await asyncio.sleep(0)
        self._commits_read, self.has_caught_up_once = commits, True

    async def catch_up_within(self, seconds: float) -> None:
        """For a caller that would rather search a stale index than wait for a rebuild or a large sync."""
        with self._store.read() as replica:
            backlog = replica.views.totals().last_change - self.position
        if backlog <= seconds * _MOST_CHANGES_PER_SECOND:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self.caught_up()

    def _index_slice(self) -> None:
        catalog, room = self.catalog, _SLICE_CHARS
        with self._store.read() as replica:
            for change in islice(replica.views.changes_after(self.position), _SLICE):
                if (length := self._index_change(replica, change)) is None:
                    break
                self.position = change.number
                if catalog.tail.size == SEGMENT_DOCUMENTS:
                    self._close_tail()
                if (room := room - length) <= 0:
                    break
        if catalog.tail.size >= self._tail_documents and self._can_write:
            self._has_work.set()

    def _index_change(self, replica: Replica, change: Change) -> int | None:
        """The length of the text that it took in, or None if a thread has only just begun on that text."""
        if self._analysis:
            self._replace(change, self._analysis[1].result())
            self._analysis = None
            return _SLICE_CHARS
        if replica.views.last_change_of(change.memory) > change.number:
            self._outdated.setdefault(change.memory, change.previous)
            return 0
        try:
            view = replica.views.left_by(change)
        except ValueError:
            log.error("a stored view cannot be read; run `hivenode doctor --fix`")
            view = None
        if view is None or view.is_hidden:
            self._replace(change, None)
            return 0
        self._met_a_note |= view.kind == "note"
        self._note_sample(view)
        if (length := len(searchable_text(view))) > _SLICE_CHARS:
            analysing = asyncio.get_running_loop().run_in_executor(None, document, change.number, view)
            self._analysis = change.number, analysing
            return None
        self._replace(change, document(change.number, view))
        return length

    def _replace(self, change: Change, new: IndexedDocument | None) -> None:
        for earlier in (change.previous, self._outdated.pop(change.memory, 0)):
            if earlier:
                self.catalog.kill(earlier)
        if new:
            self.catalog.add(new)

    def projects_without_a_remote(self) -> Mapping[str, bytes]:
        """Each `git:` project that has been indexed, with the id of one of its memories."""
        if self._samples is None:
            self._samples = {}
            with self._store.read() as replica:
                for _, memory in self.catalog.by_project().values():
                    if view := replica.views.get(memory):
                        self._note_sample(view)
        return self._samples

    def _note_sample(self, view: MemoryView) -> None:
        if self._samples is None or not (view.project and view.project.startswith(ROOT_PREFIX)):
            return
        # A memory with voices says which devices wrote it, and a note does not.
        if view.belief.voices or view.project not in self._samples:
            self._samples[view.project] = view.id

    def _close_tail(self) -> None:
        # What is written to disk must not hold a document whose end the index has already passed.
        while self._outdated:
            self.catalog.kill(self._outdated.popitem()[1])
        self._full.append((self.catalog.tail, self.position))
        self.catalog.start_tail()

    def rebuild(self) -> None:
        """Throw the index away. `caught_up` waits for the new one."""
        self._is_damaged = True
        self._has_work.set()

    async def matches_manifest(self) -> bool:
        """Whether the files are still those that the last commit wrote."""
        async with self._files:
            return await asyncio.to_thread(is_intact, self._folder, self._manifest)

    async def scrub(self) -> None:
        """Return once no file holds a term of a memory that was gone before the call."""
        # The caller may have seen a commit that has yet to be announced.
        self._commits += 1
        await self.caught_up()
        self._scrubs.append(scrubbed := asyncio.get_running_loop().create_future())
        self._has_work.set()
        await asyncio.shield(scrubbed)

    async def _persist(self) -> None:
        while True:
            position = self.position
            with suppress(TimeoutError):
                # On Python 3.11, `wait_for` loses a cancellation that comes together with the work.
                async with asyncio.timeout(_QUIET_SECONDS if self._can_write else _RETRY_SECONDS):
                    await self._has_work.wait()
            self._has_work.clear()
            scrubs, self._scrubs = self._scrubs, []
            is_quiet = position == self.position > self._manifest.position
            if scrubs or (not self._full and (is_quiet or self.catalog.tail.size >= self._tail_documents)):
                self._close_tail()
            for left in reversed(range(len(self._full))):
                if self._is_damaged or not await self._try_to_commit(scrubs=bool(scrubs) and not left):
                    self._is_damaged |= bool(scrubs)
                    break
            if self._is_damaged:
                shutil.rmtree(self._folder, ignore_errors=True)
                self._open()
                self._is_damaged = False
            self._has_room.set()
            for scrubbed in scrubs:
                scrubbed.set_result(None)

    async def _try_to_commit(self, *, scrubs: bool) -> bool:
        """A first failure may be damage, so start again. After that, search goes on from memory."""
        try:
            async with self._files:
                await self._commit(scrubs=scrubs)
            self._can_write = True
        except (OSError, ValueError) as error:
            log.error("the search index could not be written: %s", error)
            self._is_damaged |= self._can_write or bool(self._manifest.segments)
            self._can_write = time.monotonic() - self._failed_at > _FORGIVEN_SECONDS
            self._failed_at = time.monotonic()
            shutil.rmtree(self._folder, ignore_errors=True)
            return False
        finally:
            self._has_room.set()
        return True

    async def _commit(self, *, scrubs: bool) -> None:
        catalog, (tail, position) = self.catalog, self._full[0]
        lists = {term: postings.tobytes() for term, postings in tail.lists.items()}
        rows, dead = catalog.rows_of(tail).tobytes(), catalog.dead_changes(up_to=tail).tobytes()
        await _run_writer(
            writer.CommitJob(str(self._folder), self._manifest, rows, lists, dead, position, scrubs)
        )
        manifest = read_manifest(self._folder)
        held = {segment.name: segment for segment in catalog.segments if isinstance(segment, StoredSegment)}
        parts = [
            (held[name], catalog.rows_of(held[name])) if name in held else self._load(name)
            for name in manifest.segments
        ]
        newer = catalog.segments[catalog.segments.index(tail) + 1 :]
        catalog.rearrange([*parts, *((segment, catalog.rows_of(segment)) for segment in newer)])
        self._manifest = manifest
        del self._full[0]


async def _run_writer(job: writer.CommitJob) -> None:
    data, pipe = msgspec.msgpack.encode(job), asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", writer.__name__, str(len(data)), stdin=pipe, stderr=pipe
    )
    assert process.stdin and process.stderr
    try:
        process.stdin.write(data)
        complaint = await process.stderr.read()
        if await process.wait():
            raise OSError(
                complaint.decode(errors="replace").strip().rpartition("\n")[2][:200]
                or "its writer was killed"
            )
    finally:
        # The writer ends when its input closes. Waiting for that also closes the pipes.
        process.stdin.close()
        await process.stderr.read()
        await process.wait()
