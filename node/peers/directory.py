"""Where to dial each device: what its card says, what the user added, and where Tailscale now lists it."""

from contextlib import suppress

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.replica import Replica
from hivenode.node import limits
from hivenode.node.peers.address import join_address, split_address
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.tailscale import Tailnet
from hivenode.node.store.commits import Store

_ADDED = b"added addresses"

Added = dict[str, bytes | None]
"""Each address with its device, or None if any member may be there."""


class PeerDirectory:
    def __init__(self, store: Store, card_store: CardStore) -> None:
        self.tailnet = Tailnet()
        self._store = store
        self._card_store = card_store
        with store.read() as replica:
            self.added = _read_added(replica)

    def addresses(self, device: bytes) -> list[str]:
        card = self._card_store.card(device)
        added = [address for address, whose in self.added.items() if whose in (device, None)]
        listed = []
        if self.tailnet.others and card.addresses:
            with self._store.read() as replica, suppress(HivenodeError):
                known, (_, port) = replica.authority.devices.get(device), split_address(card.addresses[0])
                listed = [
                    join_address(host, port)
                    for host in self.tailnet.hosts_of(card, known.name if known else "")
                ]
        return list(dict.fromkeys([*card.addresses, *added, *listed]))

    async def add(self, address: str, device: bytes | None) -> None:
        def save(replica: Replica) -> Added:
            added = {**_read_added(replica), address: device}
            if len(added) > limits.ADDED_ADDRESSES:
                raise HivenodeError(
                    "quota", f"{limits.ADDED_ADDRESSES} addresses have been added; remove one first"
                )
            return write_added(replica, added)

        self.added = await self._store.write(save)

    async def remove(self, address: str) -> None:
        def save(replica: Replica) -> Added:
            added = _read_added(replica)
            if address not in added:
                raise HivenodeError(
                    "not_found", "that address was not added here; `hivenode peers list` shows them"
                )
            del added[address]
            return write_added(replica, added)

        self.added = await self._store.write(save)


def _read_added(replica: Replica) -> Added:
    stored = replica.storage.get(Table.LOCAL, _ADDED)
    return msgspec.msgpack.decode(stored, type=Added) if stored else {}


def write_added(replica: Replica, added: Added) -> Added:
    replica.storage.put(Table.LOCAL, _ADDED, msgspec.msgpack.encode(added))
    return added
