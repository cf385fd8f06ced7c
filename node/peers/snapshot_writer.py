"""Writing the peer snapshot again whenever something in it changes."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor

from hivenode.crdt.log.entry import GOVERNANCE_LOG
from hivenode.crdt.log.entryset import Reach
from hivenode.node.home.layout import Home
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.snapshot import PeerSnapshot, peer_snapshot_file
from hivenode.node.store import signed_here
from hivenode.node.store.commits import Store

_RETRY_SECONDS = 30

log = logging.getLogger(__name__)


class PeerSnapshotWriter:
    def __init__(self, home: Home, store: Store, card_store: CardStore, mesh: Mesh, device: bytes) -> None:
        self._home = home
        self._store = store
        self._card_store = card_store
        self._mesh = mesh
        self._device = device
        # The governance log only grows, so each act is read from the store once.
        self._acts_read: Reach = {}
        self._acts: tuple[bytes, ...] = ()
        self._signed_here: tuple[bytes, ...] = ()

    async def run(self, saved: PeerSnapshot | None) -> None:
        # There is one thread, so that the final write, as the node stops, cannot overtake one that is under
        # way.
        with ThreadPoolExecutor(1, "peer-snapshot") as writer:
            try:
                while True:
                    changed, snapshot = self._mesh.next_change(), self._current()
                    if snapshot == saved:
                        await changed.wait()
                    elif await asyncio.wrap_future(writer.submit(self._write, snapshot)):
                        saved = snapshot
                    else:
                        await asyncio.sleep(_RETRY_SECONDS)
            finally:
                if (snapshot := self._current()) != saved:
                    writer.submit(self._write, snapshot)

    def _write(self, snapshot: PeerSnapshot) -> bool:
        try:
            self._home.write(peer_snapshot_file(self._home), snapshot)
        except OSError as error:
            log.warning("%s was not saved: %s", peer_snapshot_file(self._home), error)
            return False
        return True

    def _current(self) -> PeerSnapshot:
        with self._store.read() as replica:
            authority, held = replica.authority, replica.entries.whole(GOVERNANCE_LOG)
            new_acts = [act for _, act in replica.entries.between(self._acts_read, held)]
            self._acts += tuple(act.encode() for act in new_acts)
            self._signed_here += tuple(act.id for act in new_acts if signed_here.has(replica, act.id))
            self._acts_read = held
        peers = [key for key in authority.devices if key != self._device and authority.is_member(key)]
        return PeerSnapshot(
            hive=self._store.hive.id,
            device=self._device,
            has_peers=bool(peers),
            acts=self._acts,
            signed_here=self._signed_here,
            cards=[self._card_store.signed[key] for key in peers if key in self._card_store.signed],
            added_addresses=self._mesh.directory.added,
            joining=self._mesh.joining,
        )
