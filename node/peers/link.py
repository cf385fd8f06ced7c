"""One link: a greeted connection to one member, and the tasks that sync over it.

Theory of operation
-------------------

What to send is decided by a `SyncSession` (`crdt/sync/session.py`), which does no I/O. A link connects that
session to the socket, the store and the clock. It runs four tasks, and ends as soon as any of them does:

    socket --> _fetch --> inbox --> _read --> session, store     takes in what the peer sends
    socket <-- _write <-- session.poll                           sends what the peer lacks
               _repair --> session.repair                        compares regularly, in case a push was missed

For example, an agent saves a memory on this node. After the commit, the mesh calls `notice` on every link.
That wakes `_write`, which polls the session and sends the `Entries` frame that it returns. On the other side,
`_fetch` receives the frame, and `_read` has the entry verified and stored. That commit wakes the other node's
links in turn, which is how the entry is relayed. A second after sending, this side sends `Compare`. The
answer is its receipt, from which it updates the peer's `Progress`.

Nothing queues up in either direction. `_write` asks for a frame only when the socket has taken the last one,
and the inbox holds a single frame. So a slow peer slows only its own link. The inbox exists so that the
signatures of one large frame can be checked in a thread while the frame before it is being stored.

Cards, beats and a person's placements travel on the same connection, but the session never sees them. The
link remembers which of them the peer has, and sends the others before each `Compare` or `Compared`. New beats
are also sent whenever the session has nothing to say.

The peer's membership is checked in the same snapshot that each sync frame is handled in or made from. So once
a revoke is stored, the link ends without sending that revoke or any later entry.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Protocol

from hivenode.crdt import limits as format_limits
from hivenode.crdt.errors import UpgradeNeeded
from hivenode.crdt.log.entry import Entry, Verified, parse, verify
from hivenode.crdt.sync.frames import (
    Beats,
    Cards,
    Compare,
    Compared,
    Entries,
    Frame,
    OwnHives,
    SignedCard,
    Upgrade,
)
from hivenode.crdt.sync.session import SyncSession, is_full
from hivenode.crdt.views.replica import Arrivals, Replica
from hivenode.node import limits
from hivenode.node.clock import now_ms
from hivenode.node.large_syncs import LARGE_SYNCS
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.frame_socket import FrameSocket
from hivenode.node.peers.progress import Counts, Progress, counts_of
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.store.commits import Store

# Fewer signatures than this cost less to check than a trip to a thread.
_INLINE_SIGNATURES = 4
# How soon after sending entries a link asks the peer to confirm them.
_RECEIPT_SECONDS = 1

# The entries of a frame whose signatures were checked ahead of time, each with the result.
_Checked = dict[Entry, Verified]


class _Fetched(NamedTuple):
    frame: Frame
    # For an Entries frame, its entries.
    parsed: list[Entry]
    checked: _Checked


class OwnDeviceTalk(Protocol):
    async def frame_for(self, device: bytes) -> OwnHives | None:
        """What a peer may be told of this node's further hives, if anything."""

    async def receive(self, device: bytes, frame: OwnHives) -> None: ...


def _verify_all(entries: list[Entry]) -> _Checked:
    return {entry: verify(entry) for entry in entries}


def _note_size(frame: Frame) -> None:
    if isinstance(frame, Entries) and is_full(frame):
        LARGE_SYNCS.note_full_frame()


class PeerLink:
    def __init__(
        self,
        frame_socket: FrameSocket,
        store: Store,
        card_store: CardStore,
        presence: PresenceTracker,
        progress: Progress,
        may_sync: Callable[[Replica, bytes], bool],
        own_devices: OwnDeviceTalk | None,
        *,
        device: bytes,
        instance: bytes,
        is_dialled: bool,
    ) -> None:
        # The peer's key, and the random id of its process.
        self.device = device
        self.instance = instance
        # Whether this node made the call.
        self.is_dialled = is_dialled
        # Decides which sync frames to send, from what the peer is known to hold.
        self.session = SyncSession()
        # Whether `settle` closed the link because the peer had stopped responding.
        self.fell_silent = False
        self._frame_socket = frame_socket
        self._store = store
        self._card_store = card_store
        self._presence = presence
        # What the peer has confirmed that it holds. The mesh keeps this after the link has ended.
        self._progress = progress
        # Says whether a device is still one that this node may sync with.
        self._may_sync = may_sync
        # The round of the last `Compare` that was sent, and how many entries of each log this node held then.
        self._offered: tuple[int, Counts] = (0, {})
        # The timer that starts a comparison shortly after entries were sent, while it is running.
        self._receipt: asyncio.TimerHandle | None = None
        # By device, the card and the signature of the beat that last crossed this link in either direction.
        self._shared_cards: dict[bytes, SignedCard] = {}
        self._shared_beats: dict[bytes, bytes] = {}
        self._own_devices = own_devices
        self._shared_hives: OwnHives | None = None
        # Whether there may be beats that the peer has not been sent.
        self._has_beats = False
        # Wakes `_write`, when there may be something to send.
        self._has_work = asyncio.Event()
        # Wakes `settle`, when the peer answers a comparison or the link closes.
        self._has_news = asyncio.Event()
        # Set by `close`, which ends `run`.
        self._closed = asyncio.Event()
        # Whether this node is storing the peer's entries. `settle` must not blame the peer for that time.
        self._is_storing = False
        # The next frame for `_read`, or the error that ended `_fetch`.
        self._inbox: asyncio.Queue[_Fetched | Exception] = asyncio.Queue(1)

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
        """Start a round of comparison with the peer, and return the round's number."""
        self._has_work.set()
        return self.session.compare()

    async def settle(self) -> bool:
        """Wait until each side holds what the other held. False if the link closes or falls silent first."""
        wanted = self.compare()
        while self.session.answered_round < wanted and not self.is_closed:
            moved = self.session.entries_moved
            self._has_news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(limits.SILENT_SECONDS):
                    await self._has_news.wait()
                continue
            if self.session.entries_moved == moved and not self._is_storing:
                self.fell_silent = True
                self.close()
        return self.session.answered_round >= wanted

    async def run(self) -> None:
        """Sync until the link ends. This returns if `close` ended it, and otherwise raises the reason."""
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
        """Receive frames into the inbox, and check the signatures of large ones on the way.

        The check releases the interpreter's lock, so it runs alongside the storing of the previous frame.
        """
        try:
            while True:
                frame, checked = await self._frame_socket.receive(), {}
                parsed = list(map(parse, frame.entries)) if isinstance(frame, Entries) else []
                _note_size(frame)
                if len(parsed) > _INLINE_SIGNATURES:
                    with self._store.read() as replica:
                        news = list(filter(replica.entries.is_news, parsed))
                    checked = await asyncio.to_thread(_verify_all, news)
                await self._inbox.put(_Fetched(frame, parsed, checked))
        except Exception as error:
            # The error goes through the inbox so that the good frames before it are handled first.
            await self._inbox.put(error)
            await self._closed.wait()

    async def _read(self) -> None:
        """Handle the frames in the inbox, one at a time and in order."""
        while True:
            fetched = await self._inbox.get()
            try:
                if isinstance(fetched, Exception):
                    raise fetched
                await self._take(*fetched)
            except UpgradeNeeded:
                await self._frame_socket.send(Upgrade())
                raise
            self._has_work.set()
            if isinstance(fetched.frame, Compared):
                self._has_news.set()
            # Frames that are already buffered would otherwise keep the event loop to themselves.
            await asyncio.sleep(0)

    async def _take(self, frame: Frame, parsed: list[Entry], checked: _Checked) -> None:
        if isinstance(frame, Upgrade):
            raise ConnectionError("it runs an older release that cannot read this hive's entries; upgrade it")
        if isinstance(frame, Cards):
            self._shared_cards.update(
                {card.device: card for card in frame.cards if card.device in self._card_store.signed}
            )
            await self._card_store.receive(frame.cards)
            return
        if isinstance(frame, OwnHives):
            if self._own_devices:
                await self._own_devices.receive(self.device, frame)
            return
        with self._store.read() as replica:
            self._require_member(replica)
            if isinstance(frame, Entries):
                fresh = self.session.receive_entries(replica.entries, parsed)
            else:
                fresh = [] if isinstance(frame, Beats) else self.session.receive(replica, frame)
        if isinstance(frame, Beats):
            self._presence.receive(frame.beats)
            members = (beat for beat in frame.beats if beat.device in replica.authority.devices)
            self._shared_beats.update({beat.device: beat.signature for beat in members})
            return
        orphans = await self._ingest(fresh, checked) if fresh else 0
        with self._store.read() as replica:
            self.session.finish_frame(replica, orphans)
            self._progress.has_sent(fresh)
            if isinstance(frame, Compared):
                self._note_answer(replica, frame)

    def _note_answer(self, replica: Replica, answer: Compared) -> None:
        """Update the peer's progress from its answer to a comparison.

        With an equal digest, the peer holds all that this node holds. Otherwise an answer to the last round
        shows that it holds at least what this node held when it asked.
        """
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
        """Verify and store entries, and return how many of them lacked a parent."""
        self._is_storing = True
        try:
            verified = [checked.get(entry) or verify(entry) for entry in fresh]
            return await self._store.write(lambda replica: replica.ingest(verified))
        finally:
            self._is_storing = False

    def _require_member(self, replica: Replica) -> None:
        """End the link if the peer is no longer a member. Pass the snapshot that the frame is handled in."""
        if not self._may_sync(replica, self.device):
            raise ConnectionError("it is no longer a member")

    async def _write(self) -> None:
        """Send the session's frames one by one, together with any cards and beats that the peer lacks."""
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
                # A peer ignores the card of a device that it does not know. The session sends these two
                # frames only after all its entries, so by now the peer has the acts that admit those devices.
                await self._share_cards()
                await self._share_hives()
                self._presence.publish(only_news=True)
                await self._share_beats()
            _note_size(frame)
            await self._frame_socket.send(frame)
            await asyncio.sleep(0)

    async def _share_cards(self) -> None:
        shared = self._shared_cards
        cards = [card for device, card in self._card_store.signed.items() if shared.get(device) != card]
        shared.update({card.device: card for card in cards})
        for start in range(0, len(cards), format_limits.CARDS):
            await self._frame_socket.send(Cards(cards[start : start + format_limits.CARDS]))

    async def _share_hives(self) -> None:
        frame = await self._own_devices.frame_for(self.device) if self._own_devices else None
        if frame and frame != self._shared_hives:
            self._shared_hives = frame
            await self._frame_socket.send(frame)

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
