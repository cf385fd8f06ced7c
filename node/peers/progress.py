"""How far each peer is known to have got. It informs people; sync itself never relies on it."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec

from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.entryset import EntrySet
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.replica import Replica
from hivenode.node.store.commits import Store

_PROGRESS = b"progress "

Counts = dict[bytes, int]


class Progress(msgspec.Struct):
    # When the peer last confirmed that it held all that this node held.
    synced_ms: int | None = None
    # How many entries of each log it has confirmed or sent.
    held: Counts = {}
    # The peer's clock minus this node's, when they last connected.
    skew_ms: int | None = None

    def behind(self, entries: EntrySet) -> int:
        return sum(max(count - self.held.get(log, 0), 0) for log, count in counts_of(entries).items())

    def has_sent(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            # The governance log starts at seq 0.
            self.held[entry.log] = max(entry.seq + entry.is_act, self.held.get(entry.log, 0))


def counts_of(entries: EntrySet) -> Counts:
    return {log: entries.count(log) for log in entries.logs()}


class ProgressStore:
    """Every peer's progress. It is saved only now and then, so that an idle node leaves the disk alone."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.of: dict[bytes, Progress] = defaultdict(Progress)
        with store.read() as replica:
            self._saved = dict(replica.storage.scan(Table.LOCAL, _PROGRESS))
        for key, value in self._saved.items():
            self.of[key.removeprefix(_PROGRESS)] = msgspec.msgpack.decode(value, type=Progress)

    async def save(self) -> None:
        records = {_PROGRESS + key: msgspec.msgpack.encode(p) for key, p in self.of.items() if p.synced_ms}
        changed = dict(records.items() - self._saved.items())

        def write(replica: Replica) -> None:
            for key, value in changed.items():
                replica.storage.put(Table.LOCAL, key, value)

        if changed:
            await self._store.write(write)
            self._saved = records
