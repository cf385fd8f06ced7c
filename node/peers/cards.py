"""The newest card from each device, this one included."""

import time
from collections.abc import Callable
from typing import Any

import msgspec

from hivenode.crdt.log.keys import Signer
from hivenode.crdt.log.storage import Table
from hivenode.crdt.release import VERSION
from hivenode.crdt.sync.cards import Card, read_card, release_of, sign_card
from hivenode.crdt.sync.frames import SignedCard
from hivenode.crdt.views.replica import Replica
from hivenode.node.clock import now_ms
from hivenode.node.store.commits import Store

_CARD = b"card "
# A node outbids a newer card of its own device by signing one with a later date. It does so at most this
# often, or two copies of one home would outbid each other as fast as they could.
_OUTBID_SECONDS = 60


class CardStore:
    def __init__(self, store: Store, signer: Signer) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._store = store
        self._signer = signer
        self._outbid_at = -float(_OUTBID_SECONDS)
        with store.read() as replica:
            stored = [
                msgspec.msgpack.decode(value, type=SignedCard)
                for _, value in replica.storage.scan(Table.LOCAL, _CARD)
            ]
        self.signed = {signed.device: signed for signed in stored}
        self._cards = {signed.device: read_card(signed, store.hive.id) for signed in stored}

    def card(self, device: bytes) -> Card:
        return self._cards.get(device) or Card()

    def release(self, device: bytes) -> str | None:
        """The release that a device last said it runs, or None if that is not known."""
        return release_of(self._cards[device]) if device in self._cards else None

    async def announce(self, **fields: Any) -> None:
        """Change some fields of this device's card. If that makes a difference, sign and store a new one."""
        old = self.card(self._signer.key)
        if (new := msgspec.structs.replace(old, release=VERSION, **fields)) != old:
            await self._keep([self._dated(new, after=old)])

    def _dated(self, card: Card, after: Card) -> tuple[SignedCard, Card]:
        card = msgspec.structs.replace(card, time_ms=max(now_ms(), after.time_ms + 1))
        return sign_card(self._signer, self._store.hive.id, card), card

    async def receive(self, cards: list[SignedCard]) -> None:
        with self._store.read() as replica:
            authority = replica.authority
        newer = {}
        for signed in cards:
            device = signed.device
            if not authority.is_member(device) or signed == self.signed.get(device):
                continue
            card = read_card(signed, self._store.hive.id)
            if card.time_ms <= self.card(device).time_ms:
                continue
            if device != self._signer.key:
                newer[device] = signed, card
            elif time.monotonic() - self._outbid_at > _OUTBID_SECONDS:
                # After a restore or a clock that stepped back, peers hold a card of ours that looks newer.
                self._outbid_at = time.monotonic()
                newer[device] = self._dated(self.card(device), after=card)
        if newer:
            await self._keep(list(newer.values()))

    async def _keep(self, cards: list[tuple[SignedCard, Card]]) -> None:
        def save(replica: Replica) -> None:
            for signed, _ in cards:
                replica.storage.put(Table.LOCAL, _CARD + signed.device, msgspec.msgpack.encode(signed))

        for signed, card in cards:
            self.signed[signed.device], self._cards[signed.device] = signed, card
        self.on_change()
        await self._store.write(save)
