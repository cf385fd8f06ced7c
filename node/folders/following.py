"""Keeps one folder's index in step with its files.

The watcher says only that something happened. If that was to notes that are known, those are looked at again,
and otherwise the whole folder is. The folder is also scanned at the start and every few minutes, which covers
the time that the node was down, and the drives that report no changes.
"""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hivenode.node.folders.notes import FILE_BYTES, read_notes
from hivenode.node.folders.scanning import Listing, is_ignored, is_note, scan
from hivenode.node.passages.documents import Stamp
from hivenode.node.passages.index import SourceIndex
from hivenode.node.passages.library import PassageLibrary
from hivenode.node.text.erased import ErasedStrings

READER = f"{read_notes.__module__}:{read_notes.__name__}"
_SCAN_SECONDS = 300
# Without a watcher, or while the folder cannot be read, it is scanned this often.
_POLL_SECONDS = 3
# The watcher waits for this much quiet before it reports, and no longer than the second figure.
_QUIET_MS, _LONGEST_WAIT_MS = 100, 1_000

log = logging.getLogger(__name__)


class FollowedFolder:
    def __init__(self, path: Path, project: str | None, index: SourceIndex, library: PassageLibrary) -> None:
        self.path, self.project, self.index = path, project, index
        self.listing = Listing({}, {})
        # Why the index may be behind the folder.
        self.problem: str | None = None
        # Whether that problem lies with the node's own disk, and not with the folder.
        self.is_unwritten = False
        self._library = library
        self._refreshing = asyncio.Lock()
        self._is_due = asyncio.Event()
        # The paths that the watcher has named since the last look. An empty one stands for the whole folder.
        self._touched: set[str] = set()

    async def run(self) -> None:
        watcher: _Watcher | None = None
        try:
            while True:
                if not (watcher and watcher.is_on(self.path)):
                    if watcher:
                        watcher.stop()
                    watcher = _Watcher(self.path, self._on_changes)
                    # A change between the scan and the watcher's start would be missed.
                    await watcher.has_started.wait()
                    self._touched.add("")
                await self.refresh(whole=False)
                # The watcher says nothing if the folder itself is replaced, so that is checked meanwhile.
                for _ in range(_SCAN_SECONDS // _POLL_SECONDS):
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_POLL_SECONDS):
                            await self._is_due.wait()
                    if self._is_due.is_set() or self.problem or not watcher.is_on(self.path):
                        break
                self._touched |= set() if self._is_due.is_set() else {""}
                self._is_due.clear()
        finally:
            if watcher:
                watcher.stop()

    def _on_changes(self, names: set[str]) -> None:
        self._touched |= names
        self._is_due.set()

    async def refresh(self, *, whole: bool = True) -> None:
        """Return once the index has what the folder now holds, or `problem` says why not."""
        async with self._refreshing:
            touched, self._touched, self.is_unwritten = self._touched, set(), False
            try:
                if whole or not self._look_again_at(touched):
                    self.listing = await asyncio.to_thread(
                        scan, self.path, follows_links_out=not self.project
                    )
            except (OSError, ValueError) as error:
                # An unplugged drive must not empty the index.
                self.problem = (
                    f"it cannot be read ({error.strerror})" if isinstance(error, OSError) else str(error)
                )
                return
            try:
                await self._leave_out_erased_names()
                await self.index.update(lambda: self.listing.notes, lambda: self._library.erased)
                self.problem = None
            except Exception as error:
                if not self.problem:
                    log.warning("a folder's index could not be written: %s", error)
                self.problem, self.is_unwritten = f"its index could not be written ({error})", True

    async def scrub(self, new: ErasedStrings, erased: ErasedStrings) -> None:
        async with self._refreshing:
            await self._leave_out_erased_names()
            await self.index.scrub(new, erased)

    def _look_again_at(self, names: set[str]) -> bool:
        """Bring the stamps of known notes up to date. Returns False if more than those has changed."""
        notes = self.listing.notes
        for name in names:
            try:
                status = (self.path / name).lstat()
            except OSError:
                return False
            if name not in notes or status.st_size > FILE_BYTES or (self.path / name).is_symlink():
                return False
            notes[name] = Stamp.of(status)
        return True

    async def _leave_out_erased_names(self) -> None:
        erased, (notes, left_out) = self._library.erased, self.listing
        if erased.fingerprints:
            names = list(notes)
            for name, kept in zip(names, await asyncio.to_thread(erased.removed_from, names), strict=True):
                if kept != name:
                    del notes[name]
                    left_out[kept] = "its name holds something that was erased; rename it"


class _Watcher:
    """A thread that reports a folder's changes to the event loop."""

    def __init__(self, path: Path, report: Callable[[set[str]], None]) -> None:
        self.has_started = asyncio.Event()
        self._path, self._report, self._loop = path, report, asyncio.get_running_loop()
        self._identity = _identity_of(path)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="folder watcher", daemon=True)
        self._thread.start()

    def is_on(self, path: Path) -> bool:
        return self._thread.is_alive() and _identity_of(path) == self._identity

    def stop(self) -> None:
        self._stopping.set()

    def _watch(self) -> None:
        import watchfiles

        logging.getLogger("watchfiles").setLevel(logging.ERROR)
        # A folder that is missing, or has more subfolders than the system will watch, is scanned instead.
        with suppress(OSError, RuntimeError):
            try:
                for changes in watchfiles.watch(
                    self._path,
                    watch_filter=None,
                    debounce=_LONGEST_WAIT_MS,
                    step=_QUIET_MS,
                    stop_event=self._stopping,
                    rust_timeout=_QUIET_MS,
                    yield_on_timeout=True,
                    ignore_permission_denied=True,
                ):
                    if not self.has_started.is_set():
                        self._loop.call_soon_threadsafe(self.has_started.set)
                    if names := self._that_matter({path for _, path in changes}):
                        self._loop.call_soon_threadsafe(self._report, names)
            finally:
                self._loop.call_soon_threadsafe(self.has_started.set)

    def _that_matter(self, paths: set[str]) -> set[str]:
        """Notes, folders, and whatever has gone, since that may have been a folder."""
        names = {path.removeprefix(str(self._path)).lstrip("/"): Path(path) for path in paths}
        return {
            name
            for name, path in names.items()
            if not any(map(is_ignored, name.split("/"))) and (is_note(name) or not path.is_file())
        }


def _identity_of(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (status := path.stat()).st_dev, status.st_ino
    return None
