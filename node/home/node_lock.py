"""The locks that keep a second node out of a home.

The node locks the home folder itself, since a lock file can be deleted from under it. It also locks
`node.lock`, which holds its process id: release 0.1.0 and its Hermes provider check only that file.
"""

import os
import time
from contextlib import suppress

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import open_private
from hivenode.node.home.layout import Home
from hivenode.node.home.locks import is_at, is_locked, lock

_TRIES = 20
_PAUSE_SECONDS = 0.02


class NodeLock:
    """A node's hold on its home. Making one takes the locks, or raises HivenodeError if a node has them."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = os.open(home.path, os.O_RDONLY)
        self._file: int | None = None
        try:
            # Lock the folder first. If this process took a new `node.lock` while a node was running, that
            # node would see a rival and stop.
            self._take(self._folder)
            self._file = open_private(home.node_lock_file)
            self._take(self._file)
            # A node that was killed leaves `api.json` behind, and another program may have its port by now.
            self.remove_endpoint_file()
            self._write_process_id(self._file)
        except BaseException:
            self.release()
            raise

    def _take(self, descriptor: int) -> None:
        # A client that asks whether a node is running holds the lock for an instant.
        for _ in range(_TRIES):
            if lock(descriptor):
                return
            time.sleep(_PAUSE_SECONDS)
        raise HivenodeError(
            "conflict", f"a node already runs in {self._home.path}; use it, or run `hivenode stop` first"
        )

    def _write_process_id(self, descriptor: int) -> None:
        os.ftruncate(descriptor, 0)
        os.pwrite(descriptor, str(os.getpid()).encode(), 0)

    def has_its_folder(self) -> bool:
        return is_at(self._folder, self._home.path)

    def has_its_file(self) -> bool:
        return self._file is not None and is_at(self._file, self._home.node_lock_file)

    def has_a_rival(self) -> bool:
        """Whether a node of release 0.1.0 started while `node.lock` was missing."""
        return not self.has_its_file() and is_locked(self._home.node_lock_file)

    def take_file_again(self) -> None:
        """Lock whatever file is at `node.lock` now, or a new one. It does nothing if that is locked."""
        descriptor = open_private(self._home.node_lock_file)
        if not lock(descriptor):
            os.close(descriptor)
            return
        if self._file is not None:
            os.close(self._file)
        self._file = descriptor
        self._write_process_id(descriptor)

    def remove_endpoint_file(self) -> None:
        """Delete `api.json` from the folder that this node locked, unless a rival node has taken the home.

        The folder is reached by its descriptor, because if it was moved, its old path may be another node's
        home.
        """
        with suppress(FileNotFoundError):
            if not (self.has_its_folder() and self.has_a_rival()):
                os.unlink(self._home.endpoint_file.name, dir_fd=self._folder)

    def release(self) -> None:
        if self._file is not None:
            os.close(self._file)
        os.close(self._folder)
