"""Folders in the home that hold a copy of the store while `backup` or `restore` runs.

The command locks its folder. One that is not locked was left by a command that was killed, and whoever finds
it deletes it: the running node within a second, a node that starts, or the next backup or restore.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hivenode.node.home.files import remove_abandoned_drafts, remove_unless_locked
from hivenode.node.home.locks import NODE_LOCK, is_at, is_locked, lock

BACKING_UP = "backing-up-"
RESTORING = "restoring-"

# A link to the folder outside the home in which the command writes a draft.
_DESTINATION = "destination"


@contextmanager
def scratch_folder(home: Path, prefix: str, destination: Path | None = None) -> Iterator[Path]:
    """A new locked folder in the home, which is deleted when the block ends.

    If this process is killed, whoever deletes the folder also deletes the abandoned drafts in `destination`.
    """
    remove_abandoned_scratch(home)
    folder, descriptor = _new_locked_folder(home, prefix)
    try:
        if destination:
            (folder / _DESTINATION).symlink_to(destination.absolute())
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(descriptor)


def _new_locked_folder(home: Path, prefix: str) -> tuple[Path, int]:
    """Make a folder and lock it, and return it with its descriptor.

    Another process may delete it as abandoned in the instant before it is locked, and then a new one is made.
    """
    while True:
        folder = home / f"{prefix}{os.urandom(6).hex()}"
        folder.mkdir(mode=0o700)
        with suppress(FileNotFoundError):
            descriptor = os.open(folder, os.O_RDONLY)
            lock(descriptor, wait=True)
            if is_at(descriptor, folder):
                return folder, descriptor
            os.close(descriptor)


def scratch_folders(home: Path) -> list[Path]:
    try:
        names = os.listdir(home)  # noqa: PTH208  (the node calls this often, and paths are slow to make)
    except OSError:
        return []
    return [home / name for name in names if name.startswith((BACKING_UP, RESTORING))]


def remove_abandoned_scratch(home: Path) -> None:
    for folder in scratch_folders(home):
        with suppress(OSError):
            # Release 0.1.0 locks a file in the folder, and not the folder.
            if not is_locked(folder) and not is_locked(folder / NODE_LOCK):
                remove_abandoned_drafts(folder / _DESTINATION)
                remove_unless_locked(folder)
