"""The mesh: which peers this node is linked to, and the calls that keep it so.

Theory of operation
-------------------

Each node ranks the other members (`ranking.py`), and wants links to the first few that answer. It keeps what
it knows about reaching each in a `Contact` (`contacts.py`).

For example, if a node wanted three links and ranked its peers like this:

    peer   state                     takes a place   the node
    B      linked                    yes             keeps the link, whichever side dialled it
    F      its last call failed      no              calls again after a pause
    D      has no known address      no              does nothing until it learns of one
    A      not called yet            yes             calls now
    E      linked                    yes             keeps the link
    C      linked, dialled by us     none is left    hangs up, unless C's own ranking wants the link

If A does not answer, it gives up its place and the next peer in the ranking gets it. F and A are still called
again, which is what rejoins the two sides of a partition. The pause doubles after each call, up to a limit.
It starts again from the shortest after a link that worked, or when the network changes. A peer whose
addresses have changed is called at once.

A link begins in one of two ways. `_dial` makes a call, or `authenticator.py` accepts one. Both pass the
greeted connection to `serve`, which runs a `PeerLink` (`link.py`) until the connection ends. From then on the
two sides are alike, so it is enough that one of them can reach the other. The mesh tells every link about
each commit, card and beat, and the links work out what to send.

Two nodes that call each other at once end up with two links, and both close the same one. Links to different
*instances* of one device are not duplicates: they lead to separate processes, as when a home has been copied.

Nothing here polls. Whatever changes a link, a card or the governance log calls `wake`, and then the calling
loop, the `followers` and anyone who waits in `until` look again.
"""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress

from hivenode.crdt.errors import HivenodeError, PeerFault, UpgradeNeeded
from hivenode.crdt.log.entry import GOVERNANCE_LOG
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.sync.cards import FIRST_RELEASE
from hivenode.crdt.sync.frames import Hello, Welcome
from hivenode.crdt.views.replica import Arrivals, Replica
from hivenode.node import limits
from hivenode.node.clock import now_ms
from hivenode.node.peers import dial, invites, ranking, refusals
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.contacts import FIRST_PAUSE, Contact, described
from hivenode.node.peers.directory import PeerDirectory
from hivenode.node.peers.frame_socket import FrameSocket
from hivenode.node.peers.link import OwnDeviceTalk, PeerLink
from hivenode.node.peers.progress import ProgressStore
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.store.commits import Store


class Mesh:
    def __init__(
        self, store: Store, signer: Signer, card_store: CardStore, presence: PresenceTracker
    ) -> None:
        # Tells this process from any other that runs with the same device key.
        self.instance = os.urandom(16)
        self.store = store
        self._signer = signer
        self.card_store = card_store
        self.presence = presence
        # Where each device can be dialled.
        self.directory = PeerDirectory(store, card_store)
        # How much each peer is known to hold, for `status` and the like.
        self.progress = ProgressStore(store)
        # Jobs that follow the mesh's changes, and run for as long as it does.
        self.followers: list[Callable[[], Coroutine[None, None, None]]] = []
        # On the first hive's mesh, what this person's devices tell each other about their further hives.
        self.own_devices: OwnDeviceTalk | None = None
        # By device key. A contact is made when it is first looked up.
        self._contacts: dict[bytes, Contact] = defaultdict(Contact)
        # Set by the next `wake`, and then replaced by a new event.
        self._changed = asyncio.Event()
        with store.read() as replica:
            # The invite that this device is joining with or joined with, if there is one.
            self.joining = invites.joining(replica)
        store.listeners.append(self._on_commit)
        card_store.on_change = self.spread_news
        presence.on_change = self._on_new_beats

    @property
    def links(self) -> list[PeerLink]:
        return [link for contact in self._contacts.values() for link in contact.links if not link.is_closed]

    def is_idle(self) -> bool:
        """Whether every link has ended, and not merely been told to."""
        return not any(contact.links for contact in self._contacts.values())

    def is_linked(self, device: bytes) -> bool:
        return self._contacts[device].is_linked

    def problem(self, device: bytes) -> str | None:
        """Why a device cannot be reached, in words for the user. None if it is linked or has not failed."""
        failure = self._contacts[device].failure
        return None if failure is None or self.is_linked(device) else described(failure)

    def is_shut_out(self) -> bool:
        """Whether this device seems to have been revoked: it has no links, and a member refuses its calls.

        Peers never send a device its own revoke, so this is the only sign that it gets.
        """
        refusing = [] if self.links else list(filter(self.is_refused_by, self._contacts))
        if not refusing:
            return False
        with self.store.read() as replica:
            authority = replica.authority
        return self._signer.key in authority.devices and any(map(authority.is_member, refusing))

    def is_refused_by(self, device: bytes) -> bool:
        return isinstance(self._contacts[device].failure, dial.NotLetIn)

    def may_sync(self, replica: Replica, device: bytes) -> bool:
        """Whether this node may sync with a device, which must be another member.

        A joiner does not know the members yet. Until it holds its own admission, it also trusts its inviter.
        """
        authority = replica.authority
        if self.joining and device == self.joining.code.inviter and self._signer.key not in authority.devices:
            return True
        return authority.is_member(device) and device != self._signer.key

    def is_missing_someone(self) -> bool:
        """Whether this node wants a link that it does not have."""
        return bool(self.unlinked_targets())

    def redial(self, *, hang_up: bool = False) -> None:
        """Call the missing peers at once, because earlier failures say nothing about a changed network."""
        for contact in self._contacts.values():
            contact.next_call, contact.pause_seconds = 0.0, FIRST_PAUSE
        for link in self.links if hang_up else ():
            link.close()
        self.wake()

    def wake(self) -> None:
        """Announce a change, so that the calling loop and everyone who waits in `until` look again."""
        self._changed.set()
        self._changed = asyncio.Event()

    def next_change(self) -> asyncio.Event:
        """An event that the next `wake` sets."""
        return self._changed

    async def until(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        """Wait until a condition holds or the time is up, and return whether it holds.

        The condition is checked after each `wake`.
        """
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self._changed.wait()
        return condition()

    def _on_commit(self, arrivals: Arrivals) -> None:
        for link in self.links:
            link.notice(arrivals)
        if GOVERNANCE_LOG in arrivals.logs:
            self.wake()

    def spread_news(self) -> None:
        """Start a comparison on each link, ahead of which go any new cards and placements."""
        for link in self.links:
            link.compare()
        self.wake()

    def _on_new_beats(self) -> None:
        for link in self.links:
            link.notice_beats()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as jobs:
            for job in (*self.followers, self._keep_calling):
                jobs.create_task(job())

    async def _keep_calling(self) -> None:
        """Call each wanted peer whose pause is over, and sleep until the next is due or something changes."""
        try:
            while True:
                changed = self._changed
                unlinked = self.unlinked_targets()
                for device in unlinked:
                    contact = self._contacts[device]
                    if (
                        time.monotonic() >= contact.next_call
                        or self._addresses(device) != contact.addresses_tried
                    ):
                        self._call(device)
                due = [
                    self._contacts[device].next_call for device in unlinked if not self._contacts[device].call
                ]
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(due) - time.monotonic() if due else None):
                        await changed.wait()
        finally:
            for link in self.links:
                link.close()
            calls = [contact.call for contact in self._contacts.values() if contact.call]
            for call in calls:
                call.cancel()
            await asyncio.gather(*calls, return_exceptions=True)

    def unlinked_targets(self) -> list[bytes]:
        """The peers that this node should call, found by walking its ranking.

        As a side effect, this closes the links that this node dialled and that neither side wants any more.
        """
        with self.store.read() as replica:
            known = {*replica.authority.devices, *([self.joining.code.inviter] if self.joining else [])}
            peers = [device for device in known if self.may_sync(replica, device)]
        unlinked = []
        room = limits.DIALLED_LINKS
        for device in ranking.ranked(self._signer.key, peers):
            contact = self._contacts[device]
            if room == 0:
                for link in contact.links:
                    if link.is_dialled and not ranking.is_near_top(self._signer.key, device, peers):
                        link.close()
            elif self.is_linked(device):
                room -= 1
            elif self._addresses(device):
                unlinked.append(device)
                # A peer whose last call failed is called again, but leaves its place to the next in the
                # ranking.
                room -= contact.failure is None
        return unlinked

    def _addresses(self, device: bytes) -> list[str]:
        invited_at = (
            self.joining.code.addresses if self.joining and self.joining.code.inviter == device else []
        )
        return list(dict.fromkeys([*self.directory.addresses(device), *invited_at]))

    def _call(self, device: bytes) -> None:
        contact = self._contacts[device]
        if contact.call is None:
            contact.is_ringing = True
            contact.addresses_tried = self._addresses(device)
            contact.call = asyncio.create_task(self._dial(device, contact))

    async def _dial(self, device: bytes, contact: Contact) -> None:
        """Call a device and sync with it until the link ends. Then set the time of the next call."""

        def on_waiting() -> None:
            contact.is_ringing, contact.failure, contact.pause_seconds = False, None, FIRST_PAUSE
            self.wake()

        with self.store.read() as replica:
            is_admitted = self._signer.key in replica.authority.devices
        try:
            async with dial.connect(device, contact.addresses_tried) as frame_socket:
                async with asyncio.timeout(limits.GREETING_SECONDS):
                    welcome = await dial.greet(
                        frame_socket,
                        self.store,
                        self._signer,
                        listener=device,
                        instance=self.instance,
                        joining=None if is_admitted else self.joining,
                        on_waiting=on_waiting,
                    )
                contact.is_ringing = False
                await self.serve(frame_socket, device, welcome)
        except dial.NotLetIn as refusal:
            contact.note_failure(device, await self._cause_of(refusal, device, contact.addresses_tried))
        except Exception as error:
            contact.note_failure(device, error)
        finally:
            contact.end_call()
            self.wake()

    async def _cause_of(self, refusal: dial.NotLetIn, device: bytes, addresses: list[str]) -> Exception:
        """The failure to record for a refusal, which may only mean that a 0.1.0 peer has lost its store."""
        may_be_empty = self.card_store.release(device) in (FIRST_RELEASE, None)
        if may_be_empty and await refusals.refuses_the_genesis(
            self.store, self._signer, device, addresses, self.instance
        ):
            return ConnectionError(refusals.LOST_ITS_STORE)
        return refusal

    async def serve(self, frame_socket: FrameSocket, device: bytes, greeting: Hello | Welcome) -> None:
        """Sync over a greeted connection until it ends."""
        progress = self.progress.of[device]
        progress.skew_ms = None if greeting.time_ms is None else greeting.time_ms - now_ms()
        link = PeerLink(
            frame_socket,
            self.store,
            self.card_store,
            self.presence,
            progress,
            self.may_sync,
            self.own_devices,
            device=device,
            instance=greeting.instance,
            is_dialled=isinstance(greeting, Welcome),
        )
        contact = self._contacts[device]
        contact.links.append(link)
        contact.failure = None
        contact.close_spare_links(has_lower_key=self._signer.key < device)
        self.wake()
        try:
            await link.run()
        except Exception as error:
            contact.note_failure(device, error)
        finally:
            contact.links.remove(link)
            if link.session.answered_round and not isinstance(contact.failure, (PeerFault, UpgradeNeeded)):
                contact.pause_seconds = FIRST_PAUSE
            self.wake()
            with suppress(HivenodeError):
                await self.progress.save()

    async def call_now(self, devices: list[bytes]) -> None:
        """Call these devices whatever their pauses, and return once each has answered or failed.

        A call that was already ringing may fail for a reason that has since gone, so it is followed by a new
        one.
        """
        contacts = [self._contacts[device] for device in devices]
        for _ in range(2 if any(contact.is_ringing for contact in contacts) else 1):
            for device in devices:
                if not self.is_linked(device):
                    self._call(device)
            await self.until(lambda: not any(contact.is_ringing for contact in contacts))

    async def call_afresh(self, device: bytes) -> Exception | None:
        """Drop any call that is not a link yet, and call again. Returns why that failed, if it did."""
        contact = self._contacts[device]
        if (call := contact.call) and not contact.is_linked:
            call.cancel()
            await asyncio.wait([call])
            # A call that had begun has cleared itself away, and the next one may be under way already.
            if contact.call is call:
                contact.call, contact.is_ringing = None, False
        await self.call_now([device])
        return None if contact.is_linked else contact.failure

    async def call_missing(self) -> None:
        await self.call_now(self.unlinked_targets())
