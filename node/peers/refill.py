"""Getting a lost store back from the peers.

A node that starts with an empty store puts back what its peer snapshot holds (`snapshot.py`). It then knows
its peers and they know it, so ordinary sync does the rest. Without a snapshot it waits for a member to call
and present the acts.

Until one sync has finished, the node takes no writes. It has forgotten how long its own log is, so a new
entry would fork the log near its start, and would lose to anything that the device had said before about the
same memory. A flag in the store carries that state across restarts.

A restored backup is not lost, only old, and takes writes at once. It is given the snapshot's newer acts,
which its peers would send anyway, so that it knows the devices that have been admitted or revoked since.
"""

import asyncio
import logging
from contextlib import suppress

from hivenode.crdt.errors import HivenodeError, PeerFault, UpgradeNeeded
from hivenode.crdt.log.entry import Verified, parse, verify
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.replica import Replica
from hivenode.node.home.layout import Home, Identity
from hivenode.node.peers import invites
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.directory import write_added
from hivenode.node.peers.exchanging import exchange_everything
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.snapshot import PeerSnapshot, peer_snapshot_file, read_peer_snapshot
from hivenode.node.peers.snapshot_writer import PeerSnapshotWriter
from hivenode.node.store import signed_here
from hivenode.node.store.commits import Store

_REFILLING = b"refilling"
# How long a write waits for a refill that is under way.
_PATIENCE_SECONDS = 10
_RETRY_SECONDS = 1

log = logging.getLogger(__name__)


class Refill:
    def __init__(
        self, home: Home, identity: Identity, store: Store, card_store: CardStore, mesh: Mesh
    ) -> None:
        device = Signer(identity.seed).key
        self._home = home
        self._store = store
        self._card_store = card_store
        self._mesh = mesh
        self._snapshot_writer = PeerSnapshotWriter(home, store, card_store, mesh, device)
        self._snapshot = snapshot = read_peer_snapshot(home, identity.hive, device)
        with store.read() as replica:
            # Whether writes are refused until a sync has finished.
            self.is_due = replica.storage.get(Table.LOCAL, _REFILLING) is not None
            holds_nothing = len(replica.entries) <= len(identity.founding)
            try:
                lacking = _acts_lacking(replica, snapshot) if snapshot else []
            except (PeerFault, UpgradeNeeded):
                log.warning("%s is damaged, so it is written again from the store", peer_snapshot_file(home))
                self._snapshot, snapshot, lacking = None, None, []
        # A store that has been used always holds one thing: the device's own card on the first device, and
        # the invite that it joined with on any other.
        is_blank = device not in card_store.signed if identity.founding else mesh.joining is None
        # A first `join` that was interrupted leaves a blank store and a blank snapshot, and has lost nothing.
        held_something = bool(snapshot.acts or snapshot.joining) if snapshot else home.network_file.exists()
        # Whether this start found the store lost, and no peer has refilled it since.
        self.is_lost = holds_nothing and is_blank and held_something
        if self.is_lost:
            self.is_due = snapshot.has_peers if snapshot and snapshot.acts else not identity.founding

        # The write that puts the snapshot back. It is queued here, so that it is committed before anything
        # that a peer or a client brings.
        self._putting_back: asyncio.Future[None] | None = None
        if self.is_lost or (snapshot and snapshot.has_peers and lacking):
            if snapshot:
                mesh.joining = mesh.joining or snapshot.joining
                mesh.directory.added = snapshot.added_addresses
            self._putting_back = store.write(lambda replica: self._put_back(replica, lacking))

    def _put_back(self, replica: Replica, acts: list[Verified]) -> None:
        if self.is_due:
            replica.storage.put(Table.LOCAL, _REFILLING, b"1")
        if self._snapshot is None:
            # Without a snapshot, only the founding acts would be known to have been signed here. `owner
            # recover` would then take the owner's later acts for a thief's.
            signed_here.clear(replica)
            return
        replica.ingest(acts)
        signed_here.add(replica, self._snapshot.signed_here)
        write_added(replica, self._snapshot.added_addresses)
        if self._mesh.joining:
            invites.save_joining(replica, self._mesh.joining)

    async def run(self) -> None:
        """Finish putting back a lost store, and keep the snapshot current for as long as the node runs."""
        try:
            if self._putting_back:
                await self._putting_back
            if self._snapshot and (self._putting_back or self.is_due):
                await self._card_store.receive(self._snapshot.cards)
        except PeerFault as error:
            log.warning("part of %s is damaged: %s", peer_snapshot_file(self._home), error)
        except HivenodeError as error:
            # The snapshot knows more than the store, so it is left as it is for the next start.
            log.warning("%s was not put back: %s", peer_snapshot_file(self._home), error)
            await self._sync_until_refilled()
            return
        async with asyncio.TaskGroup() as jobs:
            jobs.create_task(self._keep_snapshot_current())
            jobs.create_task(self._sync_until_refilled())

    async def _keep_snapshot_current(self) -> None:
        if self._snapshot is None:
            # A snapshot that was made from the empty store would say that there was never anything to lose.
            await self._mesh.until(lambda: not self.is_due or self._mesh.joining is not None)
        await self._snapshot_writer.run(self._snapshot)

    async def _sync_until_refilled(self) -> None:
        while self.is_due or self.is_lost:
            await self._mesh.until(lambda: bool(self._mesh.links))
            with suppress(HivenodeError):
                await self.sync()
            await asyncio.sleep(_RETRY_SECONDS)

    async def sync(self) -> set[bytes]:
        """Sync with every peer that can be reached. If there is one, any refill is then complete."""
        reached = await exchange_everything(self._mesh)
        if reached:
            await self.end()
            self.is_lost = False
        return reached

    async def begin(self) -> None:
        """Take no writes until a sync has finished, because the peers may hold entries of this device."""
        await self._store.write(lambda replica: replica.storage.put(Table.LOCAL, _REFILLING, b"1"))
        self.is_due = True

    async def end(self) -> None:
        """Take writes again."""
        if self.is_due:
            await self._store.write(lambda replica: replica.storage.delete(Table.LOCAL, _REFILLING))
            self.is_due = False
            self._mesh.wake()

    async def give_it_a_moment(self) -> None:
        """Wait briefly for a refill to finish. Most take less time than a refusal and a retry would."""
        if self.is_due:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await self._mesh.call_missing()
                    await self._mesh.until(lambda: not self.is_due or not self._mesh.links)


def _acts_lacking(replica: Replica, snapshot: PeerSnapshot) -> list[Verified]:
    return [verify(act) for act in map(parse, snapshot.acts) if replica.entries.place(act.id) is None]
