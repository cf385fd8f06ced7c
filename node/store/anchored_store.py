"""A store that refuses to write once its file is no longer the one in the home.

LMDB keeps writing to a file that has been moved, deleted or replaced, and nobody would open that file again.
"""

import os
from pathlib import Path

import lmdb

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.views.replica import Arrivals
from hivenode.node.home.files import sync_folder
from hivenode.node.home.locks import is_at
from hivenode.node.store.commits import Store
from hivenode.node.store.tables import DATA_FILE


class AnchoredStore(Store):
    def __init__(self, folder: Path, hive: bytes) -> None:
        self._path = folder / DATA_FILE
        # A descriptor of the file that LMDB has open, which follows that file if it is moved or deleted.
        self._descriptor: int | None = None
        # Why every write is refused, once `refuse_writes` has been called.
        self._refusal: str | None = None
        # The file's time of modification when `was_overwritten` last looked, and the most entries ever seen
        # in it.
        self._modified_ns = 0
        self._most_entries = 0
        super().__init__(folder, hive)
        self.listeners.append(self._on_commit)

    def _open(self, map_bytes: int) -> None:
        """Open the store and remember its file. This runs again when a compacted file is swapped in."""
        super()._open(map_bytes)
        self._close_descriptor()
        self._descriptor = os.open(self._path, os.O_RDONLY)

    def _close_descriptor(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor = None

    def is_in_place(self) -> bool:
        return self._descriptor is not None and is_at(self._descriptor, self._path)

    def was_overwritten(self) -> bool:
        """Whether an older store has been copied over the file.

        Such a copy keeps the inode, so `is_in_place` misses it. But the set never shrinks, so fewer entries
        than before give it away.
        """
        modified_ns = self._path.stat().st_mtime_ns
        if modified_ns == self._modified_ns:
            return False
        self._modified_ns = modified_ns
        try:
            return self._count_entries() < self._most_entries
        except lmdb.Error:
            return True

    def _on_commit(self, arrivals: Arrivals) -> None:
        self._count_entries()

    def _count_entries(self) -> int:
        with self.read() as replica:
            entries = len(replica.entries)
        self._most_entries = max(self._most_entries, entries)
        return entries

    def refuse_writes(self, reason: str) -> None:
        self._refusal = reason

    def _require_writable(self) -> None:
        try:
            reason = self._refusal or (not self.is_in_place() and f"{self._path} was moved or deleted")
        except OSError as error:
            raise HivenodeError(
                "unavailable", f"nothing was stored ({error}); check the disk and the home's permissions"
            ) from error
        if reason:
            raise HivenodeError("unavailable", f"nothing was stored: {reason}, so the node stops; try again")

    async def compact(self) -> None:
        self._require_writable()
        await super().compact()

    def is_the_last_copy(self) -> bool:
        """Whether the file was deleted and nothing took its place, so that closing it would lose the set."""
        is_deleted = self._descriptor is not None and os.fstat(self._descriptor).st_nlink == 0
        return is_deleted and not self._path.exists()

    async def put_back(self, scratch: Path) -> None:
        """Write the deleted file again from the open store. This fails if another file has appeared there."""
        await self.copy_to(scratch, lambda: None)
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        self._path.hardlink_to(scratch / DATA_FILE)
        sync_folder(self._path.parent)
        sync_folder(self._path.parent.parent)

    async def close(self) -> None:
        await super().close()
        self._close_descriptor()
