"""The mesh: which peers this node is linked to, and the calls that keep it so.

Theory of operation
-------------------

If every member linked to every other, each node's traffic would grow with the hive. Instead each node ranks
the other members by a hash of its own key and theirs, and wants links to the first few that answer
(`limits.DIALLED_LINKS`). Every node's ranking is different, so the links form a random graph, and an entry
reaches everyone in a few relays.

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
import logging
import os
import random
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field

from hivenode.crdt.errors import HivenodeError, PeerFault, UpgradeNeeded
from hivenode.crdt.log.entry import GOVERNANCE_LOG
from hivenode.crdt.log.keys import Signer, digest
from hivenode.crdt.sync.cards import FIRST_RELEASE
from hivenode.crdt.sync.frames import Hello, Welcome
from hivenode.crdt.views.replica import Arrivals, Replica
from hivenode.node import limits
from hivenode.node.clock import now_ms
from hivenode.node.peers import dial, invites, refusals
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.directory import PeerDirectory
from hivenode.node.peers.frame_socket import FrameSocket
from hivenode.node.peers.link import OwnDeviceTalk, PeerLink
from hivenode.node.peers.progress import ProgressStore
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.store.commits import Store

# In `sync`, one round fetches from each peer and a second passes that on to the others. Further rounds help
# only while writes keep coming.
_SYNC_ROUNDS = 4
_FIRST_PAUSE, _LONGEST_PAUSE = limits.REDIAL_SECONDS

log = logging.getLogger(__name__)


@dataclass
class _Contact:
    """What the mesh knows about reaching one device."""

    # The links to the device, oldest first. One that is closed stays here until `serve` has finished with it.
    links: list[PeerLink] = field(default_factory=list)
    # The task of this node's call to the device. It lasts as long as the link that the call makes.
    call: asyncio.Task[None] | None = None
    # Whether that call has yet to be welcomed, told to wait for the owner, or given up.
    is_ringing: bool = False
    # The addresses that the last call was given.
    addresses_tried: list[str] = field(default_factory=list)
    # How long to pause when the current or next call ends. A random part of it is taken off.
    pause_seconds: float = _FIRST_PAUSE
    # When the device may be called again, by `time.monotonic`.
    next_call: float = 0.0
    # Why the last call or link failed. It is cleared when the device next accepts a call or makes one.
    failure: Exception | None = None


class Mesh:
    def __init__(
        self, store: Store, signer: Signer, card_store: CardStore, presence: PresenceTracker
    ) -> None:
        # Tells this process from any other that runs with the same device key.
        self.instance = os.urandom(16)
        self.store = store
        self._signer = signer
        self.card_store = card_store
        self._presence = presence
        # Where each device can be dialled.
        self.directory = PeerDirectory(store, card_store)
        # How much each peer is known to hold, for `status` and the like.
        self.progress = ProgressStore(store)
        # Jobs that follow the mesh's changes, and run for as long as it does.
        self.followers: list[Callable[[], Coroutine[None, None, None]]] = []
        # On the first hive's mesh, what this person's devices tell each other about their further hives.
        self.own_devices: OwnDeviceTalk | None = None
        # By device key. A contact is made when it is first looked up.
        self._contacts: dict[bytes, _Contact] = defaultdict(_Contact)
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
        return any(not link.is_closed for link in self._contacts[device].links)

    def problem(self, device: bytes) -> str | None:
        """Why a device cannot be reached, in words for the user. None if it is linked or has not failed."""
        failure = self._contacts[device].failure
        return None if failure is None or self.is_linked(device) else _described(failure)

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
        return bool(self._unlinked_targets())

    def redial(self, *, hang_up: bool = False) -> None:
        """Call the missing peers at once, because earlier failures say nothing about a changed network."""
        for contact in self._contacts.values():
            contact.next_call, contact.pause_seconds = 0.0, _FIRST_PAUSE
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
                unlinked = self._unlinked_targets()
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

    def _unlinked_targets(self) -> list[bytes]:
        """The peers that this node should call, found by walking its ranking.

        As a side effect, this closes the links that this node dialled and that neither side wants any more.
        """
        with self.store.read() as replica:
            known = {*replica.authority.devices, *([self.joining.code.inviter] if self.joining else [])}
            peers = [device for device in known if self.may_sync(replica, device)]
        unlinked = []
        room = limits.DIALLED_LINKS
        for device in sorted(peers, key=lambda peer: digest("rank", self._signer.key + peer)):
            contact = self._contacts[device]
            if room == 0:
                for link in contact.links:
                    if link.is_dialled and not self._ranks_us_high(device, peers):
                        link.close()
            elif self.is_linked(device):
                room -= 1
            elif self._addresses(device):
                unlinked.append(device)
                # A peer whose last call failed is called again, but leaves its place to the next in the
                # ranking.
                room -= contact.failure is None
        return unlinked

    def _ranks_us_high(self, device: bytes, peers: list[bytes]) -> bool:
        """Whether this node is among the first few in a device's own ranking.

        Two nodes share one link, so a link that this node no longer needs may be one that the other relies
        on.
        """
        ours = digest("rank", device + self._signer.key)
        return (
            sum(digest("rank", device + peer) < ours for peer in peers if peer != device)
            < limits.DIALLED_LINKS
        )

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

    async def _dial(self, device: bytes, contact: _Contact) -> None:
        """Call a device and sync with it until the link ends. Then set the time of the next call."""

        def on_waiting() -> None:
            contact.is_ringing, contact.failure, contact.pause_seconds = False, None, _FIRST_PAUSE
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
            self._note_failure(device, await self._cause_of(refusal, device, contact.addresses_tried))
        except Exception as error:
            self._note_failure(device, error)
        finally:
            contact.call, contact.is_ringing = None, False
            contact.next_call = time.monotonic() + contact.pause_seconds * random.uniform(0.5, 1)
            contact.pause_seconds = min(2 * contact.pause_seconds, _LONGEST_PAUSE)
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
            self._presence,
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
        self._close_spare_links(device, contact)
        self.wake()
        try:
            await link.run()
        except Exception as error:
            self._note_failure(device, error)
        finally:
            contact.links.remove(link)
            if link.session.answered_round and not isinstance(contact.failure, (PeerFault, UpgradeNeeded)):
                contact.pause_seconds = _FIRST_PAUSE
            self.wake()
            with suppress(HivenodeError):
                await self.progress.save()

    def _close_spare_links(self, device: bytes, contact: _Contact) -> None:
        """Keep one link to each instance of a device, and only a few to the device in all.

        If both sides dialled, both keep the link that the lower key dialled. Otherwise the newer link is
        kept.
        """
        newest = contact.links[-1]
        for older in contact.links[:-1]:
            if older.instance == newest.instance and not older.is_closed:
                crossed = older.is_dialled != newest.is_dialled
                keeps_older = crossed and older.is_dialled == (self._signer.key < device)
                (newest if keeps_older else older).close()
        for oldest in contact.links[: -limits.LINKS_PER_DEVICE]:
            oldest.close()

    def _note_failure(self, device: bytes, error: Exception) -> None:
        contact = self._contacts[device]
        if not isinstance(error, (OSError, PeerFault, UpgradeNeeded, HivenodeError, dial.NotLetIn)):
            log.error("the link to %s failed", device.hex()[:12], exc_info=error)
        elif contact.failure is None or str(contact.failure) != str(error):
            log.info("peer %s: %s", device.hex()[:12], _described(error))
        contact.failure = error

    async def _call_now(self, devices: list[bytes]) -> None:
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

    async def call_missing(self) -> None:
        await self._call_now(self._unlinked_targets())

    async def sync(self) -> set[bytes]:
        """Exchange everything with each peer that can be reached, and return the keys of those that did."""
        self._presence.publish()
        given_up: set[bytes] = set()
        reached: set[bytes] = set()
        for _ in range(_SYNC_ROUNDS):
            to_call = [device for device in self._unlinked_targets() if device not in given_up]
            await self._call_now(to_call)
            given_up.update(device for device in to_call if not self.is_linked(device))
            links, before = self.links, self._holdings()
            settled = await asyncio.gather(*(link.settle() for link in links))
            reached = {link.device for link, is_settled in zip(links, settled, strict=True) if is_settled}
            given_up.update(link.device for link in links if link.fell_silent)
            is_stable = (
                all(settled) and all(link.session.agreed for link in links) and before == self._holdings()
            )
            if is_stable and set(self._unlinked_targets()) <= given_up and set(self.links) <= set(links):
                break
        return reached

    def _holdings(self) -> tuple[bytes, bytes]:
        with self.store.read() as replica:
            return replica.entries.digest(), replica.views.checksum()

    async def join(self, joining: invites.JoinAttempt) -> None:
        """Send an invite's secret to the inviter, and return once the inviter has the request to join.

        From then on the node keeps calling by itself. If the inviter refuses or cannot be reached, this
        raises HivenodeError and the attempt is not saved.
        """
        inviter, previous = joining.code.inviter, self.joining
        contact = self._contacts[inviter]
        if contact.call and not self.is_linked(inviter):
            contact.call.cancel()
            await asyncio.wait([contact.call])
            contact.call, contact.is_ringing = None, False
        self.joining = joining
        await self._call_now([inviter])
        if contact.failure is None or self.is_linked(inviter):
            await self.store.write(lambda replica: invites.save_joining(replica, joining))
            return
        self.joining = previous
        self.wake()
        if isinstance(contact.failure, dial.NotLetIn):
            raise HivenodeError(
                "unauthorized",
                "the code has expired or was used already, or this device was revoked; get a new one with "
                "`hivenode invite`",
            )
        raise HivenodeError(
            "unavailable",
            f"the inviting device cannot be reached ({_described(contact.failure)}); check that its node "
            "is running, and that both are on the tailnet or it was started with `--listen`",
        )


def _described(error: Exception) -> str:
    if isinstance(error, UpgradeNeeded):
        return f"{error}; upgrade hivenode on this device"
    if isinstance(error, PeerFault):
        return f"it broke the protocol: {error}"
    return str(error) or "it did not answer in time"
