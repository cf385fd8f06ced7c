"""Which acts the owner signed on this device. `owner recover` looks among the others for a theft."""

from collections.abc import Iterable

from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.replica import Replica

_PREFIX = b"signed "


def has(replica: Replica, act_id: bytes) -> bool:
    return replica.storage.get(Table.LOCAL, _PREFIX + act_id) is not None


def add(replica: Replica, act_ids: Iterable[bytes]) -> None:
    for act_id in act_ids:
        replica.storage.put(Table.LOCAL, _PREFIX + act_id, b"1")


def clear(replica: Replica) -> None:
    for key, _ in list(replica.storage.scan(Table.LOCAL, _PREFIX)):
        replica.storage.delete(Table.LOCAL, key)
