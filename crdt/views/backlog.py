"""The subjects that a change of authority has yet to reach.

A new weight changes how every memory is folded, and a revoke can change all that one device ever wrote.
Folding them all again in the transaction that stores the act would make every writer wait. So the replica
only notes which stretches of the logs are affected, and works through them a few entries at a time.

The backlog is stored with the views, so a crash loses none of it. Each addition starts a new generation, and
every fold is stamped with the generation that it was made in. While work remains, a subject with an older
stamp is out of date: it still shows what the earlier authority gave it, and its next fold must read all its
entries.
"""

from collections.abc import Iterable

import msgspec

from hivenode.crdt.log.entryset import EntrySet, Reach
from hivenode.crdt.log.storage import Storage, Table

_KEY = b"backlog"


class _Stretch(msgspec.Struct, array_like=True):
    chain: int
    # The entries that remain are those after `done_seq`, up to and including `last_seq`.
    done_seq: int
    last_seq: int


class _Record(msgspec.Struct, array_like=True):
    generation: int = 0
    stretches: list[_Stretch] = []


_decode = msgspec.msgpack.Decoder(_Record).decode


class Backlog:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        stored = storage.get(Table.META, _KEY)
        self._record = _decode(stored) if stored else _Record()

    def __bool__(self) -> bool:
        return bool(self._record.stretches)

    @property
    def generation(self) -> int:
        return self._record.generation

    def add(self, spans: Iterable[tuple[Reach, Reach]]) -> None:
        """Add, for each span, the entries that are in its second reach and not in its first."""
        stretches = [
            _Stretch(chain, lower.get(chain, -1), last_seq)
            for lower, upper in spans
            for chain, last_seq in sorted(upper.items())
            if lower.get(chain, -1) < last_seq
        ]
        if stretches:
            self._record.generation += 1
            self._record.stretches += stretches
            self._save()

    def take(self, entries: EntrySet, most: int | None) -> list[bytes]:
        """Remove up to `most` entries from the backlog, and return their subjects."""
        subjects: list[bytes] = []
        stretches = self._record.stretches
        while stretches and len(subjects) != most:
            stretch = stretches[-1]
            for _, entry in entries.between(
                {stretch.chain: stretch.done_seq}, {stretch.chain: stretch.last_seq}
            ):
                if len(subjects) == most:
                    break
                subjects.append(entry.subject)
                stretch.done_seq = entry.seq
            else:
                stretches.pop()
        self._save()
        return list(dict.fromkeys(subjects))

    def clear(self) -> None:
        self._record.stretches = []
        self._save()

    def _save(self) -> None:
        self._storage.put(Table.META, _KEY, msgspec.msgpack.encode(self._record))
