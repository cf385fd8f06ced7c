"""One replica: the set, its governance and its views, kept in step within one transaction."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import chain

import msgspec

from hivenode.crdt.backlog import Backlog
from hivenode.crdt.entry import AUTHORITY_SUBJECT, GOVERNANCE_LOG, Entry, Verified
from hivenode.crdt.entryset import Addition, EntrySet, Reach
from hivenode.crdt.governance import Authority, act_counts, counted_reach, fold_authority
from hivenode.crdt.keys import digest
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.notes.document import Document
from hivenode.crdt.notes.edits import read_edit
from hivenode.crdt.storage import Storage, Table
from hivenode.crdt.subject import Fold, fold_subject, memory_of, needs_every_entry
from hivenode.crdt.views import StoredViews

# A hash of the authority acts held, which names the authority that they fold to.
_AUTHORITY_MARK = b"authority"
_CACHED_AUTHORITIES = 8
_CACHED_DOCUMENTS = 16


class Arrivals(msgspec.Struct):
    """What a transaction added, for those who pass it on."""

    logs: set[bytes] = set()
    # Entries that came without a body, and entries whose body came, with them or after them.
    absent: set[bytes] = set()
    bodies: set[bytes] = set()
    authority_changed: bool = False
    reappointed: bool = False
    # Whether views changed because the backlog reached them.
    refolded: bool = False

    def __bool__(self) -> bool:
        return bool(self.logs or self.bodies or self.refolded)


class Hive:
    """What outlives a transaction: the hive's id, and authorities and notes already folded."""

    def __init__(self, hive_id: bytes, refolded_at_once: int | None = None) -> None:
        self.id = hive_id
        # How many entries of the backlog one transaction takes. With no limit, no backlog ever remains.
        self.refolded_at_once = refolded_at_once
        self._authorities: dict[bytes, Authority] = {}
        # By their marks. Only a writing transaction may touch them.
        self.documents: dict[bytes, Document] = {}

    def keep(self, document: Document) -> None:
        recent = list(self.documents.items())[1 - _CACHED_DOCUMENTS :]
        self.documents = dict([*recent, (document.mark, document)])

    def authority(self, mark: bytes, entries: EntrySet) -> Authority:
        # Keyed by content, so an aborted transaction or an older snapshot cannot make it wrong.
        authority = self._authorities.get(mark)
        if authority is None:
            authority = fold_authority(entries)
            recent = list(self._authorities.items())[1 - _CACHED_AUTHORITIES :]
            self._authorities = dict([*recent, (mark, authority)])
        return authority


class Replica:
    """If a method raises, the caller aborts the transaction and drops this object."""

    def __init__(self, hive: Hive, storage: Storage) -> None:
        self.hive = hive
        self.storage = storage
        self.entries = EntrySet(hive.id, storage)
        self.views = StoredViews(storage)
        self.arrivals = Arrivals()
        self._counted: dict[bytes, Reach] = {}
        self._authority: Authority | None = None

    @property
    def authority(self) -> Authority:
        if self._authority is None:
            self._authority = self.hive.authority(
                self.storage.get(Table.META, _AUTHORITY_MARK) or b"", self.entries
            )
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
        entry = self.entries.get(entry_id)
        if entry is None or entry.body is not None or self.authority.erases(entry):
            return False
        return self.counts(entry) or entry_id in self.views.lacking(entry.subject)

    def wanted(self) -> list[bytes]:
        return [entry_id for entry_id in self.entries.absent() if self.is_wanted(entry_id)]

    def ingest(self, batch: Sequence[Verified]) -> int:
        """Add entries, parents first, and update the views. Returns how many lacked a parent."""
        before = self.authority
        named = {entry_id for keeps in before.revokes.values() for keep in keeps for _, entry_id in keep}
        named.update(entry_id for role in before.roles.values() for cut in role.cuts for entry_id in cut)
        governs = any(entry.subject == AUTHORITY_SUBJECT or entry.id in named for entry in batch)
        counted_before = self._all_counted(before) if governs else {}

        orphans = 0
        fresh: dict[bytes, list[Entry]] = defaultdict(list)
        # Acts go first, so that each body meets the authority that the whole batch leaves.
        for entry in sorted(batch, key=lambda entry: not entry.is_act):
            # An erased body is dropped before it can reach the disk.
            if not entry.is_act and (self.authority if governs else before).erases(entry):
                entry = msgspec.structs.replace(entry, body=None)
            addition = self.entries.add(entry)
            if addition is Addition.ORPHAN:
                orphans += 1
            elif addition is not Addition.HELD:
                self._record(entry, addition)
                fresh[entry.subject].append(entry)
        self._counted.clear()

        urgent = (
            self._erase(before) | self._note_changed_authority(before, counted_before) if governs else set()
        )
        for subject in (fresh.keys() | urgent) - {AUTHORITY_SUBJECT}:
            if (
                subject in urgent
                or self.is_out_of_date(subject)
                or not self._fold_on(subject, fresh[subject])
            ):
                self._save(subject, self.refold(subject))
        if governs:
            # After a recovery the old views can name devices that are no longer known, so none may remain.
            is_reappointed = before.lineage != self.authority.lineage
            self.refold_backlog(None if is_reappointed else self.hive.refolded_at_once)
        return orphans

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

    def _save(self, subject: bytes, fold: Fold, only: Collection[bytes] | None = None) -> None:
        self.views.save(subject, fold, self.backlog.generation, only)
        if fold.document:
            self.hive.keep(fold.document)
            # A body that did not count is wanted once an edit builds on it.
            self.arrivals.absent.update(fold.document.lacking)

    def _fold_on(self, subject: bytes, fresh: list[Entry]) -> bool:
        """Fold fresh entries with what the last fold kept. False if that is not enough."""
        if any(map(needs_every_entry, fresh)):
            return False
        shared, document = self.views.folds.shared(subject), None
        if shared.mark:
            document = self.hive.documents.pop(shared.mark, None)
            counted = {entry.id: entry for entry in fresh if self.counts(entry)}.values()
            edits = [(entry, edit) for entry in counted if (edit := read_edit(self.hive.id, entry))]
            if not (document and len(edits) == len(fresh) and document.extend(edits)):
                return False
        is_known = self.views.folds.generation(subject) is not None
        only = self._memories_changed_by(fresh, shared.awaited) if is_known else None
        candidates = {entry.id: entry for entry in (*self.kept(subject, only), *fresh)}.values()
        counted_entries = list(filter(self.counts, candidates))
        fold = fold_subject(self.entries, self.authority, subject, counted_entries, document)
        # Events that came before their candidate were not kept.
        if fold.candidate and fold.candidate not in shared.kept:
            return False
        self._save(subject, fold, only)
        return True

    def _memories_changed_by(self, fresh: list[Entry], awaited: list[bytes]) -> list[bytes] | None:
        """None if the entries could change any memory under their subject."""
        if any(entry.is_act for entry in fresh) or not {entry.id for entry in fresh}.isdisjoint(awaited):
            return None
        memories = {memory_of(self.entries, self.authority, entry) for entry in fresh}
        return None if None in memories else sorted(filter(None, memories))

    def document(self, subject: bytes) -> Document:
        """A note as it stands, for a writer. Its view is brought up to date too."""
        if self.is_out_of_date(subject):
            self._save(subject, self.refold(subject))
        document = self.hive.documents.get(self.views.document_mark(subject))
        if document is None and (document := self.refold(subject).document):
            self.hive.keep(document)
        return document or Document([])

    def _record(self, entry: Entry, addition: Addition) -> None:
        (self.arrivals.absent if entry.body is None else self.arrivals.bodies).add(entry.id)
        if addition is Addition.BODY_ADDED:
            return
        self.arrivals.logs.add(entry.log)
        if entry.subject == AUTHORITY_SUBJECT:
            mark = self.storage.get(Table.META, _AUTHORITY_MARK) or b""
            self.storage.put(Table.META, _AUTHORITY_MARK, digest("authority", mark + entry.id))
            self._authority, self.arrivals.authority_changed = None, True

    def kept(self, subject: bytes, only: Collection[bytes] | None = None) -> list[Entry]:
        """The subject's counted entries that mattered at its last fold.

        With `only`, the statements about all other memories are left out.
        """
        return [entry for entry_id in self.views.kept(subject, only) if (entry := self.entries.get(entry_id))]

    def _all_counted(self, authority: Authority) -> dict[bytes, Reach]:
        return {device: counted_reach(self.entries, authority, device) for device in authority.devices}

    def _erase(self, before: Authority) -> set[bytes]:
        """Destroy the bodies that are newly erased. Returns the subjects whose erasure has changed."""
        after = self.authority
        old, new = before.erased_subjects, after.erased_subjects
        subjects = {subject for subject in old.keys() | new.keys() if old.get(subject) != new.get(subject)}
        named = map(self.entries.get, before.erased_entries.keys() ^ after.erased_entries.keys())
        subjects |= {entry.subject for entry in named if entry and not entry.is_act}
        for subject in subjects:
            for entry in filter(after.erases, self.entries.under(subject)):
                self.entries.destroy_body(entry)
        return subjects

    def _note_changed_authority(self, before: Authority, counted_before: dict[bytes, Reach]) -> set[bytes]:
        """Put in the backlog the entries that count differently than they did under `before`.

        Returns the other subjects that have changed, which are few or cannot wait.
        """
        after = self.authority
        self.arrivals.reappointed |= before.lineage != after.lineage
        # Only a fold can tell which subject an id belongs to, once its erase is disowned.
        if (
            _weighing(before) != _weighing(after)
            or before.erased_memories.keys() - after.erased_memories.keys()
        ):
            self.refold_everything_later()
        else:
            self.backlog.add(self._recounted(before, counted_before))
        newly_erased = map(self.views.get, after.erased_memories.keys() - before.erased_memories.keys())
        urgent = {view.subject for view in newly_erased if view}
        if before.has_one_principal() != after.has_one_principal():
            urgent |= {view.subject for view in self.views.marked(Mark.IDEA)}
        if before.roles or after.roles:
            urgent |= {view.subject for view in self.views.marked(Mark.PROPOSAL)}
        return urgent

    def _recounted(self, before: Authority, counted_before: dict[bytes, Reach]) -> list[tuple[Reach, Reach]]:
        """The spans of the logs whose entries have begun or ceased to count, or speak for somebody else."""
        entries, after = self.entries, self.authority
        spans: list[tuple[Reach, Reach]] = []
        if before.lineage != after.lineage:
            spans.append(({}, entries.whole(GOVERNANCE_LOG)))
        counted_after = self._all_counted(after)
        for device in sorted(counted_before.keys() | counted_after.keys()):
            old, new = counted_before.get(device, {}), counted_after.get(device, {})
            if _standing(before, device) != _standing(after, device):
                spans.append(({}, entries.whole(device)))
            else:
                spans += [(old, new), (new, old)]
        return spans

    def fold(self, subject: bytes, candidates: Sequence[Entry]) -> Fold:
        """From those of the candidates that count. Nothing is stored."""
        return fold_subject(self.entries, self.authority, subject, list(filter(self.counts, candidates)))

    def refold(self, subject: bytes) -> Fold:
        """From every entry under the subject, and not only those that the last fold kept."""
        return self.fold(subject, self.entries.under(subject))

    def rebuild_views(self) -> None:
        self.views.clear()
        self.backlog.clear()
        for subject in chain(self.entries.subjects(), self.authority.erased_subjects):
            if subject != AUTHORITY_SUBJECT:
                self.views.save(subject, self.refold(subject), self.backlog.generation)

    def refold_everything_later(self) -> None:
        self.backlog.add(({}, self.entries.whole(log)) for log in self.entries.logs())

    def view_digest(self) -> bytes:
        return digest("views", msgspec.msgpack.encode(self.authority) + self.views.checksum())


def _weighing(authority: Authority) -> object:
    """The settings that every memory's view depends on."""
    names = ("introspect_weight", "same_device_weight", "device_cap", "principal_cap", "replace_authority")
    return [getattr(authority.settings, name) for name in names]


def _standing(authority: Authority, device: bytes) -> object:
    """What the views need to know about a device, apart from which of its entries count."""
    seat = authority.seat(device)
    return device in authority.devices and (seat, authority.devices[seat.device].principal)
