"""Cards, in which each device signs its current details. They are gossiped, and never enter the set."""

from typing import Annotated

import msgspec
from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.errors import PeerFault
from hivenode.crdt.log.body import EntryId, Key, Name
from hivenode.crdt.log.keys import Signer, is_signed
from hivenode.crdt.release import release_order
from hivenode.crdt.sync.frames import Address, Count, SignedCard

FIRST_RELEASE = "0.1.0"


class JoinRequest(msgspec.Struct, frozen=True, omit_defaults=True):
    """A device that has used one of the signer's invites, and waits for the owner."""

    device: Key
    name: Name
    expires_ms: Count
    # The inviter's suggestion, which binds nobody.
    principal: Name | None = None


class Card(msgspec.Struct, frozen=True, omit_defaults=True):
    # When it was signed. A card replaces one with an earlier time.
    time_ms: Count = 0
    addresses: Annotated[list[Address], Meta(max_length=limits.ADDRESSES)] = []
    # The erase acts that the device has carried out: none of its files holds what these, or their ancestors,
    # erase.
    erasures: Annotated[list[EntryId], Meta(max_length=limits.LINKS)] = []
    # Its machine's id and name in Tailscale, by which it is found again if its addresses change.
    tailscale_id: Address = ""
    tailscale_name: Address = ""
    # The release that it runs, which 0.1.0 leaves out. Any text decodes, so read it with `release_of`.
    release: str = ""
    # The devices that have used its invites and wait for the owner, so that every member can list them.
    requests: Annotated[list[JoinRequest], Meta(max_length=limits.INVITES)] = []


def release_of(card: Card) -> str | None:
    """The release number of the node that signed a card, or None if the card holds some other text."""
    release = card.release or FIRST_RELEASE
    try:
        release_order(release)
    except ValueError:
        return None
    return release


def sign_card(signer: Signer, hive: bytes, card: Card) -> SignedCard:
    content = msgspec.msgpack.encode(card)
    return SignedCard(signer.key, content, signer.sign("card", hive + content))


def read_card(signed: SignedCard, hive: bytes) -> Card:
    """Check a card's signature and decode it. Raises PeerFault for a forgery.

    A signed card that does not decode is read as blank, because the peer that relayed it is not at fault.
    """
    if not is_signed(signed.device, signed.signature, "card", hive + signed.content):
        raise PeerFault("a card's signature is wrong")
    try:
        return msgspec.msgpack.decode(signed.content, type=Card)
    except (ValueError, RecursionError):
        return Card()
