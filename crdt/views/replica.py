"""One replica: the set, its governance and its views, kept in step within one transaction.

Theory of operation
-------------------

The set is the truth. Everything else is derived from it, in two steps:

    the owner's acts               --fold-->  the authority (members, revokes, erases, settings)
    a subject's counted entries    --fold-->  that subject's views, under that authority

An entry *counts* if the authority gives it effect: its device is admitted and no revoke cuts it off. Both
folds are pure, so two replicas with equal sets have equal views, in whatever order the entries came.

Folding everything again on each write would be correct and far too slow. This module's job is to fold as
little as it can, and still store what a full fold would. `ingest` is the only way in, and does this:

1. It adds the entries to the set, acts first. A body that the authority erases is never stored.
2. If the batch can have changed the authority, it compares the old one with the new. It destroys newly
   erased bodies, and finds the subjects that are affected. Those that must change at once, such as erased
   ones, are folded now. The rest go into the backlog (`backlog.py`), so that writers need not wait for them.
3. It folds each subject that has fresh entries. It first tries the quick way: the fresh entries, plus the
   few that the last fold kept as able to matter (`fold_records.py`). If that could give another result, it
   folds every entry of the subject. The commonest entry, the first of its subject, has no last fold to read.

For example, when an agent supports a memory that has been stated a thousand times by two voices, step 3 reads
about three entries. When the owner revokes a device, step 2 puts the cut part of its log in the backlog.

What the entries mean is not known here. It comes from the table of kinds (`kind.py`) in the `HiveContext`.

A `Replica` lasts for one transaction, and is cheap to make. If any method raises, the caller must abort the
transaction and drop the object, because its cached state may describe writes that were undone.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain

import msgspec
from propcache import cached_property

from hivenode.crdt.governance.authority import Authority, act_counts, counted_reach
from hivenode.crdt.log.entry import AUTHORITY_SUBJECT, GOVERNANCE_LOG, Entry, Verified
from hivenode.crdt.log.entryset import Addition, EntrySet, Place, Reach
from hivenode.crdt.log.keys import digest
from hivenode.crdt.log.storage import Storage, Table
from hivenode.crdt.views.backlog import Backlog
from hivenode.crdt.views.fold import Checkpoint, Fold
from hivenode.crdt.views.hive_context import HiveContext
from hivenode.crdt.views.stored import Lone, StoredViews
from hivenode.crdt.views.subject import fold_subject, memory_of, needs_every_entry

# Under this key is a running hash of the authority acts held. It names the authority that they fold to.
_AUTHORITY_FINGERPRINT = b"authority"


class Arrivals(msgspec.Struct):
    """What a transaction changed. After the commit, the node tells its sync sessions and its index."""

    # The logs that have new entries.
    logs: set[bytes] = set()
    # Entries whose bodies may now be worth asking a peer for.
    absent: set[bytes] = set()
    # Entries whose bodies came, either with them or after them.
    bodies: set[bytes] = set()
    # Whether an act came that can change the authority.
    authority_changed: bool = False
    # Whether another owner key is now in force.
    reappointed: bool = False
    # Whether views changed because the backlog reached them.
    refolded: bool = False
    # The bodies that an erase destroyed, each with whether its whole subject went.
    destroyed: list[tuple[bytes, bool]] = []

    def __bool__(self) -> bool:
        return bool(self.logs or self.bodies or self.refolded)

    def include(self, later: "Arrivals") -> None:
        """Add what a later transaction changed."""
        self.logs |= later.logs
        self.absent |= later.absent
        self.bodies |= later.bodies
        self.authority_changed |= later.authority_changed
        self.reappointed |= later.reappointed
        self.refolded |= later.refolded
        self.destroyed += later.destroyed


class Replica:
    def __init__(self, hive: HiveContext, storage: Storage) -> None:
        self.hive = hive
        self.storage = storage
        self.entries = EntrySet(hive.id, storage)
        self.views = StoredViews(storage, hive.kinds, self.entries)
        self.arrivals = Arrivals()
        # For each revoked device that has been asked about, the part of its log that still counts.
        self._counted: dict[bytes, Reach] = {}
        # The authority is looked up on first use, and again after each authority act.
        self._authority: Authority | None = None

    @property
    def authority(self) -> Authority:
        if self._authority is None:
            fingerprint = self.storage.get(Table.META, _AUTHORITY_FINGERPRINT) or b""
            self._authority = self.hive.authority(fingerprint, self.entries)
        return self._authority

    @cached_property
    def backlog(self) -> Backlog:
        return Backlog(self.storage)

    def counts(self, entry: Entry) -> bool:
        """Whether today's governance gives an entry of the set any effect."""
        authority = self.authority
        if entry.is_act:
            return act_counts(self.entries, authority.lineage, entry)
        if entry.author not in authority.revokes:
            return entry.author in authority.devices
        if entry.author not in self._counted:
            self._counted[entry.author] = counted_reach(self.entries, authority, entry.author)
        return self.entries.is_within(self._counted[entry.author], entry.id)

    def is_wanted(self, entry_id: bytes) -> bool:
        """Whether the entry is held without its body, and that body could affect a view."""
        entry = self.entries.get(entry_id)
        if entry is None or entry.body is not None or self.authority.erases(entry):
            return False
        return self.counts(entry) or entry_id in self.views.lacking(entry.subject)

    def wanted(self) -> list[bytes]:
        return [entry_id for entry_id in self.entries.absent() if self.is_wanted(entry_id)]

    def memory_of(self, entry: Entry) -> bytes | None:
        """The one memory that an entry is about, or None if it may be about any under its subject."""
        return memory_of(self.hive.kinds, self.hive.id, entry)

    def ingest(self, batch: Sequence[Verified]) -> int:
        """Add entries, given with parents first, and update the views. Returns how many lacked a parent."""
        before = self.authority
        # A revoke or a withdrawn grant names the last entries that it keeps. When one of those arrives, its
        # ancestors become known, which changes what counts just as a new act does.
        named = {entry_id for keeps in before.revokes.values() for keep in keeps for _, entry_id in keep}
        named.update(entry_id for role in before.roles.values() for cut in role.cuts for entry_id in cut)
        governs = any(entry.subject == AUTHORITY_SUBJECT or entry.id in named for entry in batch)
        counted_before = self._all_counted(before) if governs else {}

        orphans = 0
        fresh: dict[bytes, list[Entry]] = defaultdict(list)
        # The subjects whose only entry is fresh, each with that entry's place.
        firsts: dict[bytes, Place] = {}
        # Acts go first, so that each body is judged by the authority that the whole batch leaves.
        for entry in sorted(batch, key=lambda entry: not entry.is_act):
            # An erased body is dropped before it can reach the disk.
            if not entry.is_act and (self.authority if governs else before).erases(entry):
                entry = msgspec.structs.replace(entry, body=None)
            addition = self.entries.add(entry)
            if addition is Addition.ORPHAN:
                orphans += 1
            elif addition is not Addition.KNOWN:
                self._note_arrival(entry, addition)
                fresh[entry.subject].append(entry)
                places = self.entries.places_under(entry.subject, most=3)
                if len(places) == 1:
                    firsts[entry.subject] = places[0]
                elif len(places) == 2 and not firsts.pop(entry.subject, None):
                    self.views.spell_out(entry.subject, places)
        self._counted.clear()

        urgent = (
            self._erase(before) | self._note_changed_authority(before, counted_before) if governs else set()
        )
        fresh.pop(AUTHORITY_SUBJECT, None)
        for subject in urgent - {AUTHORITY_SUBJECT}:
            fresh.pop(subject, None)
            self._save(subject, self.refold(subject))
        self._fold_fresh(fresh, firsts)
        if governs:
            # After a recovery the old views can name devices that are no longer known, so none may remain.
            is_reappointed = before.lineage != self.authority.lineage
            self.refold_backlog(None if is_reappointed else self.hive.refolded_at_once)
        return orphans

    def _fold_fresh(self, fresh: dict[bytes, list[Entry]], firsts: dict[bytes, Place]) -> None:
        lones = []
        for subject, entries in fresh.items():
            if subject in firsts:
                # The same entry can be fresh twice: without its body, and then with it.
                fold = self.fold(subject, entries[-1:])
                if view := fold.lone_view():
                    lones.append(Lone(entries[-1], firsts[subject], view))
                else:
                    self._save(subject, fold)
            elif self.is_out_of_date(subject) or not self._fold_quickly(subject, entries):
                self._save(subject, self.refold(subject))
        self.views.save_new(lones)

    def _note_arrival(self, entry: Entry, addition: Addition) -> None:
        (self.arrivals.absent if entry.body is None else self.arrivals.bodies).add(entry.id)
        if addition is Addition.BODY_ADDED:
            return
        self.arrivals.logs.add(entry.log)
        if entry.subject == AUTHORITY_SUBJECT:
            earlier = self.storage.get(Table.META, _AUTHORITY_FINGERPRINT) or b""
            self.storage.put(Table.META, _AUTHORITY_FINGERPRINT, digest("authority", earlier + entry.id))
            self._authority, self.arrivals.authority_changed = None, True

    def fold(self, subject: bytes, candidates: Sequence[Entry], checkpoint: Checkpoint | None = None) -> Fold:
        """Fold those of the candidates that count. Nothing is stored."""
        counted = list(filter(self.counts, candidates))
        return fold_subject(self.hive.kinds, self.entries, self.authority, subject, counted, checkpoint)

    def refold(self, subject: bytes) -> Fold:
        """Fold every entry under the subject, and not only those that the last fold kept."""
        return self.fold(subject, self.entries.under(subject))

    def kept(self, subject: bytes, only: Collection[bytes] | None = None) -> list[Entry]:
        """The subject's counted entries that could still matter after its last fold.

        With `only`, the entries that are about any other memory are left out.
        """
        return [entry for entry_id in self.views.kept(subject, only) if (entry := self.entries.get(entry_id))]

    def _fold_quickly(self, subject: bytes, fresh: list[Entry]) -> bool:
        """Fold fresh entries with what the last fold kept. Returns False if that is not enough."""
        if any(map(needs_every_entry, fresh)):
            return False
        shared, checkpoint = self.views.folds.shared(subject), None
        if shared.checkpoint:
            # `extend` changes the checkpoint, so it is taken out of the cache. `_save` puts it back under
            # its new fingerprint.
            checkpoint = self.hive.checkpoints.pop(shared.checkpoint, None)
            all_count = len({entry.id for entry in fresh if self.counts(entry)}) == len(fresh)
            if not (
                checkpoint and all_count and checkpoint.extend(self.hive.id, fresh, self.entries.give_way)
            ):
                return False
        is_known = self.views.folds.generation(subject) is not None
        only = self._memories_changed_by(fresh, shared.awaited) if is_known else None
        candidates = {entry.id: entry for entry in (*self.kept(subject, only), *fresh)}
        fold = self.fold(subject, list(candidates.values()), checkpoint)
        # Some kinds ignore a subject's entries until one that opens it arrives, as an event may come before
        # the thing that it is about. Those entries were not kept, so all of them must be folded now.
        if fold.opened_by and fold.opened_by not in shared.kept:
            return False
        self._save(subject, fold, only)
        return True

    def _memories_changed_by(self, fresh: list[Entry], awaited: list[bytes]) -> list[bytes] | None:
        """The memories that the entries can change, or None if that could be any under their subject."""
        if any(entry.is_act for entry in fresh) or not {entry.id for entry in fresh}.isdisjoint(awaited):
            return None
        memories = set(map(self.memory_of, fresh))
        return None if None in memories else sorted(filter(None, memories))

    def _save(self, subject: bytes, fold: Fold, only: Collection[bytes] | None = None) -> None:
        self.views.save(subject, fold, self.backlog.generation, only)
        if fold.checkpoint:
            self.hive.keep(fold.checkpoint)
            # A body that does not count becomes wanted once a counted entry builds on it.
            self.arrivals.absent.update(fold.checkpoint.lacking)

    def checkpoint(self, subject: bytes) -> Checkpoint | None:
        """The subject's checkpoint, for a writer to build on. Its views are brought up to date too."""
        if self.is_out_of_date(subject):
            self._save(subject, self.refold(subject))
        checkpoint = self.hive.checkpoints.get(self.views.folds.shared(subject).checkpoint)
        if checkpoint is None and (checkpoint := self.refold(subject).checkpoint):
            self.hive.keep(checkpoint)
        return checkpoint

    def _erase(self, before: Authority) -> set[bytes]:
        """Destroy the bodies that are newly erased. Returns the subjects whose erasure has changed."""
        after = self.authority
        old, new = before.erased_subjects, after.erased_subjects
        subjects = {subject for subject in old.keys() | new.keys() if old.get(subject) != new.get(subject)}
        named = map(self.entries.get, before.erased_entries.keys() ^ after.erased_entries.keys())
        subjects |= {entry.subject for entry in named if entry and not entry.is_act}
        for subject in subjects:
            self.views.spell_out(subject, self.entries.places_under(subject, most=1))
            for entry in filter(after.erases, self.entries.under(subject)):
                self.entries.destroy_body(entry)
                if entry.body and not entry.is_act:
                    self.arrivals.destroyed.append((entry.body, subject in new))
        return subjects

    def _note_changed_authority(self, before: Authority, counted_before: dict[bytes, Reach]) -> set[bytes]:
        """Put in the backlog the entries that count differently than they did under `before`.

        Returns the other subjects that have changed, which are few or cannot wait.
        """
        after = self.authority
        self.arrivals.reappointed |= before.lineage != after.lineage
        # A recovery can take back an erase. Nothing then says which subjects those ids belong to, so every
        # subject is folded again, as it is when a weight changes.
        if (
            before.settings.affecting_every_view() != after.settings.affecting_every_view()
            or before.erased_memories.keys() - after.erased_memories.keys()
        ):
            self.refold_everything_later()
        else:
            self.backlog.add(self._recounted(before, counted_before))

        newly_erased = map(self.views.get, after.erased_memories.keys() - before.erased_memories.keys())
        urgent = {view.subject for view in newly_erased if view}
        for kind in self.hive.kinds.rows:
            for lookup in kind.affected_by(before, after):
                urgent |= {view.subject for view in self.views.look_up(lookup)}
        return urgent

    def _all_counted(self, authority: Authority) -> dict[bytes, Reach]:
        return {device: counted_reach(self.entries, authority, device) for device in authority.devices}

    def _recounted(self, before: Authority, counted_before: dict[bytes, Reach]) -> list[tuple[Reach, Reach]]:
        """The spans of the logs whose entries have begun or ceased to count, or changed seat or principal."""
        entries, after = self.entries, self.authority
        spans: list[tuple[Reach, Reach]] = []
        if before.lineage != after.lineage:
            spans.append(({}, entries.whole(GOVERNANCE_LOG)))
        counted_after = self._all_counted(after)
        for device in sorted(counted_before.keys() | counted_after.keys()):
            old, new = counted_before.get(device, {}), counted_after.get(device, {})
            if _seat_and_principal(before, device) != _seat_and_principal(after, device):
                spans.append(({}, entries.whole(device)))
            else:
                spans += [(old, new), (new, old)]
        return spans

    def refold_everything_later(self) -> None:
        self.backlog.add(({}, self.entries.whole(log)) for log in self.entries.logs())

    def refold_backlog(self, most: int | None) -> None:
        """Bring up to date the subjects of the backlog's next `most` entries."""
        if not self.backlog:
            return
        for subject in self.backlog.take(self.entries, most):
            if (
                subject != AUTHORITY_SUBJECT
                and self.views.folds.generation(subject) != self.backlog.generation
            ):
                self._save(subject, self.refold(subject))
        self.arrivals.refolded = True

    def is_out_of_date(self, subject: bytes) -> bool:
        """Whether the subject may still be folded under an earlier authority."""
        return bool(self.backlog) and self.views.folds.generation(subject) != self.backlog.generation

    def rebuild_views(self) -> None:
        self.views.clear()
        self.backlog.clear()
        for subject in chain(self.entries.subjects(), self.authority.erased_subjects):
            if subject != AUTHORITY_SUBJECT:
                self.views.save(subject, self.refold(subject), self.backlog.generation)

    def view_digest(self) -> bytes:
        """A hash of the authority and every view. Replicas with equal sets and no backlog agree on it."""
        return digest("views", msgspec.msgpack.encode(self.authority) + self.views.checksum())


def _seat_and_principal(authority: Authority, device: bytes) -> object:
    """What the views need to know about a device, apart from which of its entries count."""
    seat = authority.seat(device)
    return device in authority.devices and (seat, authority.devices[seat.device].principal)
