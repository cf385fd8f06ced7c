"""The search index: keeps a searchable copy of the stored views, by following their numbered changes.

Theory of operation
-------------------

The files are a Whoosh index. Whoosh keeps its list of segments and their deleted documents, commits each new
generation (`writer.py`), and searches it for a `where` (`where/`). The segments are plain arrays
(`segment_files.py`), which Whoosh reads through a codec (`codec.py`). The node maps the same files into
memory (`catalog.py`), and our own code scores them with BM25 in NumPy (`bm25.py`). The only other parts of
Whoosh in use are its English stemmer, its stop words and its table of accents (`text/`).

A commit is far too slow to make for each write, so a document passes through three stages. It can be found in
all of them:

    the open tail (memory)  -->  a closed tail (memory)  -->  a segment (disk, and mapped into memory)

For example, an agent supports a memory, and the store numbers that change 812. The memory's previous change
was 640. The index marks document 640 dead, adds document 812 to the open tail, and moves its `position` to
812. From then on a search finds the new version. Later the tail is closed and committed, and the manifest
records that the files cover every change up to, say, 900. If the node crashes at change 950, it loads the
segments and indexes changes 901 to 950 again.

Two tasks do this work:

- `_follow` indexes new changes on the event loop, a small slice at a time. Any caller of `caught_up` does the
  same, so a search need not wait for that task. A long text is analysed in a thread.
- `_persist` closes the tail once it is large enough, or once the hive has been quiet for a minute, and
  commits the closed tails in order. It also does so at once for a *scrub*, which an erase asks for. A scrub
  rewrites every segment that has a dead document, since the document's terms are in the files until then.

The index holds nothing that the views do not, so the remedy for any trouble is to delete it and start again
from the first change. That happens at the start if the files do not match their manifest (`manifest.py`),
when another program writes to a mapped file, and after a commit fails. If two commits fail within an hour,
the disk is probably at fault. The index then keeps all its tails in memory, so that search goes on working,
and tries the disk again from time to time.
"""

import asyncio
import logging
import math
import shutil
import sys
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import numpy as np
from whoosh.index import open_dir

from hivenode.crdt.views.replica import Arrivals, Replica
from hivenode.crdt.views.stored import Change
from hivenode.crdt.views.view import MemoryView
from hivenode.node.free_memory import release_free_memory
from hivenode.node.large_syncs import LARGE_SYNCS
from hivenode.node.repository import ROOT_PREFIX
from hivenode.node.right_of_way import RIGHT_OF_WAY
from hivenode.node.search import codec, writer
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.documents import IndexedDocument, document, searchable_text
from hivenode.node.search.manifest import Manifest, is_intact, read_manifest, remove_unlisted
from hivenode.node.search.segment_files import SegmentFile
from hivenode.node.search.segments import ROW, StoredSegment, Tail
from hivenode.node.store.commits import Store
from hivenode.node.text import analyser

# The open tail is closed and committed once it has this many documents.
TAIL_DOCUMENTS = 2_000
# A bulk write waits this long to become searchable, so that the hook that follows it sees it.
BULK_INDEX_SECONDS = 2

# Files that were written with any other layout are discarded. Whoosh's list of segments names the codec's
# module, and the number after it is the version of a segment's file.
_LAYOUT = f"{codec.__name__} 1, analyser {analyser.VERSION}, rows {ROW.descr}, {sys.byteorder}"
# Indexing pauses while this many closed tails wait for Whoosh, which bounds memory in a first sync or a
# rebuild.
_WAITING_TAILS = 5
# A tail is closed at this size even if it cannot be committed yet.
_LONGEST_TAIL = 25_000
# The event loop does nothing else while it indexes this many memories, or this much text. A text that is
# longer by itself is analysed in a thread.
_SLICE, _SLICE_CHARS = 25, 8_000
# No machine indexes faster, so a wait for a longer backlog would be in vain.
_MOST_CHANGES_PER_SECOND = 20_000
# `_follow` pauses once it has caught up, so that it is not woken for each write of a burst. It pauses longer
# after a note, so that the note is not indexed again for each line that is appended to it.
_PAUSE_SECONDS, _NOTE_PAUSE_SECONDS = 0.02, 1
# A look at the mapped files takes a system call for each, so a burst of requests shares one.
_LOOK_SECONDS = 0.05
_QUIET_SECONDS = 60
_RETRY_SECONDS = 30
# A commit that fails this long after the last failure counts as a first failure again.
_FORGIVEN_SECONDS = 3_600

log = logging.getLogger(__name__)


class Index:
    def __init__(self, folder: Path, store: Store, tail_documents: int = TAIL_DOCUMENTS) -> None:
        self._folder = folder
        self._store = store
        self._tail_documents = tail_documents
        # Wakes `_follow`, after a commit to the store.
        self._has_changes = asyncio.Event()
        # Wakes `_persist`, for a tail that is large enough, a scrub or a rebuild.
        self._has_work = asyncio.Event()
        # Wakes the callers of `caught_up` that wait for a Whoosh commit or for the start of a rebuild.
        self._has_room = asyncio.Event()
        # Whether `_persist` must delete the index and start it again.
        self._is_damaged = False
        # False after two failed commits in an hour, until one succeeds. Tails then pile up without limit.
        self._can_write = True
        # When a commit last failed, by `time.monotonic`.
        self._failed_at = -math.inf
        # When the mapped files were last looked at, by the same clock.
        self._looked_at = -math.inf
        # Held during a commit, so that the files are not checked while they change.
        self._files = asyncio.Lock()
        # One future for each caller that waits in `scrub`.
        self._scrubs: list[asyncio.Future[None]] = []
        # Counts the store's commits. While it equals `_commits_read`, `caught_up` need not read the store.
        self._commits = 0
        # Whether a note has been indexed since `_follow` last paused.
        self._met_a_note = False
        # While a thread analyses a long text: the number of its change, and the document that will result.
        # Indexing does not go past that change until the thread has finished.
        self._analysis: tuple[int, asyncio.Future[IndexedDocument]] | None = None
        # False from the node's start until `caught_up` first finishes. Hooks wait longer during that time.
        self.has_caught_up_once = False
        self._open()
        # Whether a caller of `caught_up` has more to index, and is letting the event loop take a turn first.
        self._is_between_slices = False
        store.listeners.append(self._on_commit)

    def _on_commit(self, arrivals: Arrivals) -> None:
        self._commits += 1
        self._has_changes.set()

    def _open(self) -> None:
        """Load the index from its files, or start an empty one if they are missing or cannot be trusted."""
        # The manifest describes the files on disk, as the last commit left them. The catalog has every
        # document, committed or not, and is what searches read.
        self._manifest, self.catalog = self._saved() or (Manifest(_LAYOUT, self._store.epoch), Catalog())
        if not self._manifest.checksums:
            shutil.rmtree(self._folder, ignore_errors=True)
        release_free_memory()
        # The number of the last change that has been indexed.
        self.position = self._manifest.position
        # The answer of `projects_without_a_remote`, which is worked out on first use and then kept up to
        # date.
        self._samples: dict[str, bytes] | None = None
        self._analysis = None
        # The store keeps only a memory's newest view, so a change that a later one has replaced is skipped.
        # For each such memory, this has the change whose document stands in until the newest is indexed.
        self._outdated: dict[bytes, int] = {}
        # The value of `_commits` when the last completed `caught_up` began.
        self._commits_read = -1
        # The closed tails that wait for Whoosh, oldest first, each with the last change that it covers.
        self._full: list[tuple[Tail, int]] = []
        self._has_changes.set()

    def _saved(self) -> tuple[Manifest, Catalog] | None:
        """What is on disk, or None unless it fits this store's views, matches its manifest and loads."""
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
            return manifest, self._load()
        except Exception as error:
            # Unpickling what another version of Whoosh wrote can raise anything.
            log.warning("rebuilding the search index: %s", str(error))
            return None

    def _load(self) -> Catalog:
        parts, dead = [], [np.zeros(0, np.uint64)]
        for segment in open_dir(str(self._folder))._segments():  # noqa: SLF001
            file = codec.file_of(self._folder, segment)
            parts.append((file, rows := file.rows()))
            dead.append(rows["change"][list(segment.deleted_docs())])
        catalog = Catalog()
        catalog.rearrange([*parts, (Tail(), np.zeros(0, ROW))], np.concatenate(dead))
        return catalog

    async def run(self) -> None:
        # Unlike `gather`, a group that is cancelled waits for both tasks, and so for a running commit.
        async with asyncio.TaskGroup() as group:
            group.create_task(self._follow())
            group.create_task(self._persist())

    async def _follow(self) -> None:
        while True:
            await self._has_changes.wait()
            await LARGE_SYNCS.ended()
            self._has_changes.clear()
            await self.caught_up()
            # A search or a write does not wait for this pause, because it catches up by itself.
            seconds, self._met_a_note = _NOTE_PAUSE_SECONDS if self._met_a_note else _PAUSE_SECONDS, False
            await asyncio.sleep(seconds)

    async def caught_up(self) -> None:
        """Return once every change committed before the call is searchable."""
        if not self._catch_up_at_once():
            await self._catch_up()

    def _catch_up_at_once(self) -> bool:
        """Index one slice if there is need and room, and return whether every change is then searchable."""
        self._look_at_mapped_files()
        if self._must_wait():
            return self._commits == self._commits_read and not self._is_damaged
        has_work = self._commits != self._commits_read
        if has_work and not (self._analysis or self._is_between_slices) and self._index_slice():
            self._commits_read, self.has_caught_up_once = self._commits, True
        return self._commits == self._commits_read

    def _look_at_mapped_files(self) -> None:
        """Start again if one has been written to. A read past its new end would kill the process."""
        if (now := time.monotonic()) < self._looked_at + _LOOK_SECONDS:
            return
        self._looked_at = now
        with RIGHT_OF_WAY:
            has_changed = any(
                isinstance(segment, SegmentFile) and segment.has_changed()
                for segment in self.catalog.segments
            )
        if has_changed:
            log.warning("rebuilding the search index: another program has changed one of its files")
            # A caller that cannot wait for the new index must not read the old one.
            self.catalog = Catalog()
            self.rebuild()

    def _must_wait(self) -> bool:
        return self._is_damaged or (len(self._full) >= _WAITING_TAILS and self._can_write)

    async def _catch_up(self) -> None:
        commits = self._commits
        with self._store.read() as replica:
            target = replica.views.totals().last_change
        may_look_ahead = True
        while self.position < target or self._is_damaged:
            if self._must_wait():
                self._has_room.clear()
                await self._has_room.wait()
            elif self._analysis and not self._analysis[1].done():
                await asyncio.wait([self._analysis[1]])
            elif self._is_between_slices:
                await asyncio.sleep(0)
            else:
                self._index_slice()
                if may_look_ahead and self._outdated and self._analysis and self.position >= target:
                    # A change before the target may have been skipped in favour of the long text that is
                    # being analysed. Wait for that text too, but only once, or a stream of edits would never
                    # let this end.
                    target, may_look_ahead = self._analysis[0], False
                if self.position < target:
                    await self._let_the_loop_turn()
        self._commits_read, self.has_caught_up_once = commits, True

    async def _let_the_loop_turn(self) -> None:
        """A request takes many turns of the loop, so each turn has one slice, however many callers wait."""
        self._is_between_slices = True
        try:
            await asyncio.sleep(0)
        finally:
            self._is_between_slices = False

    async def catch_up_within(self, seconds: float) -> bool:
        """Catch up for at most this long, or not at all if there is too much to index in that time.

        This is for a caller that would rather search a stale index than wait for a rebuild or a large sync.
        Returns whether it caught up.
        """
        if self._catch_up_at_once():
            return True
        with self._store.read() as replica:
            backlog = replica.views.totals().last_change - self.position
        if backlog <= seconds * _MOST_CHANGES_PER_SECOND:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._catch_up()
                    return True
        return False

    def _index_slice(self) -> bool:
        """Index the next few changes, and return whether they were the last."""
        catalog, room, is_last = self.catalog, _SLICE_CHARS, False
        with self._store.read() as replica:
            for done, change in enumerate(replica.views.changes_after(self.position)):
                if done == _SLICE or room <= 0 or (length := self._index_change(replica, change)) is None:
                    break
                self.position, room = change.number, room - length
                if catalog.tail.size == _LONGEST_TAIL:
                    self._close_tail()
            else:
                is_last = True
        if catalog.tail.size >= self._tail_documents and self._can_write:
            self._has_work.set()
        return is_last

    def _index_change(self, replica: Replica, change: Change) -> int | None:
        """Index one change, and return how many characters of the slice's allowance that used.

        None means that the text is long and has been handed to a thread. Call again once the thread has
        finished.
        """
        if self._analysis:
            self._replace(change, self._analysis[1].result())
            self._analysis = None
            return _SLICE_CHARS
        try:
            view = replica.views.left_by(change)
        except ValueError:
            log.error("a stored view cannot be read; run `hivenode doctor --fix`")
            view = None
        if view is None and replica.views.last_change_of(change.memory) > change.number:
            self._outdated.setdefault(change.memory, change.previous)
            return 0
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
        """Mark a memory's earlier document dead, and add its new one if it has one."""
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
        # Prefer a memory with voices, which show the devices that wrote it. A note has none.
        if view.belief.voices or view.project not in self._samples:
            self._samples[view.project] = view.id

    def _close_tail(self) -> None:
        # `_outdated` is not saved. A stand-in that reached the disk alive would never be marked dead after a
        # restart, because indexing would resume after the change that replaced it.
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

    @asynccontextmanager
    async def steady_files(self) -> AsyncIterator[Path]:
        """The folder, whose segments are the catalog's and stay so until the block ends."""
        async with self._files:
            yield self._folder

    async def scrub(self) -> None:
        """Return once no file holds a term of a memory that was gone before the call."""
        # Make `caught_up` read the store: the caller may have seen a commit that is not yet announced.
        self._commits += 1
        await self.caught_up()
        self._scrubs.append(scrubbed := asyncio.get_running_loop().create_future())
        self._has_work.set()
        await asyncio.shield(scrubbed)

    async def _persist(self) -> None:
        """Close and commit tails, carry out scrubs, and start the index again when it is damaged."""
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
            # `left` is how many tails follow this one. Only the last commit need scrub.
            for left in reversed(range(len(self._full))):
                if self._is_damaged or not await self._try_to_commit(scrubs=bool(scrubs) and not left):
                    # If a scrub cannot be written, deleting the files removes the terms just as well.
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
        """Commit the oldest closed tail, and return whether that worked.

        A failure may mean that the files are damaged, so they are deleted and the index is built again. After
        a second failure within the hour, the new index stays in memory until a commit succeeds.
        """
        try:
            async with self._files:
                await self._commit(scrubs=scrubs)
            self._can_write = True
        except Exception as error:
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
        """Have Whoosh commit the oldest closed tail, and then give the catalog the segments that resulted."""
        catalog, (tail, position) = self.catalog, self._full[0]
        rows, dead = catalog.rows_of(tail), catalog.dead_numbers(up_to=tail)
        job = writer.CommitJob(self._folder, self._manifest, tail, rows, dead, position, scrubs)
        manifest, written, dropped = await _run_writer(job)
        held = {segment.name: segment for segment in catalog.segments if isinstance(segment, StoredSegment)}
        with RIGHT_OF_WAY:
            catalog.replace_stored(
                tail, [written.get(name) or held[name] for name in manifest.segments], dropped
            )
        self._manifest = manifest
        del self._full[0]


async def _run_writer(job: writer.CommitJob) -> writer.Committed:
    """Commit in a thread. A caller that is cancelled waits for it, so nothing writes once the index stops."""
    committing = asyncio.get_running_loop().run_in_executor(None, writer.commit, job)
    try:
        return await asyncio.shield(committing)
    finally:
        while not committing.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([committing])
