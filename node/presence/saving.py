"""Keeps this device's sessions in a file, so that they are still present after its node restarts."""

import asyncio
import logging
import threading
from contextlib import suppress

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import write_private
from hivenode.node.home.layout import Home
from hivenode.node.presence.sessions import LocalSession

log = logging.getLogger(__name__)


class SavedPresence(msgspec.Struct):
    # When it was saved, by the wall clock and by the steady one, which starts afresh with the machine.
    wall_ms: int = 0
    steady_ms: int = 0
    # The latest erases that the sessions' texts have been cleared for.
    erasures: bytes = b""
    # Each session with its token's id, the idlest first.
    sessions: list[tuple[bytes, LocalSession]] = []
    # The class that was last given for each token, agent and session.
    classes: list[tuple[bytes, str, str, str]] = []


class PresenceFile:
    """A file that cannot be read or written costs only presence, so neither is an error."""

    def __init__(self, home: Home) -> None:
        self._home = home
        # Whether the last write failed.
        self.is_behind = False
        self._unwritten: bytes | None = None
        self._writing = threading.Lock()

    def read(self) -> SavedPresence:
        try:
            return self._home.read(self._home.presence_file, SavedPresence) or SavedPresence()
        except (HivenodeError, OSError) as error:
            log.warning("earlier sessions are not restored: %s", error)
            return SavedPresence()

    def write_now(self, saved: SavedPresence) -> None:
        """If this cannot be written the file is deleted, since what it has may have been erased."""
        with self._writing:
            self._unwritten = None
            self._write(_encoded(saved))
            if self.is_behind:
                with suppress(OSError):
                    self._home.presence_file.unlink()

    async def write(self, saved: SavedPresence) -> None:
        """A hook must not wait for the disk, so this writes in a thread.

        A `write_now` meanwhile replaces it.
        """
        self._unwritten = _encoded(saved)
        await asyncio.to_thread(self._write_unless_replaced)

    def _write_unless_replaced(self) -> None:
        with self._writing:
            if self._unwritten is not None:
                self._write(self._unwritten)

    def _write(self, data: bytes) -> None:
        try:
            if data:
                write_private(self._home.presence_file, data)
            else:
                self._home.presence_file.unlink(missing_ok=True)
            self.is_behind = False
        except OSError as error:
            self.is_behind = True
            log.warning("sessions are not saved: %s", error)


def _encoded(saved: SavedPresence) -> bytes:
    return msgspec.json.encode(saved) if saved.sessions or saved.classes else b""
