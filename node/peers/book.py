"""The address book: the newest card from each device, this one included."""

import time
from collections.abc import Callable

import msgspec

from hivenode.crdt.errors import PeerFault
from hivenode.crdt.keys import Signer
from hivenode.crdt.replica import Replica
from hivenode.crdt.storage import Table
from hivenode.crdt.sync.cards import is_genuine, sign_card
from hivenode.crdt.sync.frames import Card
from hivenode.node.clock import now_ms
from hivenode.node.store import Store

_CARD = b"card "
# Two copies of one home would otherwise outbid each other as fast as they could.
_OUTBID_SECONDS = 60


class AddressBook:
    def __init__(self, store: Store, signer: Signer) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._store = store
        self._signer = signer
        self._own_addresses: list[str] = []
        self._outbid_at = -float(_OUTBID_SECONDS)
        with store.read() as replica:
            stored = [
                msgspec.msgpack.decode(value, type=Card)
                for _, value in replica.storage.scan(Table.LOCAL, _CARD)
            ]
        self.cards = {card.device: card for card in stored}

    def addresses(self, device: bytes) -> list[str]:
        return self.cards[device].addresses if device in self.cards else []

    async def announce(self, addresses: list[str]) -> None:
        self._own_addresses = addresses
        old = self.cards.get(self._signer.key)
        if old is None or old.addresses != addresses:
            await self._keep([self._own_card(after=old)])

    def _own_card(self, after: Card | None) -> Card:
        time_ms = max(now_ms(), after.time_ms + 1 if after else 0)
        return sign_card(self._signer, self._store.hive.id, time_ms, self._own_addresses)

    async def receive(self, cards: list[Card]) -> None:
        with self._store.read() as replica:
            authority = replica.authority
        newer = {}
        for card in cards:
            held = self.cards.get(card.device)
            if not authority.is_member(card.device) or (held and card.time_ms <= held.time_ms):
                continue
            if not is_genuine(card, self._store.hive.id):
                raise PeerFault("an address card's signature is wrong")
            if card.device != self._signer.key:
                newer[card.device] = card
            elif time.monotonic() - self._outbid_at > _OUTBID_SECONDS:
                # After a restore or a clock that stepped back, peers hold a card of ours that looks newer.
                self._outbid_at = time.monotonic()
                newer[card.device] = self._own_card(after=card)
        if newer:
            await self._keep(list(newer.values()))

    async def _keep(self, cards: list[Card]) -> None:
        def save(replica: Replica) -> None:
            for card in cards:
                replica.storage.put(Table.LOCAL, _CARD + card.device, msgspec.msgpack.encode(card))

        self.cards.update({card.device: card for card in cards})
        self.on_change()
        await self._store.write(save)
