"""Writing private files so that a crash leaves each one whole, and leaves nothing else for long.

A file is written as a hidden draft beside its place, and then renamed. Its writer locks the draft, so a draft
that is not locked was left by a writer that was killed. The next write into that folder deletes it.
"""

import errno
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hivenode.node.home.locks import is_at, lock

DRAFT_PREFIX = ".hivenode-partial-"


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def open_private(file: Path, flags: int = 0) -> int:
    return os.open(file, os.O_RDWR | os.O_CREAT | flags, 0o600)


def write_private(file: Path, data: bytes) -> None:
    """Replace a file so that a crash leaves the old content or the new."""
    with drafting(file.parent) as (draft, stream):
        stream.write(data)
        sync_stream(stream)
        draft.replace(file)
    sync_folder(file.parent)


def write_copies(files: Sequence[Path], data: bytes) -> None:
    """Replace several files with one content. If the disk lacks room for them all, none changes."""
    with ExitStack() as stack:
        drafts = [stack.enter_context(drafting(file.parent)) for file in files]
        for _, stream in drafts:
            stream.write(data)
            sync_stream(stream)
        for (draft, _), file in zip(drafts, files, strict=True):
            draft.replace(file)
            sync_folder(file.parent)


@contextmanager
def drafting(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """A new draft in a folder. It is deleted afterwards, unless the caller has renamed it."""
    remove_abandoned_drafts(folder)
    while True:
        draft = folder / f"{DRAFT_PREFIX}{os.urandom(6).hex()}"
        with os.fdopen(open_private(draft, os.O_EXCL), "wb") as stream:
            try:
                # Some network drives have no locks. A draft is safe there without one, because deleting an
                # abandoned draft needs a lock too.
                with suppress(OSError):
                    lock(stream.fileno(), wait=True)
                # Another writer may have deleted it in the instant before it was locked.
                if draft.exists():
                    yield draft, stream
                    return
            finally:
                draft.unlink(missing_ok=True)


def remove_abandoned_drafts(folder: Path) -> None:
    with suppress(OSError):
        for draft in folder.glob(f"{DRAFT_PREFIX}*"):
            remove_unless_locked(draft)


def remove_unless_locked(path: Path) -> None:
    """Delete a file or a folder whose maker no longer holds its lock. One that cannot be deleted stays."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            if lock(descriptor, shared=True) and is_at(descriptor, path):
                if stat.S_ISDIR(os.fstat(descriptor).st_mode):
                    shutil.rmtree(path)
                else:
                    path.unlink()
        finally:
            os.close(descriptor)


def sync_stream(stream: BinaryIO) -> None:
    stream.flush()
    _sync(stream.fileno())


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    """Flush a file to the disk. On macOS that takes F_FULLFSYNC: `fsync` stops at the drive's cache."""

    import fcntl

    if hasattr(fcntl, "F_FULLFSYNC"):
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            # Network drives do not offer it.
            if error.errno not in (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY):
                raise
    os.fsync(descriptor)
