"""One connection to one member: it feeds the sync session, and sends what the session has to say."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from hivenode.crdt import limits as format_limits
from hivenode.crdt.errors import UpgradeNeeded
from hivenode.crdt.log.entry import Entry, Verified, parse, verify
from hivenode.crdt.sync.frames import Beats, Cards, Compare, Compared, Entries, Frame, SignedCard, Upgrade
from hivenode.crdt.sync.session import SyncSession
from hivenode.crdt.views.replica import Arrivals, Replica
from hivenode.node import limits
from hivenode.node.clock import now_ms
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.frame_socket import FrameSocket
from hivenode.node.peers.progress import Counts, Progress, counts_of
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.store.commits import Store

# Fewer signatures than this cost less to check than a trip to a thread.
_INLINE_SIGNATURES = 4
# How soon after sending entries a link asks the peer to confirm them.
_RECEIPT_SECONDS = 1

_Checked = dict[Entry, Verified]


def _verify_all(entries: list[Entry]) -> _Checked:
    return {entry: verify(entry) for entry in entries}


class PeerLink:
    def __init__(
        self,
        frame_socket: FrameSocket,
        store: Store,
        card_store: CardStore,
        presence: PresenceTracker,
        progress: Progress,
        may_sync: Callable[[Replica, bytes], bool],
        *,
        device: bytes,
        instance: bytes,
        is_dialled: bool,
    ) -> None:
        self.device = device
        self.instance = instance
        self.is_dialled = is_dialled
        self.session = SyncSession()
        self.fell_silent = False
        self._frame_socket = frame_socket
        self._store = store
        self._card_store = card_store
        self._presence = presence
        self._progress = progress
        self._may_sync = may_sync
        # What this node held when it last asked to compare, and in which round.
        self._offered: tuple[int, Counts] = (0, {})
        self._receipt: asyncio.TimerHandle | None = None
        self._shared_cards: dict[bytes, SignedCard] = {}
        self._shared_beats: dict[bytes, bytes] = {}
        self._has_beats = False
        self._has_work = asyncio.Event()
        self._has_news = asyncio.Event()
        self._closed = asyncio.Event()
        self._is_storing = False
        self._inbox: asyncio.Queue[tuple[Frame, _Checked] | Exception] = asyncio.Queue(1)

    @property
    def is_closed(self) -> bool:
        return self._closed.is_set()

    def close(self) -> None:
        self._closed.set()
        self._has_news.set()

    def notice(self, arrivals: Arrivals) -> None:
        self.session.notice(arrivals)
        self._has_work.set()

    def notice_beats(self) -> None:
        self._has_beats = True
        self._has_work.set()

    def compare(self) -> int:
        self._has_work.set()
        return self.session.compare()

    async def settle(self) -> bool:
        """Wait until each side holds what the other held. False if the link closes or falls silent first."""
        wanted = self.compare()
        while self.session.answered_round < wanted and not self.is_closed:
            moved = self.session.moved
            self._has_news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(limits.SILENT_SECONDS):
                    await self._has_news.wait()
                continue
            if self.session.moved == moved and not self._is_storing:
                self.fell_silent = True
                self.close()
        return self.session.answered_round >= wanted

    async def run(self) -> None:
        """Returns when closed from this side, and otherwise raises the reason."""
        self.compare()
        jobs = (self._fetch(), self._read(), self._write(), self._repair(), self._closed.wait())
        tasks = [asyncio.ensure_future(job) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.close()
            for task in tasks:
                task.cancel()
            outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        for outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome

    async def _fetch(self) -> None:
        """Check the next frame's signatures, which frees the interpreter, while the last is being stored."""
        try:
            while True:
                frame, checked = await self._frame_socket.receive(), {}
                if isinstance(frame, Entries) and len(frame.entries) > _INLINE_SIGNATURES:
                    with self._store.read() as replica:
                        news = list(filter(replica.entries.is_news, map(parse, frame.entries)))
                    checked = await asyncio.to_thread(_verify_all, news)
                await self._inbox.put((frame, checked))
        except Exception as error:
            # Behind the frames that came before it, which are still good.
            await self._inbox.put(error)
            await self._closed.wait()

    async def _read(self) -> None:
        while True:
            fetched = await self._inbox.get()
            try:
                if isinstance(fetched, Exception):
                    raise fetched
                frame, checked = fetched
                await self._take(frame, checked)
            except UpgradeNeeded:
                await self._frame_socket.send(Upgrade())
                raise
            self._has_work.set()
            if isinstance(frame, Compared):
                self._has_news.set()
            # Frames that are already buffered would otherwise keep the event loop to themselves.
            await asyncio.sleep(0)

    async def _take(self, frame: Frame, checked: _Checked) -> None:
        if isinstance(frame, Upgrade):
            raise ConnectionError("it runs an older release that cannot read this hive's entries; upgrade it")
        if isinstance(frame, Cards):
            self._shared_cards.update(
                {card.device: card for card in frame.cards if card.device in self._card_store.signed}
            )
            await self._card_store.receive(frame.cards)
            return
        with self._store.read() as replica:
            self._require_member(replica)
            fresh = [] if isinstance(frame, Beats) else self.session.receive(replica, frame)
        if isinstance(frame, Beats):
            self._presence.receive(frame.beats)
            members = (beat for beat in frame.beats if beat.device in replica.authority.devices)
            self._shared_beats.update({beat.device: beat.signature for beat in members})
            return
        orphans = await self._ingest(fresh, checked) if fresh else 0
        with self._store.read() as replica:
            self.session.stored(replica, orphans)
            self._progress.has_sent(fresh)
            if isinstance(frame, Compared):
                self._note_answer(replica, frame)

    def _note_answer(self, replica: Replica, answer: Compared) -> None:
        is_equal = answer.digest == replica.entries.digest()
        if is_equal or answer.round == self._offered[0]:
            self._progress.synced_ms = now_ms()
        if is_equal:
            self._progress.held = counts_of(replica.entries)
        elif answer.round == self._offered[0]:
            held = self._progress.held
            held.update({log: count for log, count in self._offered[1].items() if count > held.get(log, 0)})

    def _ask_for_receipt(self) -> None:
        self._receipt = None
        self.compare()

    async def _ingest(self, fresh: list[Entry], checked: _Checked) -> int:
        self._is_storing = True
        try:
            verified = [checked.get(entry) or verify(entry) for entry in fresh]
            return await self._store.write(lambda replica: replica.ingest(verified))
        finally:
            self._is_storing = False

    def _require_member(self, replica: Replica) -> None:
        """Checked in the same snapshot as each frame, so nothing passes once a revoke is stored."""
        if not self._may_sync(replica, self.device):
            raise ConnectionError("it is no longer a member")

    async def _write(self) -> None:
        while True:
            self._has_work.clear()
            with self._store.read() as replica:
                self._require_member(replica)
                frame = self.session.poll(replica)
                if isinstance(frame, Compare):
                    self._offered = frame.round, counts_of(replica.entries)
            if frame is None and self._has_beats:
                await self._share_beats()
                continue
            if frame is None:
                await self._has_work.wait()
                continue
            if isinstance(frame, Entries) and self._receipt is None:
                self._receipt = asyncio.get_running_loop().call_later(_RECEIPT_SECONDS, self._ask_for_receipt)
            if isinstance(frame, (Compare, Compared)):
                # By now the peer has been sent the acts that admit these cards' devices.
                await self._share_cards()
                self._presence.publish(only_news=True)
                await self._share_beats()
            await self._frame_socket.send(frame)
            await asyncio.sleep(0)

    async def _share_cards(self) -> None:
        shared = self._shared_cards
        cards = [card for device, card in self._card_store.signed.items() if shared.get(device) != card]
        shared.update({card.device: card for card in cards})
        for start in range(0, len(cards), format_limits.CARDS):
            await self._frame_socket.send(Cards(cards[start : start + format_limits.CARDS]))

    async def _share_beats(self) -> None:
        self._has_beats = False
        while beats := self._presence.unshared(self._shared_beats)[: format_limits.BEATS]:
            self._shared_beats.update({beat.device: beat.signature for beat in beats})
            await self._frame_socket.send(Beats(beats))

    async def _repair(self) -> None:
        while True:
            await asyncio.sleep(limits.REPAIR_SECONDS)
            self.session.repair()
            self._has_work.set()
