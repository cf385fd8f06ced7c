"""What this node has made of pairs of memories: that they say the same, or seem to conflict.

These records come from a model or from a comparison of words, so they are never signed or synced, and no fold
reads them. They only shape what this node shows. They hold no text, and a signed relation overrules them.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.replica import Replica

Suspicion = Literal["same", "conflicts"]

# A pair is stored under each of its two orders. The keys that begin with this are the only others.
_POSITION = b"position of the judge "


def suspicions_about(replica: Replica, memory: bytes) -> Iterator[tuple[bytes, Suspicion]]:
    for key, value in replica.storage.scan(Table.JUDGEMENTS, memory):
        yield key[16:], "same" if value == b"same" else "conflicts"


def suspected(replica: Replica) -> Iterator[bytes]:
    return (key[:16] for key, _ in replica.storage.scan(Table.JUDGEMENTS) if not key.startswith(_POSITION))


def suspected_of_conflict(replica: Replica, most_read: int) -> Iterator[bytes]:
    pairs = islice(replica.storage.scan(Table.JUDGEMENTS), most_read)
    return (key[:16] for key, value in pairs if value == b"conflicts")


def record(replica: Replica, one: bytes, other: bytes, suspicion: Suspicion | None) -> None:
    for key in (one + other, other + one):
        if suspicion:
            replica.storage.put(Table.JUDGEMENTS, key, suspicion.encode())
        else:
            replica.storage.delete(Table.JUDGEMENTS, key)


def positions(replica: Replica) -> dict[bytes, int]:
    """For each version of the judge, the number of the last change that it has been through."""
    pairs = replica.storage.scan(Table.JUDGEMENTS, _POSITION)
    return {key.removeprefix(_POSITION): int.from_bytes(value) for key, value in pairs}


def save_position(replica: Replica, version: bytes, position: int) -> None:
    replica.storage.put(Table.JUDGEMENTS, _POSITION + version, position.to_bytes(8))
