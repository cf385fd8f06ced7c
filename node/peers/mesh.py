"""Which peers this node is linked to.

Each node ranks the other members by a hash, and dials down that list until a few answer. The links form a
random graph, so entries reach everyone in a few relays and no node's traffic grows with the hive. Those that
did not answer are tried again, with back-off, which is also what rejoins the two sides of a partition.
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
from hivenode.node.peers.link import PeerLink
from hivenode.node.peers.progress import ProgressStore
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.store.commits import Store

# One round fetches from each peer and a second passes that on. More help only while writes keep coming.
_SYNC_ROUNDS = 4
_FIRST_PAUSE, _LONGEST_PAUSE = limits.REDIAL_SECONDS

log = logging.getLogger(__name__)


@dataclass
class _Contact:
    links: list[PeerLink] = field(default_factory=list)
    call: asyncio.Task[None] | None = None
    # Whether the call under way has yet to be answered one way or the other.
    is_ringing: bool = False
    addresses_tried: list[str] = field(default_factory=list)
    pause_seconds: float = _FIRST_PAUSE
    next_call: float = 0.0
    failure: Exception | None = None


class Mesh:
    def __init__(
        self, store: Store, signer: Signer, card_store: CardStore, presence: PresenceTracker
    ) -> None:
        self.instance = os.urandom(16)
        self._store = store
        self._signer = signer
        self._card_store = card_store
        self._presence = presence
        self.directory = PeerDirectory(store, card_store)
        self.progress = ProgressStore(store)
        # Jobs that follow the mesh's changes, and run for as long as it does.
        self.followers: list[Callable[[], Coroutine[None, None, None]]] = []
        self._contacts: dict[bytes, _Contact] = defaultdict(_Contact)
        self._changed = asyncio.Event()
        with store.read() as replica:
            self.joining = invites.joining(replica)
        store.listeners.append(self._on_commit)
        card_store.on_change = self._on_new_cards
        presence.on_change = self._on_new_beats

    @property
    def links(self) -> list[PeerLink]:
        return [link for contact in self._contacts.values() for link in contact.links if not link.is_closed]

    def is_linked(self, device: bytes) -> bool:
        return any(not link.is_closed for link in self._contacts[device].links)

    def problem(self, device: bytes) -> str | None:
        failure = self._contacts[device].failure
        return None if failure is None or self.is_linked(device) else _described(failure)

    def is_shut_out(self) -> bool:
        """A revoked device is told nothing, so all that it can know is that it is refused and alone."""
        refusing = [] if self.links else list(filter(self.is_refused_by, self._contacts))
        if not refusing:
            return False
        with self._store.read() as replica:
            authority = replica.authority
        return self._signer.key in authority.devices and any(map(authority.is_member, refusing))

    def is_refused_by(self, device: bytes) -> bool:
        return isinstance(self._contacts[device].failure, dial.NotLetIn)

    def may_sync(self, replica: Replica, device: bytes) -> bool:
        """Until it holds its own admission, a joiner trusts the device that its code names."""
        authority = replica.authority
        if self.joining and device == self.joining.code.inviter and self._signer.key not in authority.devices:
            return True
        return authority.is_member(device) and device != self._signer.key

    def is_missing_someone(self) -> bool:
        return bool(self._unlinked_targets())

    def redial(self, *, hang_up: bool = False) -> None:
        """The network has changed, so the pauses that failures have earned no longer mean anything."""
        for contact in self._contacts.values():
            contact.next_call, contact.pause_seconds = 0.0, _FIRST_PAUSE
        for link in self.links if hang_up else ():
            link.close()
        self.wake()

    def wake(self) -> None:
        """Something that `until` may be waiting for has changed."""
        self._changed.set()
        self._changed = asyncio.Event()

    def next_change(self) -> asyncio.Event:
        """An event that the next `wake` sets."""
        return self._changed

    async def until(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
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

    def _on_new_cards(self) -> None:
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
        """Walk the ranking, and hang up on dialled peers beyond those that are needed."""
        with self._store.read() as replica:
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
                room -= contact.failure is None
        return unlinked

    def _ranks_us_high(self, device: bytes, peers: list[bytes]) -> bool:
        """A pair shares one link, so the one that we dialled may be the one that they want."""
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
        def on_waiting() -> None:
            contact.is_ringing, contact.failure, contact.pause_seconds = False, None, _FIRST_PAUSE
            self.wake()

        with self._store.read() as replica:
            is_admitted = self._signer.key in replica.authority.devices
        try:
            async with dial.connect(device, contact.addresses_tried) as frame_socket:
                async with asyncio.timeout(limits.GREETING_SECONDS):
                    welcome = await dial.greet(
                        frame_socket,
                        self._store,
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
        may_be_empty = self._card_store.release(device) in (FIRST_RELEASE, None)
        if may_be_empty and await refusals.refuses_the_genesis(
            self._store, self._signer, device, addresses, self.instance
        ):
            return ConnectionError(refusals.LOST_ITS_STORE)
        return refusal

    async def serve(self, frame_socket: FrameSocket, device: bytes, greeting: Hello | Welcome) -> None:
        """Sync over a greeted connection until it ends."""
        progress = self.progress.of[device]
        progress.skew_ms = None if greeting.time_ms is None else greeting.time_ms - now_ms()
        link = PeerLink(
            frame_socket,
            self._store,
            self._card_store,
            self._presence,
            progress,
            self.may_sync,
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
        """If both sides dial at once, both keep the link that the lower key dialled."""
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
        """Return once each has answered or failed, on a call that began after this one."""
        contacts = [self._contacts[device] for device in devices]
        for _ in range(2 if any(contact.is_ringing for contact in contacts) else 1):
            for device in devices:
                if not self.is_linked(device):
                    self._call(device)
            await self.until(lambda: not any(contact.is_ringing for contact in contacts))

    async def call_missing(self) -> None:
        await self._call_now(self._unlinked_targets())

    async def sync(self) -> set[bytes]:
        """Exchange everything with each reachable peer, and return their keys."""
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
        with self._store.read() as replica:
            return replica.entries.digest(), replica.views.checksum()

    async def join(self, joining: invites.JoinAttempt) -> None:
        """Return once the inviter has the request. From then on the node keeps calling by itself."""
        inviter, previous = joining.code.inviter, self.joining
        contact = self._contacts[inviter]
        if contact.call and not self.is_linked(inviter):
            contact.call.cancel()
            await asyncio.wait([contact.call])
            contact.call, contact.is_ringing = None, False
        self.joining = joining
        await self._call_now([inviter])
        if contact.failure is None or self.is_linked(inviter):
            await self._store.write(lambda replica: invites.save_joining(replica, joining))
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
