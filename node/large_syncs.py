"""Lets a large sync finish before the background work that its entries cause.

Indexing and judging a memory cost more than checking and storing it, and they share one interpreter with the
sync. Run together, they would finish no sooner in all, and the entries would be safe on disk much later. A
search does not wait for this, because it brings the index up to date itself.
"""

import asyncio
import math
import time

# A sync has ended, or is held up by the network, if no full frame has crossed a link for this long.
_QUIET_SECONDS = 0.5
# Background work goes on after this long, even if the sync does too.
_LONGEST_WAIT_SECONDS = 60


class LargeSyncs:
    def __init__(self) -> None:
        self._quiet_at = -math.inf

    def note_full_frame(self) -> None:
        self._quiet_at = time.monotonic() + _QUIET_SECONDS

    async def ended(self) -> None:
        """Return once no large sync is under way, which is usually at once."""
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while (seconds := min(self._quiet_at, deadline) - time.monotonic()) > 0:
            await asyncio.sleep(seconds)


# A process has one interpreter, so its hives share one of these.
LARGE_SYNCS = LargeSyncs()
