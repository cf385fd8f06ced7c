"""Makes the next offer of each task that waits, so that none depends on the device that dispatched it.

There is no leader. Every node ranks the same roster, and the one that has the best session signs the offer.
So an offer is usually signed once, and by a node that can tell its session. If the better session's node
stays silent, as it does beyond a partition, this one offers the task to its own best session after a short
wait. Should two nodes both sign, the fold picks one offer.

A node also declines for a session of its own that has ended, so that nobody waits for that offer to lapse.
"""

import asyncio
import logging
from contextlib import suppress

from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.tasks import verbs
from hivenode.crdt.tasks.bodies import Decline
from hivenode.crdt.tasks.holders import awaiting_offer, running_offer
from hivenode.crdt.tasks.view import TaskLookup
from hivenode.crdt.views.view import MemoryView
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.clock import now_ms, steady_ms
from hivenode.node.dispatch.ranking import Fleet, Job, Ranked, Ranking, prepare_for_ranking
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.fields import WriteFields
from hivenode.node.search.engine import SearchEngine

_SIGNER = WriteFields(agent="dispatch", role="cron")
_LOOK_SECONDS = 1
# How long a node leaves an offer to another that has a better session.
_COURTESY_MS = 10_000
_INDEX_SECONDS = 0.05

log = logging.getLogger(__name__)


class Dispatcher:
    """It reads the whole hive, and gives out nothing but a sign that it has looked."""

    def __init__(self, hive: ScopedHive, engine: SearchEngine, presence: PresenceTracker) -> None:
        self._hive, self._engine, self._presence = hive, engine, presence
        # For each task that is being left to another node, since when.
        self._deferred_ms: dict[bytes, int] = {}
        self._looking: asyncio.Task[None] | None = None
        self._is_due = False

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(_LOOK_SECONDS)
                await self.look(None)
        finally:
            if self._looking:
                self._looking.cancel()

    async def look(self, wait_seconds: float | None) -> None:
        """Make the offers that are due. A caller that stops waiting does not stop that."""
        with self._hive.reading() as reader:
            # The entries of a replaced install count as older than its successor's. It would sign the same
            # offer or decline at every look, so it leaves them to the successor.
            if not reader.has_any(TaskLookup.DISPATCHED) or self._seat(reader) != self._hive.device:
                return
        self._is_due = True
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._look_while_due())
        await asyncio.wait([self._looking], timeout=wait_seconds)

    async def _look_while_due(self) -> None:
        while self._is_due:
            self._is_due = False
            try:
                # A device that cannot write now, as on a full disk, leaves the offers to the others.
                with suppress(HivenodeError):
                    await self._decline_for_the_departed()
                    await self._offer_what_waits()
            except Exception:
                log.exception("waiting tasks were not offered")

    def _has_lost_its_assignee(self, reader: ScopedReader, view: MemoryView) -> bool:
        offer = running_offer(view, now_ms())
        is_here = offer and offer.to.device == self._seat(reader)
        return bool(offer and is_here and self._presence.has_ended(offer.to.agent, offer.to.session))

    async def _decline_for_the_departed(self) -> None:
        def departed(reader: ScopedReader) -> list[MemoryView]:
            offered_here = reader.look_up(TaskLookup.DISPATCHED, self._seat(reader).hex())
            return [view for view in offered_here if self._has_lost_its_assignee(reader, view)]

        def decline(writer: GuardedWriter) -> None:
            for view in departed(writer.reader):
                writer.append(view.subject, Decline(memory=view.id, **writer.common_fields))

        with self._hive.reading() as reader:
            is_needed = bool(departed(reader))
        if is_needed:
            await self._hive.write(replace(_SIGNER, why="the session has ended"), decline)

    async def _offer_what_waits(self) -> None:
        if not self._presence.local_sessions():
            return
        sessions, _ = self._presence.roster()

        def suiting_this_device(reader: ScopedReader) -> list[bytes]:
            fleet = Fleet(reader, sessions, now_ms())
            tasks = sorted(reader.look_up(TaskLookup.DISPATCHED), key=lambda view: view.created_ms)
            return [view.id for view in tasks if self._ranking(fleet, view)]

        tasks = await self._hive.read_in_thread(suiting_this_device)
        self._deferred_ms = {task: self._deferred_ms[task] for task in tasks if task in self._deferred_ms}
        if tasks:
            await prepare_for_ranking()
            await self._engine.index.catch_up_within(_INDEX_SECONDS)
        for task in tasks[: limits.OFFERS_AT_ONCE]:
            if chosen := self._choose(task):
                await self._sign(task, chosen)
            await asyncio.sleep(0)

    def _ranking(self, fleet: Fleet, view: MemoryView) -> Ranking | None:
        """None unless the task awaits an offer, and a session of this device could have it."""
        if (dispatch := awaiting_offer(view, fleet.at_ms)) is None:
            return None
        ranking = Ranking(fleet, Job(view.text, view.project, dispatch, view), most_offers=limits.OPEN_OFFERS)
        seat = self._seat(fleet.reader)
        own = (worker for worker in fleet.workers if worker.device == seat)
        return ranking if any(ranking.obstacle(worker) is None for worker in own) else None

    def _choose(self, task: bytes) -> Ranked | None:
        with self._hive.reading() as reader:
            view, fleet = reader.get(task), Fleet(reader, self._presence.roster()[0], now_ms())
            ranking, seat = view and self._ranking(fleet, view), self._seat(reader)
            suitable = (
                [each for each in ranking.ranked(self._engine) if each.score is not None] if ranking else []
            )
        own = next((each for each in suitable if each.worker.device == seat), None)
        if own is None or own is suitable[0]:
            return own
        return own if steady_ms() - self._deferred_ms.setdefault(task, steady_ms()) >= _COURTESY_MS else None

    async def _sign(self, task: bytes, chosen: Ranked) -> None:
        self._deferred_ms.pop(task, None)
        await self._hive.write(
            _SIGNER,
            lambda writer: writer.run(verbs.offer, task, chosen.worker, chosen.reasons, writer.common_fields),
        )

    def _seat(self, reader: ScopedReader) -> bytes:
        return reader.authority.seat(self._hive.device).device
