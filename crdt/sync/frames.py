"""What peers send each other. A frame is one type byte and a MessagePack map.

To change the protocol, add a frame type or an optional field: unknown ones are ignored. Anything else needs
a new PROTOCOL number.
"""

from typing import Annotated

import msgspec
from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.errors import PeerFault
from hivenode.crdt.hives.placements import Placements
from hivenode.crdt.log.body import EntryId, Key, Name

PROTOCOL = 1
OLDEST_PROTOCOL = 1

Nonce = Annotated[bytes, Meta(min_length=16, max_length=16)]
Signature = Annotated[bytes, Meta(min_length=64, max_length=64)]
Count = Annotated[int, Meta(ge=0, le=2**62)]
Address = Annotated[str, Meta(max_length=limits.ADDRESS_CHARS)]


class Frame(msgspec.Struct, frozen=True, omit_defaults=True):
    pass


class Challenge(Frame, frozen=True):
    """The listener's first frame."""

    nonce: Nonce
    protocol: Count
    oldest_protocol: Count


class Hello(Frame, frozen=True):
    """The dialler proves its device key. One that is not admitted yet may spend an invite's secret."""

    device: Key
    proof: Signature
    # Random for each process, so that a copied home can be told from a second connection by one node.
    instance: Nonce
    protocol: Count
    invite: Nonce | None = None
    name: Name | None = None
    # The sender's clock, only so that a skew can be reported.
    time_ms: Count | None = None


class Welcome(Frame, frozen=True):
    """The listener accepts the dialler as a member, and sync begins."""

    instance: Nonce
    time_ms: Count | None = None


class Unknown(Frame, frozen=True):
    """The listener does not count the dialler as a member. The dialler may present acts."""


class Presented(Frame, frozen=True):
    """The end of the acts that the dialler presents."""


class Waiting(Frame, frozen=True):
    """The join request is recorded, and the owner has yet to admit it."""


class Refused(Frame, frozen=True):
    """The listener turns the dialler away. It gives no reason, so that a stranger learns nothing."""


class Heads(Frame, frozen=True):
    """The ids at which each of the sender's logs ends."""

    logs: dict[Key, list[EntryId]]
    # Whether the receiver should send its own heads in return.
    wants_reply: bool = False


class Probe(Frame, frozen=True):
    """Ids from further and further back in logs where the sender lacks one of the receiver's heads."""

    logs: dict[Key, list[EntryId]]


class Entries(Frame, frozen=True):
    entries: Annotated[list[bytes], Meta(max_length=limits.BATCH_ENTRIES)]


class Want(Frame, frozen=True):
    """A request for bodies. The answer is their entries, whenever the receiver comes to hold them."""

    ids: Annotated[list[EntryId], Meta(max_length=limits.WANT_IDS)]


class Compare(Frame, frozen=True):
    """A request for the receiver's set digest, sent once the sender has nothing else to send."""

    round: Count


class Compared(Frame, frozen=True):
    """The answer to Compare, sent once all earlier frames are stored and nothing else is left to send."""

    round: Count
    digest: Key


class SignedCard(msgspec.Struct, frozen=True):
    """A card as it travels. Members relay the content unchanged, so a later release can add to it."""

    device: Key
    content: Annotated[bytes, Meta(max_length=limits.CARD_BYTES)]
    signature: Signature


class Cards(Frame, frozen=True):
    cards: Annotated[list[SignedCard], Meta(max_length=limits.CARDS)]


class SignedBeat(msgspec.Struct, frozen=True):
    device: Key
    content: Annotated[bytes, Meta(max_length=limits.BEAT_BYTES)]
    signature: Signature
    # How long it has been on its way. Each relay adds its own share, so no two clocks need agree.
    held_ms: Count = 0


class Beats(Frame, frozen=True):
    beats: Annotated[list[SignedBeat], Meta(max_length=limits.BEATS)]


class OwnInvite(msgspec.Struct, frozen=True):
    """The sender is a member of this hive.

    If the receiver is not one yet, the secret buys a request to join.
    """

    hive: Key
    secret: Nonce


class OwnHives(Frame, frozen=True):
    """The sender's further hives. It goes only to a device of the same principal, in the first hive."""

    placements: Placements
    invites: Annotated[list[OwnInvite], Meta(max_length=limits.HIVES)] = []


class Upgrade(Frame, frozen=True):
    """The last frame of a sender that must be upgraded before it can read what it was sent."""


_TYPES: dict[int, type[Frame]] = {
    1: Challenge,
    2: Hello,
    3: Welcome,
    4: Unknown,
    5: Presented,
    6: Waiting,
    7: Refused,
    8: Upgrade,
    16: Heads,
    17: Probe,
    18: Entries,
    19: Want,
    20: Compare,
    21: Compared,
    22: Cards,
    23: Beats,
    24: OwnHives,
}
_PREFIXES = {frame_type: bytes([number]) for number, frame_type in _TYPES.items()}
_DECODERS = {number: msgspec.msgpack.Decoder(frame_type) for number, frame_type in _TYPES.items()}


def encode_frame(frame: Frame) -> bytes:
    return _PREFIXES[type(frame)] + msgspec.msgpack.encode(frame)


def decode_frame(data: bytes) -> Frame | None:
    """Decode a frame, or return None if its type is from a later release."""
    if not 0 < len(data) <= limits.FRAME_BYTES:
        raise PeerFault("a frame is empty or too large")
    decoder = _DECODERS.get(data[0])
    try:
        return decoder.decode(memoryview(data)[1:]) if decoder else None
    except (ValueError, RecursionError) as error:
        raise PeerFault(f"a frame of type {data[0]} does not decode") from error
