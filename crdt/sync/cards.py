"""Address cards: each device's signed word on where it listens."""

import msgspec

from hivenode.crdt.keys import Signer, is_signed
from hivenode.crdt.sync.frames import Card


def sign_card(signer: Signer, hive: bytes, time_ms: int, addresses: list[str]) -> Card:
    return Card(signer.key, time_ms, addresses, signer.sign("card", _signed_part(hive, time_ms, addresses)))


def is_genuine(card: Card, hive: bytes) -> bool:
    return is_signed(card.device, card.signature, "card", _signed_part(hive, card.time_ms, card.addresses))


def _signed_part(hive: bytes, time_ms: int, addresses: list[str]) -> bytes:
    return hive + time_ms.to_bytes(8) + msgspec.msgpack.encode(addresses)
