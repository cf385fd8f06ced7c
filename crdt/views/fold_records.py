"""What each subject's last fold left behind, so that the next fold need not read the whole subject.

One text can be a memory in a thousand projects, all under one subject. So a subject has one record for each
memory that agents speak about, and one shared record for everything else: the owner's acts, and the entries
of other kinds. A write then costs the same however many neighbours its memory has. Most subjects hold a
single memory and need no shared record, and a lone entry needs no record at all (see `stored.py`).
"""

from collections.abc import Iterable

import msgspec

from hivenode.crdt.log.storage import Storage, Table
from hivenode.crdt.views.fold import Fold

_SHARED = b""


class FoldRecord(msgspec.Struct, array_like=True, omit_defaults=True):
    # The entries that can still affect a view, and the memories that they made.
    kept: list[bytes] = []
    memories: list[bytes] = []
    has_side_views: bool = False
    # If the fold left a checkpoint, its fingerprint and the entries that it waits for.
    checkpoint: bytes = b""
    lacking: list[bytes] = []
    # The backlog's generation when this was folded. It tells whether a change of authority has reached it.
    generation: int = 0
    # Entries that kept entries say they saw, and that have not arrived yet.
    awaited: list[bytes] = []


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(FoldRecord).decode


class StoredFolds:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def shared(self, subject: bytes) -> FoldRecord:
        """The subject's shared record, or an empty one if it has none."""
        record = self._storage.get(Table.FOLDS, subject)
        return FoldRecord() if record is None else _decode(record)

    def records(self, subject: bytes, only: Iterable[bytes] | None = None) -> dict[bytes, FoldRecord]:
        """The subject's records by memory, or only the shared record and those of some memories."""
        if only is None:
            return {key[16:]: _decode(value) for key, value in self._storage.scan(Table.FOLDS, subject)}
        found = ((part, self._storage.get(Table.FOLDS, subject + part)) for part in (_SHARED, *only))
        return {part: _decode(value) for part, value in found if value is not None}

    def generation(self, subject: bytes) -> int | None:
        """The backlog's generation when the subject was folded, or None if the subject has no record."""
        first = next(self._storage.scan(Table.FOLDS, subject), None)
        return _decode(first[1]).generation if first else None

    def add(self, subject: bytes, memory: bytes, record: FoldRecord) -> None:
        self._storage.put(Table.FOLDS, subject + memory, _encode(record))

    def drop(self, subject: bytes, parts: Iterable[bytes]) -> None:
        for part in parts:
            self._storage.delete(Table.FOLDS, subject + part)

    def replace(
        self, subject: bytes, old: dict[bytes, FoldRecord], fold: Fold, generation: int, *, is_whole: bool
    ) -> None:
        """Store a fold in place of the `old` records, which are those that it was made from."""
        made = {view.id for view in fold.views}
        new = {
            memory: FoldRecord(kept, [memory] if memory in made else [], generation=generation)
            for memory, kept in fold.kept_by_memory.items()
        }
        # The memories that were not folded again still wait for what they waited for.
        still_awaited = old[_SHARED].awaited if _SHARED in old and not is_whole else ()
        shared = FoldRecord(
            kept=fold.kept,
            memories=[view.id for view in fold.views if view.id not in new],
            has_side_views=bool(fold.side_views),
            awaited=sorted(fold.awaited.union(still_awaited)),
        )
        if fold.checkpoint:
            shared.checkpoint, shared.lacking = fold.checkpoint.fingerprint, sorted(fold.checkpoint.lacking)
        if shared != FoldRecord():
            shared.generation, new[_SHARED] = generation, shared
        self.drop(subject, old.keys() - new.keys())
        for part, record in new.items():
            if record != old.get(part):
                self.add(subject, part, record)
