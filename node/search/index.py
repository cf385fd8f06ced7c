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

`indexer.py` makes the documents, and `index_files.py` loads and commits them. This module has the two tasks
that decide when:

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
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from hivenode.crdt.views.replica import Arrivals
from hivenode.node.free_memory import release_free_memory
from hivenode.node.large_syncs import LARGE_SYNCS
from hivenode.node.right_of_way import RIGHT_OF_WAY
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.index_files import IndexFiles
from hivenode.node.search.indexer import Indexer
from hivenode.node.search.manifest import is_intact
from hivenode.node.search.segment_files import SegmentFile
from hivenode.node.store.commits import Store

# The open tail is closed and committed once it has this many documents.
TAIL_DOCUMENTS = 2_000
# A bulk write waits this long to become searchable, so that the hook that follows it sees it.
BULK_INDEX_SECONDS = 2

# Indexing pauses while this many closed tails wait for Whoosh, which bounds memory in a first sync or a
# rebuild.
_WAITING_TAILS = 5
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
        self._files = IndexFiles(folder, store)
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
        self._files_lock = asyncio.Lock()
        # One future for each caller that waits in `scrub`.
        self._scrubs: list[asyncio.Future[None]] = []
        # Counts the store's commits. While it equals `_commits_read`, `caught_up` need not read the store.
        self._commits = 0
        # False from the node's start until `caught_up` first finishes. Hooks wait longer during that time.
        self.has_caught_up_once = False
        self._open()
        # Whether a caller of `caught_up` has more to index, and is letting the event loop take a turn first.
        self._is_between_slices = False
        store.listeners.append(self._on_commit)

    @property
    def catalog(self) -> Catalog:
        """Every document, committed or not. This is what searches read."""
        return self._indexer.catalog

    @property
    def position(self) -> int:
        """The number of the last change that has been indexed."""
        return self._indexer.position

    def _on_commit(self, arrivals: Arrivals) -> None:
        self._commits += 1
        self._has_changes.set()

    def _open(self) -> None:
        """Load the index from its files, or start an empty one if they are missing or cannot be trusted."""
        catalog = self._files.load()
        self._indexer = Indexer(self._store, catalog, self._files.manifest.position)
        release_free_memory()
        # The value of `_commits` when the last completed `caught_up` began.
        self._commits_read = -1
        self._has_changes.set()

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
            seconds = _NOTE_PAUSE_SECONDS if self._indexer.met_a_note else _PAUSE_SECONDS
            self._indexer.met_a_note = False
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
        if has_work and not (self._indexer.analysis or self._is_between_slices) and self._index_slice():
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
            self._indexer.catalog = Catalog()
            self.rebuild()

    def _must_wait(self) -> bool:
        return self._is_damaged or (len(self._indexer.closed_tails) >= _WAITING_TAILS and self._can_write)

    async def _catch_up(self) -> None:
        commits = self._commits
        with self._store.read() as replica:
            target = replica.views.totals().last_change
        may_look_ahead = True
        while self.position < target or self._is_damaged:
            if self._must_wait():
                self._has_room.clear()
                await self._has_room.wait()
            elif self._indexer.analysis and not self._indexer.analysis[1].done():
                await asyncio.wait([self._indexer.analysis[1]])
            elif self._is_between_slices:
                await asyncio.sleep(0)
            else:
                self._index_slice()
                awaited = self._indexer.awaited_change()
                if may_look_ahead and awaited is not None and self.position >= target:
                    # A change before the target may have been skipped in favour of the long text that is
                    # being analysed. Wait for that text too, but only once, or a stream of edits would never
                    # let this end.
                    target, may_look_ahead = awaited, False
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
        is_last = self._indexer.index_slice()
        if self.catalog.tail.size >= self._tail_documents and self._can_write:
            self._has_work.set()
        return is_last

    def projects_without_a_remote(self) -> Mapping[str, bytes]:
        return self._indexer.projects_without_a_remote()

    def rebuild(self) -> None:
        """Throw the index away. `caught_up` waits for the new one."""
        self._is_damaged = True
        self._has_work.set()

    async def matches_manifest(self) -> bool:
        """Whether the files are still those that the last commit wrote."""
        async with self._files_lock:
            return await asyncio.to_thread(is_intact, self._files.folder, self._files.manifest)

    @asynccontextmanager
    async def steady_files(self) -> AsyncIterator[Path]:
        """The folder, whose segments are the catalog's and stay so until the block ends."""
        async with self._files_lock:
            yield self._files.folder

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
                async with asyncio.timeout(_QUIET_SECONDS if self._can_write else _RETRY_SECONDS):
                    await self._has_work.wait()
            self._has_work.clear()
            scrubs, self._scrubs = self._scrubs, []
            is_quiet = position == self.position > self._files.manifest.position
            is_large = self.catalog.tail.size >= self._tail_documents
            if scrubs or (not self._indexer.closed_tails and (is_quiet or is_large)):
                self._indexer.close_tail()
            # `left` is how many tails follow this one. Only the last commit need scrub.
            for left in reversed(range(len(self._indexer.closed_tails))):
                if self._is_damaged or not await self._try_to_commit(scrubs=bool(scrubs) and not left):
                    # If a scrub cannot be written, deleting the files removes the terms just as well.
                    self._is_damaged |= bool(scrubs)
                    break
            if self._is_damaged:
                self._files.delete()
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
            async with self._files_lock:
                await self._files.commit(self.catalog, *self._indexer.closed_tails[0], scrubs=scrubs)
                del self._indexer.closed_tails[0]
            self._can_write = True
        except Exception as error:
            log.error("the search index could not be written: %s", error)
            self._is_damaged |= self._can_write or bool(self._files.manifest.segments)
            self._can_write = time.monotonic() - self._failed_at > _FORGIVEN_SECONDS
            self._failed_at = time.monotonic()
            self._files.delete()
            return False
        finally:
            self._has_room.set()
        return True
