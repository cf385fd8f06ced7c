"""What the replicas of one hive share from one transaction to the next."""

from hivenode.crdt.governance.authority import Authority, fold_authority
from hivenode.crdt.log.entryset import EntrySet
from hivenode.crdt.views.fold import Checkpoint
from hivenode.crdt.views.kind import KindTable

_CACHED_AUTHORITIES = 8
_CACHED_CHECKPOINTS = 16


class HiveContext:
    """The hive's id, its table of kinds, and two caches.

    Both caches are keyed by a hash of what each value was made from. So an aborted transaction, or a reader
    with an older snapshot, can cause a miss but never a wrong answer.
    """

    def __init__(self, hive_id: bytes, kinds: KindTable, refolded_at_once: int | None = None) -> None:
        self.id = hive_id
        self.kinds = kinds
        # How many entries of the backlog one transaction takes. With no limit, no backlog ever remains.
        self.refolded_at_once = refolded_at_once
        # Readers in other threads use this too, so it is replaced and never changed in place.
        self._authorities: dict[bytes, Authority] = {}
        # A checkpoint changes as it is extended, so only a writing transaction may touch these.
        self.checkpoints: dict[bytes, Checkpoint] = {}

    def keep(self, checkpoint: Checkpoint) -> None:
        """Cache a checkpoint, dropping the oldest if the cache is full."""
        recent = list(self.checkpoints.items())[1 - _CACHED_CHECKPOINTS :]
        self.checkpoints = dict([*recent, (checkpoint.fingerprint, checkpoint)])

    def authority(self, fingerprint: bytes, entries: EntrySet) -> Authority:
        """The authority that a fingerprint names, folded from the entries if it is not cached."""
        authority = self._authorities.get(fingerprint)
        if authority is None:
            authority = fold_authority(entries)
            recent = list(self._authorities.items())[1 - _CACHED_AUTHORITIES :]
            self._authorities = dict([*recent, (fingerprint, authority)])
        return authority
