"""Advisory locks on files and folders. The kernel releases them when their process ends, however it ends.

Hooks import this module, so it uses only the standard library. It imports `fcntl` late, because Windows has
none and a command must get far enough there to say so.
"""

import os
from pathlib import Path

NODE_LOCK = "node.lock"
NO_LOCKS = "hivenode runs on Linux and macOS; on Windows, install and run it inside WSL (`wsl --install`)"


def has_locks() -> bool:
    try:
        import fcntl  # noqa: F401
    except ImportError:
        return False
    return True


def lock(descriptor: int, *, shared: bool = False, wait: bool = False) -> bool:
    """Take the lock, or return False if another holds it. Closing the descriptor releases it."""
    import fcntl

    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True


def is_locked(path: Path) -> bool:
    """Whether a process holds the exclusive lock. Asking takes the shared lock for an instant."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return not lock(descriptor, shared=True)
    finally:
        os.close(descriptor)


def is_at(descriptor: int, path: Path) -> bool:
    """Whether a path still names an open file. A lock follows its file when that is moved or deleted."""
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except (FileNotFoundError, NotADirectoryError):
        return False


def is_node_running(home: Path) -> bool:
    """Whether a node runs in a home. A node locks the folder, but one of 0.1.0 locks only `node.lock`."""
    return is_locked(home / NODE_LOCK) or is_locked(home)
