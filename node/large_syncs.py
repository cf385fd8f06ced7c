"""Lets a large sync finish before the background work that its entries cause.

Indexing and judging a memory cost more than checking and storing it, and they share one interpreter with the
sync. Run together, they would finish no sooner in all, and the entries would be safe on disk much later. A
search does not wait for this, because it brings the index up to date itself. A caller that needs any other
background work says so with `awaited`, and the work goes on meanwhile.
"""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

# A sync has ended, or is held up by the network, if no full frame has crossed a link for this long.
_QUIET_SECONDS = 0.5
# Background work goes on after this long, even if the sync does too.
_LONGEST_WAIT_SECONDS = 60


class LargeSyncs:
    def __init__(self) -> None:
        self._quiet_at = -math.inf
        # How many callers wait for background work, and the futures that wake that work for them.
        self._callers = 0
        self._sleepers: set[asyncio.Future[None]] = set()

    def note_full_frame(self) -> None:
        self._quiet_at = time.monotonic() + _QUIET_SECONDS

    @contextmanager
    def awaited(self) -> Iterator[None]:
        """Let the background work go on during a block that waits for it."""
        self._callers += 1
        while self._sleepers:
            self._sleepers.pop().set_result(None)
        try:
            yield
        finally:
            self._callers -= 1

    async def ended(self) -> None:
        """Return once no large sync is under way, which is usually at once, or a caller awaits the work."""
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while not self._callers and (seconds := min(self._quiet_at, deadline) - time.monotonic()) > 0:
            self._sleepers.add(woken := asyncio.get_running_loop().create_future())
            try:
                await asyncio.wait([woken], timeout=seconds)
            finally:
                self._sleepers.discard(woken)


# A process has one interpreter, so its hives share one of these.
LARGE_SYNCS = LargeSyncs()
