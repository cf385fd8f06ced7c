"""Turns the store's numbered changes into a catalog's documents, one small slice at a time.

Nothing here waits or touches the index's files. `index.py` decides when to take the next slice, and starts a
new `Indexer` whenever it starts the index again.
"""

import asyncio
import logging
from collections.abc import Mapping

from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.stored import Change
from hivenode.crdt.views.view import MemoryView
from hivenode.node.repository import ROOT_PREFIX
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.documents import IndexedDocument, document, searchable_text
from hivenode.node.search.segments import Tail
from hivenode.node.store.commits import Store

# A tail is closed at this size even if it cannot be committed yet.
_LONGEST_TAIL = 25_000
# The event loop does nothing else while it indexes this many memories, or this much text. A text that is
# longer by itself is analysed in a thread.
_SLICE, _SLICE_CHARS = 25, 8_000

log = logging.getLogger(__name__)


class Indexer:
    def __init__(self, store: Store, catalog: Catalog, position: int) -> None:
        self._store = store
        self.catalog = catalog
        # The number of the last change that has been indexed.
        self.position = position
        # The answer of `projects_without_a_remote`, which is worked out on first use and then kept up to
        # date.
        self._samples: dict[str, bytes] | None = None
        # The store keeps only a memory's newest view, so a change that a later one has replaced is skipped.
        # For each such memory, this has the change whose document stands in until the newest is indexed.
        self._outdated: dict[bytes, int] = {}
        # Whether a note has been indexed since the index last paused, which is when it clears this.
        self.met_a_note = False
        # While a thread analyses a long text: the number of its change, and the document that will result.
        # Indexing does not go past that change until the thread has finished.
        self.analysis: tuple[int, asyncio.Future[IndexedDocument]] | None = None
        # The closed tails that wait for Whoosh, oldest first, each with the last change that it covers.
        self.closed_tails: list[tuple[Tail, int]] = []

    def awaited_change(self) -> int | None:
        """The change whose long text is being analysed, if an earlier change may have been skipped for it."""
        return self.analysis[0] if self._outdated and self.analysis else None

    def index_slice(self) -> bool:
        """Index the next few changes, and return whether they were the last."""
        catalog, room, is_last = self.catalog, _SLICE_CHARS, False
        with self._store.read() as replica:
            for done, change in enumerate(replica.views.changes_after(self.position)):
                if done == _SLICE or room <= 0 or (length := self._index_change(replica, change)) is None:
                    break
                self.position, room = change.number, room - length
                if catalog.tail.size == _LONGEST_TAIL:
                    self.close_tail()
            else:
                is_last = True
        return is_last

    def _index_change(self, replica: Replica, change: Change) -> int | None:
        """Index one change, and return how many characters of the slice's allowance that used.

        None means that the text is long and has been handed to a thread. Call again once the thread has
        finished.
        """
        if self.analysis:
            self._replace(change, self.analysis[1].result())
            self.analysis = None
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
        self.met_a_note |= view.kind == "note"
        self._note_sample(view)
        if (length := len(searchable_text(view))) > _SLICE_CHARS:
            analysing = asyncio.get_running_loop().run_in_executor(None, document, change.number, view)
            self.analysis = change.number, analysing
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

    def close_tail(self) -> None:
        # `_outdated` is not saved. A stand-in that reached the disk alive would never be marked dead after a
        # restart, because indexing would resume after the change that replaced it.
        while self._outdated:
            self.catalog.kill(self._outdated.popitem()[1])
        self.closed_tails.append((self.catalog.tail, self.position))
        self.catalog.start_tail()
