"""The order in which a node prefers its peers.

If every member linked to every other, each node's traffic would grow with the hive. Instead each node ranks
the other members by a hash of its own key and theirs, and dials only the first few (`limits.DIALLED_LINKS`).
Every node's ranking is different, so the links form a random graph, and an entry reaches everyone in a few
relays.
"""

from hivenode.crdt.log.keys import digest
from hivenode.node import limits


def ranked(ranker: bytes, peers: list[bytes]) -> list[bytes]:
    return sorted(peers, key=lambda peer: digest("rank", ranker + peer))


def is_near_top(device: bytes, ranker: bytes, peers: list[bytes]) -> bool:
    """Whether a device is among the first few in the ranking of one of its peers.

    Two nodes share one link, so a link that one no longer needs may be one that the other relies on.
    """
    others = [peer for peer in peers if peer != ranker]
    return device in ranked(ranker, [device, *others])[: limits.DIALLED_LINKS]
