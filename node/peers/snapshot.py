"""The peer snapshot: what a node needs to find and recognise its peers, kept in a file outside the store.

It holds the owner's acts, and not merely a list of keys. The acts prove themselves, so a node that puts them
back admits and refuses the same devices as before, and can show any peer that it is a member. It holds no
memory, so an erase has nothing to remove from it.
"""

import logging
from pathlib import Path

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.sync.frames import SignedCard
from hivenode.node.home.layout import Home
from hivenode.node.peers.invites import JoinAttempt

log = logging.getLogger(__name__)


class PeerSnapshot(msgspec.Struct, frozen=True, kw_only=True):
    hive: bytes
    device: bytes
    # Whether the hive has another member, from which a lost store could be refilled.
    has_peers: bool
    # Encoded, with parents before their children.
    acts: tuple[bytes, ...]
    # The ids of the acts that the owner signed on this device.
    signed_here: tuple[bytes, ...]
    cards: list[SignedCard]
    # What `peers add` was given: each address, with its device if one was named.
    added_addresses: dict[str, bytes | None]
    joining: JoinAttempt | None


def peer_snapshot_file(home: Home) -> Path:
    return home.path / "peers.json"


def read_peer_snapshot(home: Home, hive: bytes, device: bytes) -> PeerSnapshot | None:
    """The home's peer snapshot, or None if it is missing, damaged or another device's.

    It can be another device's after a restore has put a different device into the home.
    """
    try:
        snapshot = home.read(peer_snapshot_file(home), PeerSnapshot)
    except (HivenodeError, OSError):
        log.warning("%s cannot be read, so it is written again from the store", peer_snapshot_file(home))
        return None
    return snapshot if snapshot and (snapshot.hive, snapshot.device) == (hive, device) else None
