"""Keeps glibc from holding on to memory that the node has freed. Other C libraries need none of this.

After large arrays are freed, glibc keeps tens of megabytes for the next such job, and they count as the
node's private memory.
"""

import ctypes

_libc = ctypes.CDLL(None)
_trim = getattr(_libc, "malloc_trim", None)
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call this before any thread starts.

    Otherwise threads get heaps of their own, and each keeps a few megabytes after its first large job, which
    no trim gives back. The interpreter's lock lets one thread run at a time, so they lose little by sharing.
    """
    if _trim:
        _libc.mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    if _trim:
        _trim(ctypes.c_size_t(0))
