"""Lets a read on the event loop go before the work of the node's other threads.

LMDB lets go of the interpreter's lock for an instant at each lookup. A thread that does many lookups nearly
always takes the lock back, so Python never makes it take turns. When the loop lets go, on the other hand, it
can wait for a thread's whole turn. Either way, a hook that needs 20 ms would take several times as long.

So threads wait at each lookup while the loop reads. Long work that does no lookups, such as redacting a note,
uses `Turns` or `taking_turns` instead.
"""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# Python cannot interrupt a call into C, such as one search by a regular expression. After a step this long,
# a thread sleeps for a share of the step's time, so that the loop can take in a request and begin its read.
_LONG_STEP_SECONDS, _SHARE_SLEPT, _LONGEST_SLEEP_SECONDS = 0.008, 0.25, 0.03
# A waiting thread may hold a lock that the loop's read needs, so no wait is for ever.
_LONGEST_WAIT_SECONDS = 1


class RightOfWay:
    """The event loop holds this, as a context manager, for the length of one read."""

    def __init__(self) -> None:
        self.holders = 0
        # When the node last took in a request, by `time.monotonic`. Work that can wait slows down after one.
        self.last_request = -math.inf
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()
        self.holders += 1

    def __exit__(self, *_: object) -> None:
        self.holders -= 1
        self._lock.release()

    def wait(self) -> None:
        """Block the calling thread until the event loop's read has ended."""
        if self._lock.acquire(timeout=_LONGEST_WAIT_SECONDS):
            self._lock.release()


# A process has one interpreter lock, so it has one of these.
RIGHT_OF_WAY = RightOfWay()


class Turns:
    """One long job in a thread, which calls `give_way` before each of its steps."""

    def __init__(self) -> None:
        self._step_began = math.inf

    def give_way(self) -> None:
        if (seconds := time.monotonic() - self._step_began) > _LONG_STEP_SECONDS:
            time.sleep(min(seconds * _SHARE_SLEPT, _LONGEST_SLEEP_SECONDS))
        if RIGHT_OF_WAY.holders:
            RIGHT_OF_WAY.wait()
        self._step_began = time.monotonic()


def taking_turns(steps: Iterable[T]) -> Iterator[T]:
    """Yield the steps of a long job. In a thread, the event loop goes first between them."""
    is_on_the_loop, turns = threading.current_thread() is threading.main_thread(), Turns()
    for step in steps:
        if not is_on_the_loop:
            turns.give_way()
        yield step
