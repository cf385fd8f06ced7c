"""Gives the system back the memory that the node no longer uses.

After large arrays are freed, glibc keeps tens of megabytes for the next such job, and they count as the
node's private memory. Other C libraries need no help with this.
"""

import asyncio
import ctypes
import gc
import itertools
import time

_libc = ctypes.CDLL(None)
_trim = getattr(_libc, "malloc_trim", None)
_M_ARENA_MAX = -8
_TIDY_SECONDS = 30
# A node that has used less processor time than this since it last tidied has little to give back.
_WORK_SECONDS = 1
# A full collection stops every request for some tens of milliseconds, so most look only at young objects.
_TIDIES_PER_FULL_COLLECTION = 10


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


async def keep_tidy() -> None:
    """Collect garbage and release free memory from time to time.

    Python collects only once the number of objects has risen, which under steady use takes minutes. Until
    then a cycle, such as a refusal's traceback, holds all that its request had read. New objects are put
    beyond it, and the heap grows.
    """
    for count in itertools.count(1):
        due = time.process_time() + _WORK_SECONDS
        await asyncio.sleep(_TIDY_SECONDS)
        while time.process_time() < due:
            await asyncio.sleep(_TIDY_SECONDS)
        gc.collect(1 if count % _TIDIES_PER_FULL_COLLECTION else 2)
        release_free_memory()
