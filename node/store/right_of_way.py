"""Lets a read on the event loop go before the threads that read and write the store.

LMDB lets go of the interpreter's lock for an instant at each lookup. A thread that does many lookups nearly
always takes the lock back, so Python never makes it take turns. When the loop lets go, on the other hand, it
can wait for a thread's whole turn. Either way, a hook that needs 20 ms would take several times as long.
"""

import threading


class RightOfWay:
    """The event loop holds this, as a context manager, for the length of one read."""

    def __init__(self) -> None:
        self.holders = 0
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()
        self.holders += 1

    def __exit__(self, *_: object) -> None:
        self.holders -= 1
        self._lock.release()

    def wait(self) -> None:
        """Block the calling thread until the event loop's read has ended."""
        with self._lock:
            pass
