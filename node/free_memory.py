"""Gives back the memory that a large job has freed.

After large arrays are freed, glibc keeps tens of megabytes for the next such job, and they count as the
node's private memory. Other C libraries have no call for this, and need none.
"""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_free_memory() -> None:
    if _trim:
        _trim(ctypes.c_size_t(0))
