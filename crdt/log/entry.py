"""The envelope: a signed header, and a body that can be absent.

    header = version u8 | log u8 | author 32 | seq u64 | time u64 | subject 16
             | body hash 32 | body size u32 | parent count u8 | parents 32 each
    entry  = header | signature 64 | body, or nothing

Integers are big-endian and parents ascend, so a header has one encoding. Whatever this module accepts is in
somebody's set for ever: never widen or narrow it. A new layout is a new version byte.
"""

import struct
from collections.abc import Iterable
from itertools import pairwise

import msgspec
from msgspec.structs import astuple

from hivenode.crdt import limits
from hivenode.crdt.errors import PeerFault, UpgradeNeeded
from hivenode.crdt.log.keys import Signer, digest, is_signed, is_sound

VERSION = 1
# The subject of the acts that govern the whole hive, such as admissions and settings.
AUTHORITY_SUBJECT = bytes(16)
# A device's log is named by its key. These bytes are a small-order key, so no device has this name.
GOVERNANCE_LOG = bytes(32)

_FIXED = struct.Struct(">BB32sQQ16s32sIB")
_ACT, _DEVICE_ENTRY = 0, 1
_ID_BYTES = 32
_SIGNATURE_BYTES = 64

Position = tuple[int, bytes]
"""(seq, id): the order within one log."""


class Entry(msgspec.Struct, frozen=True, gc=False):
    """One signed record in a log. An entry in the governance log is called an act."""

    # The hash of the header.
    id: bytes
    # GOVERNANCE_LOG for an act, and otherwise the author's key.
    log: bytes
    author: bytes
    seq: int
    time_ms: int
    subject: bytes
    parents: tuple[bytes, ...]
    # The header and the signature, as they are sent.
    envelope: bytes
    # None if the body was erased, or has not arrived.
    body: bytes | None

    @property
    def is_act(self) -> bool:
        return self.log == GOVERNANCE_LOG

    @property
    def position(self) -> Position:
        return self.seq, self.id

    def encode(self) -> bytes:
        return self.envelope + (self.body or b"")


class Verified(Entry, frozen=True, gc=False):
    """An entry whose signature has been checked. Only these enter the set."""


def sign(
    signer: Signer,
    *,
    act: bool,
    seq: int,
    parents: Iterable[bytes],
    time_ms: int,
    subject: bytes,
    body: bytes,
) -> Verified:
    ordered = sorted(parents)
    log = _ACT if act else _DEVICE_ENTRY
    header = _FIXED.pack(
        VERSION, log, signer.key, seq, time_ms, subject, digest("body", body), len(body), len(ordered)
    ) + b"".join(ordered)
    # Parsing our own bytes means that we never make an entry that a peer would refuse.
    return Verified(*astuple(parse(header + signer.sign("entry", header) + body)))


def parse(data: bytes) -> Entry:
    """Check everything that one entry's bytes can show, apart from the signature."""
    if data and data[0] > VERSION:
        raise UpgradeNeeded(f"an entry has envelope version {data[0]}, and this release reads {VERSION}")
    if len(data) < _FIXED.size:
        raise PeerFault("an entry is cut short")
    version, log, _, _, _, _, body_hash, body_size, parent_count = _FIXED.unpack_from(data)
    if version != VERSION or log not in (_ACT, _DEVICE_ENTRY):
        raise PeerFault("an entry has an impossible version or log")
    if parent_count > limits.PARENTS or not 0 < body_size <= limits.BODY_BYTES:
        raise PeerFault("an entry is outside the size limits")
    header_size = _FIXED.size + parent_count * _ID_BYTES
    if len(data) - header_size - _SIGNATURE_BYTES not in (0, body_size):
        raise PeerFault("an entry is not as long as its header says")
    entry = load(digest("entry", data[:header_size]), data)
    if entry.body is not None and digest("body", entry.body) != body_hash:
        raise PeerFault("a body does not match its hash")
    _check_fields(entry)
    return entry


def _check_fields(entry: Entry) -> None:
    if not is_sound(entry.author):
        raise PeerFault("an author's key is one that anybody can sign for")
    if entry.time_ms > limits.LATEST_TIME_MS:
        raise PeerFault("an entry is dated after the year 9999")
    if any(left >= right for left, right in pairwise(entry.parents)):
        raise PeerFault("an entry's parents are not sorted and unique")
    if entry.is_act:
        if entry.body is None:
            raise PeerFault("an act came without its body")
        if (entry.seq == 0) != (not entry.parents):
            raise PeerFault("only a genesis has seq 0 and no parents")
    elif len(entry.parents) != 1 or entry.seq == 0 or entry.subject == AUTHORITY_SUBJECT:
        raise PeerFault("a device's entry needs one parent, a seq from 1 and a subject")


def verify(entry: Entry) -> Verified:
    header, signature = entry.envelope[:-_SIGNATURE_BYTES], entry.envelope[-_SIGNATURE_BYTES:]
    if not is_signed(entry.author, signature, "entry", header):
        raise PeerFault("an entry's signature is wrong")
    return Verified(*astuple(entry))


def load(entry_id: bytes, data: bytes) -> Entry:
    """Read bytes that `parse` has accepted before, without checking them again."""
    _, log, author, seq, time_ms, subject, _, _, parent_count = _FIXED.unpack_from(data)
    header_size = _FIXED.size + parent_count * _ID_BYTES
    parents = tuple([data[at : at + _ID_BYTES] for at in range(_FIXED.size, header_size, _ID_BYTES)])
    end = header_size + _SIGNATURE_BYTES
    log_name = GOVERNANCE_LOG if log == _ACT else author
    return Entry(entry_id, log_name, author, seq, time_ms, subject, parents, data[:end], data[end:] or None)
