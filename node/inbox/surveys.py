"""Keeps the results of the inbox's slow searches, so that an open dashboard costs a large hive little.

A small hive is surveyed for every request, so its inbox is exact. A large one is surveyed in the background,
and requests are given the last result meanwhile. Whatever is shown is checked again first, so a settled item
leaves at once, and only a new one can be late.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from hivenode.node.access.scope import UNBOUNDED
from hivenode.node.anchors.known import KnownCheckouts
from hivenode.node.hive import Hive
from hivenode.node.inbox.entries import Entry
from hivenode.node.inbox.watchlist import Watchlist

# A hive is small if it has had at most this many changes.
SMALL_HIVE_CHANGES = 1_000
# A request waits this long for a small hive's survey. It waits for the first survey of a large one only until
# that is this old, so that each page does not wait again while the survey goes on.
_SMALL_SECONDS, _FIRST_SECONDS = 10, 0.3
# After a large hive's survey, the next waits this many times as long as that one took.
_REST = 10

Search = Callable[[], Awaitable[list[Entry]]]
log = logging.getLogger(__name__)


class Survey:
    """One search of one hive, and its last result."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.has_result = False
        self._running: asyncio.Task[None] | None = None
        self._started = self._rests_until = 0.0

    async def refresh(self, search: Search, *, is_small: bool) -> None:
        if is_small and self._running:
            # One that is under way may have missed what the caller has just written.
            await asyncio.wait([self._running], timeout=_SMALL_SECONDS)
        is_idle = self._running is None or self._running.done()
        if is_idle and (is_small or time.monotonic() >= self._rests_until):
            self._running, self._started = asyncio.create_task(self._run(search)), time.monotonic()
        if self._running and (is_small or not self.has_result):
            seconds = _SMALL_SECONDS if is_small else self._started + _FIRST_SECONDS - time.monotonic()
            await asyncio.wait([self._running], timeout=max(seconds, 0))

    async def _run(self, search: Search) -> None:
        try:
            self.entries = {entry.id: entry for entry in await search()}
            self.has_result = True
        except Exception:
            log.exception("the inbox could not survey a hive, and will try again")
        self._rests_until = time.monotonic() + _REST * (time.monotonic() - self._started)

    def forget(self, settled: list[Entry]) -> None:
        for entry in settled:
            if self.entries.get(entry.id) == entry:
                del self.entries[entry.id]

    def stop(self) -> None:
        if self._running:
            self._running.cancel()


class HiveSurveys:
    def __init__(self, hive: Hive) -> None:
        self.watchlist = Watchlist(hive.scoped(UNBOUNDED))
        self.disagreements, self.drafts, self.code = Survey(), Survey(), Survey()

    def all(self) -> list[Survey]:
        return [self.disagreements, self.drafts, self.code]


class Surveys:
    """A node has one."""

    def __init__(self, known_checkouts: KnownCheckouts) -> None:
        self.known_checkouts = known_checkouts
        self._of_hive: dict[Hive, HiveSurveys] = {}

    def of(self, hive: Hive) -> HiveSurveys:
        if hive not in self._of_hive:
            self._of_hive[hive] = HiveSurveys(hive)
        return self._of_hive[hive]

    def keep_only(self, hives: list[Hive]) -> None:
        """End the surveys of the other hives, which are closed or about to be."""
        for hive in self._of_hive.keys() - hives:
            for survey in self._of_hive.pop(hive).all():
                survey.stop()
