"""The stored views, which can be rebuilt from the set, and the numbered list of their changes.

Lone entries
------------

An entry is *lone* if it is the only one under its subject, and it alone makes one view. That is true of most
claims, so they are stored in a short form: the view is packed against the entry (`packing.py`), and the
subject has no fold record, because the packed view says all that the record would.

The short form holds only while the entry is alone and has its body. So the replica calls `spell_out` when a
second entry joins the subject, and before it destroys a body. That writes the plain view and the record.
"""

import hashlib
import struct
from collections.abc import Callable, Collection, Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import msgspec

from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.entryset import EntrySet, Place
from hivenode.crdt.log.keys import digest
from hivenode.crdt.log.storage import Storage, Table
from hivenode.crdt.views.fold import Fold
from hivenode.crdt.views.fold_records import FoldRecord, StoredFolds
from hivenode.crdt.views.kind import KindTable
from hivenode.crdt.views.lookups import LookupKey
from hivenode.crdt.views.packing import pack, packed_against, unpack
from hivenode.crdt.views.subject import memory_of
from hivenode.crdt.views.view import MemoryView

# Raise this whenever the fold or a stored shape changes, and each node folds its subjects again.
# Once in a release is enough: 0.1.0 has 5, and 0.2.0 has 7.
VERSION = 7
# Views as old as this still decode, so they serve readers until the backlog reaches them. Older views, and
# those of a later release, are rebuilt before the node answers.
OLDEST_READABLE_VERSION = 5

# Changes and totals outlive a rebuild, so they belong to the store's format. Only append to these.
EVENTS = ("added", "updated", "removed", "forgotten", "erased")
_CHANGE = struct.Struct(">16sQQB4s")
_TOTALS = b"views"
# The project code of a memory that was erased before this replica ever saw it.
_UNKNOWN_PROJECT = 1
_MOST_UNPACKED = 256


class Totals(msgspec.Struct, array_like=True):
    """Running figures for all the stored views."""

    # The VERSION that the views are stored in, and the number of the latest change.
    version: int = 0
    last_change: int = 0
    # How many views are neither forgotten nor erased.
    visible: int = 0
    # Sums of the hashes of all views, and of the hidden ones. One change can update a sum without reading the
    # other views.
    checksum: bytes = bytes(32)
    hidden_checksum: bytes = bytes(32)


class Change(NamedTuple):
    """One numbered change to one view, as the feed reads it."""

    number: int
    memory: bytes
    previous: int  # The number of that memory's change before this one, or 0.
    project_code: int
    # An index into EVENTS.
    event: int
    # Part of the checksum after the change. A restored store reuses numbers, and this tells them apart.
    stamp: bytes


class Listing(NamedTuple):
    """One view's place in a lookup."""

    name: str
    project: str | None
    memory: bytes


class Lone(NamedTuple):
    """A lone entry, with its place and its view."""

    entry: Entry
    place: Place
    view: MemoryView


_encode = msgspec.msgpack.Encoder().encode
_decode_view = msgspec.msgpack.Decoder(MemoryView).decode
_decode_totals = msgspec.msgpack.Decoder(Totals).decode
_decode_listing = msgspec.msgpack.Decoder[tuple[str, str | None]](tuple[str, str | None]).decode


class StoredViews:
    def __init__(self, storage: Storage, kinds: KindTable, entries: EntrySet) -> None:
        self._storage = storage
        self._entries = entries
        self._kinds = kinds
        self.folds = StoredFolds(storage)
        # Packed views that this transaction has read or saved. One request often reads a view several times.
        self._unpacked: dict[bytes, MemoryView] = {}

    def get(self, memory: bytes) -> MemoryView | None:
        if view := self._unpacked.get(memory):
            return view
        record = self._storage.get(Table.MEMORIES, memory)
        if record is None:
            return None
        stored = record[8:]
        encoded = unpack(stored, memory, self._entries)
        view = _decode_view(encoded)
        if encoded is not stored:
            self._keep_unpacked(view)
        return view

    def _keep_unpacked(self, view: MemoryView) -> None:
        if len(self._unpacked) == _MOST_UNPACKED:
            self._unpacked.clear()
        self._unpacked[view.id] = view

    def _encoded(self, memory: bytes, record: bytes) -> bytes:
        """The view in a record of the MEMORIES table, in MessagePack."""
        return unpack(record[8:], memory, self._entries)

    def all(self, after: bytes | None = None) -> Iterator[MemoryView]:
        start = b"" if after is None else after + b"\0"
        return (
            _decode_view(self._encoded(*pair)) for pair in self._storage.scan(Table.MEMORIES, start=start)
        )

    def starting_with(self, hex_prefix: str) -> Iterator[MemoryView]:
        lowest = bytes.fromhex(hex_prefix.ljust(32, "0"))
        for memory, record in self._storage.scan(Table.MEMORIES, start=lowest):
            if not memory.hex().startswith(hex_prefix):
                return
            yield _decode_view(self._encoded(memory, record))

    def memories_under(self, subject: bytes) -> list[bytes]:
        return sorted(memory for record in self._records(subject).values() for memory in record.memories)

    def under(self, subject: bytes) -> list[MemoryView]:
        return [view for memory in self.memories_under(subject) if (view := self.get(memory))]

    def look_up(self, lookup: IntEnum, name: str = "") -> Iterator[MemoryView]:
        keys = self._storage.scan(Table.LOOKUPS, _lookup_prefix(lookup, name))
        return (view for key, _ in keys if (view := self.get(key[16:])))

    def has_any(self, lookup: IntEnum) -> bool:
        return next(self._storage.scan(Table.LOOKUPS, bytes([lookup])), None) is not None

    def listings(self, lookup: IntEnum) -> Iterator[Listing]:
        """Everything in a lookup, without reading any view."""
        pairs = self._storage.scan(Table.LOOKUPS, bytes([lookup]))
        return (Listing(*_decode_listing(value), key[16:]) for key, value in pairs)

    def side_views(self, group: str) -> Iterator[bytes]:
        return (record for _, record in self._storage.scan(Table.SIDE_VIEWS, _group_prefix(group)))

    def side_view(self, group: str, subject: bytes) -> bytes | None:
        return self._storage.get(Table.SIDE_VIEWS, _group_prefix(group) + subject)

    def look_up_side_views(self, group: str, lookup: IntEnum, name: str) -> Iterator[bytes]:
        keys = self._storage.scan(Table.LOOKUPS, _lookup_prefix(lookup, name))
        return (stored for key, _ in keys if (stored := self.side_view(group, key[16:])))

    def changes_after(self, number: int) -> Iterator[Change]:
        for key, record in self._storage.scan(Table.CHANGES, start=(number + 1).to_bytes(8)):
            yield Change(int.from_bytes(key), *_CHANGE.unpack(record))

    def change(self, number: int) -> Change | None:
        record = self._storage.get(Table.CHANGES, number.to_bytes(8))
        return None if record is None else Change(number, *_CHANGE.unpack(record))

    def last_change_of(self, memory: bytes) -> int:
        return int.from_bytes((self._storage.get(Table.MEMORIES, memory) or b"")[:8])

    def left_by(self, change: Change) -> MemoryView | None:
        """The view that a change produced, unless a later change has replaced it."""
        record = self._storage.get(Table.MEMORIES, change.memory)
        if record is None or int.from_bytes(record[:8]) != change.number:
            return None
        return _decode_view(self._encoded(change.memory, record))

    def totals(self) -> Totals:
        record = self._storage.get(Table.META, _TOTALS)
        return Totals() if record is None else _decode_totals(record)

    def checksum(self) -> bytes:
        return self.totals().checksum

    def kept(self, subject: bytes, only: Collection[bytes] | None = None) -> list[bytes]:
        """The ids of the entries that the subject's last fold kept.

        With `only`, the statements about all other memories are left out.
        """
        return [entry_id for record in self._records(subject, only).values() for entry_id in record.kept]

    def _records(self, subject: bytes, only: Collection[bytes] | None = None) -> dict[bytes, FoldRecord]:
        """The subject's fold records: those that are stored, or the one that a lone entry stands for."""
        records = self.folds.records(subject, only)
        if records or (only is not None and not only):
            return records
        return {
            memory: record
            for place in self._entries.places_under(subject, most=1)
            for memory, record in self._unwritten_record(place).items()
            if only is None or memory in only
        }

    def _unwritten_record(self, place: Place) -> dict[bytes, FoldRecord]:
        """If the entry at a place is stored as a lone one, the record that it stands for, by its memory."""
        entry = self._entries.at(place)
        memory = memory_of(self._kinds, self._entries.hive, entry)
        stored = self._storage.get(Table.MEMORIES, memory) if memory else None
        if memory and stored and packed_against(stored[8:]) == place:
            # When it was folded is not known, so it has the earliest generation.
            return {memory: FoldRecord([entry.id], [memory])}
        return {}

    def spell_out(self, subject: bytes, places: Iterable[Place]) -> None:
        """If one of these entries of a subject is stored as a lone one, store its view and record in full."""
        for place in places:
            for memory, fold_record in self._unwritten_record(place).items():
                record = self._storage.get(Table.MEMORIES, memory) or b""
                self._storage.put(Table.MEMORIES, memory, record[:8] + self._encoded(memory, record))
                self.folds.add(subject, memory, fold_record)

    def lacking(self, subject: bytes) -> list[bytes]:
        """The ids of the entries that the subject's checkpoint is waiting for."""
        return self.folds.shared(subject).lacking

    def matches(self, subject: bytes, fold: Fold) -> bool:
        """Whether what is stored for a subject is what this fold would store."""
        keys = (
            _lookup_prefix(*key) + view.id for view in fold.views for key in self._kinds.lookup_keys(view)
        )
        return self.under(subject) == sorted(fold.views, key=lambda view: view.id) and all(
            self._storage.get(Table.LOOKUPS, key) for key in keys
        )

    def adds_up(self) -> bool:
        """Whether the stored checksum matches the stored views. This reads every view."""
        total = sum(_hash(self._encoded(*pair)) for pair in self._storage.scan(Table.MEMORIES))
        total += sum(_hash(record) for _, record in self._storage.scan(Table.SIDE_VIEWS))
        return (total % 2**256).to_bytes(32) == self.checksum()

    def save(
        self, subject: bytes, fold: Fold, generation: int, only: Collection[bytes] | None = None
    ) -> None:
        """Store a subject's fold, and number a change for each view that differs.

        With `only`, the fold covered just those memories, and the views of the others stay as they are.
        """
        views = {view.id: view for view in fold.views}
        totals, lone = self.totals(), self._lone_in(subject, fold)
        written = self.folds.records(subject, only)
        before = written or self._records(subject, only)
        earlier = (memory for record in before.values() for memory in record.memories)
        event_if_gone = "erased" if fold.has_erasures else "removed"
        for memory in dict.fromkeys([*earlier, *views]):
            # An erase can list an id with any subject, so the view may be another subject's by now.
            if memory not in views and (stored := self.get(memory)) and stored.subject != subject:
                continue
            self._save_view(totals, memory, views.get(memory), event_if_gone, lone)
        if fold.side_views or any(record.has_side_views for record in before.values()):
            self._save_side_views(totals, subject, fold.side_views)
        self._storage.put(Table.META, _TOTALS, _encode(totals))
        if lone:
            self.folds.drop(subject, written)
        else:
            self.folds.replace(subject, written, fold, generation, is_whole=only is None)

    def _lone_in(self, subject: bytes, fold: Fold) -> Lone | None:
        view = fold.lone_view()
        if view and len(places := self._entries.places_under(subject, most=2)) == 1:
            return Lone(self._entries.at(places[0]), places[0], view)
        return None

    def save_new(self, lones: Collection[Lone]) -> None:
        """Do what `save` would for lone entries of subjects that have nothing stored yet, only faster."""
        if lones:
            totals = self.totals()
            for lone in lones:
                self._save_view(totals, lone.view.id, lone.view, "removed", lone)
            self._storage.put(Table.META, _TOTALS, _encode(totals))

    def _save_view(
        self, totals: Totals, memory: bytes, view: MemoryView | None, event_if_gone: str, lone: Lone | None
    ) -> None:
        record = self._storage.get(Table.MEMORIES, memory) or b""
        old, new = record and self._encoded(memory, record), _encode(view) if view else b""
        if new == old:
            if new and packed_against(record[8:]) != (lone.place if lone else None):
                self._put_view(memory, record[:8], new, lone)
            return
        self._unpacked.pop(memory, None)
        if view and lone:
            self._keep_unpacked(view)
        old_view = _decode_view(old) if old else None
        was_hidden, is_hidden = bool(old_view and old_view.is_hidden), bool(view and view.is_hidden)
        was_shown = bool(old_view) and not was_hidden
        totals.visible += (bool(view) and not is_hidden) - was_shown
        totals.checksum = _swapped(totals.checksum, old, new)
        if was_hidden or is_hidden:
            totals.hidden_checksum = _swapped(totals.hidden_checksum, old * was_hidden, new * is_hidden)
        self._move_lookup_keys(memory, old_view, view)
        if is_hidden or (old_view and (not view or (old_view.text, old_view.why) != (view.text, view.why))):
            self._storage.delete(Table.VECTORS, memory)

        event = (
            event_if_gone
            if view is None
            else view.state
            if is_hidden
            else "updated"
            if was_shown
            else "added"
        )
        known = next((either for either in (view, old_view) if either and either.state != "erased"), None)
        project = project_code(known.project) if known else _UNKNOWN_PROJECT
        key = self._add_change(totals, memory, record, project, event)
        if view is None:
            self._storage.delete(Table.MEMORIES, memory)
        else:
            self._put_view(memory, key, new, lone)

    def _add_change(self, totals: Totals, memory: bytes, record: bytes, project: int, event: str) -> bytes:
        """Number a change to the memory that had this record, and return the change's key."""
        totals.last_change += 1
        key, previous = totals.last_change.to_bytes(8), int.from_bytes(record[:8])
        change = _CHANGE.pack(memory, previous, project, EVENTS.index(event), totals.checksum[-4:])
        self._storage.put(Table.CHANGES, key, change)
        return key

    def _report_update(self, totals: Totals, view: MemoryView) -> None:
        """Number a change to what is shown with a view. The view itself stays as it is stored."""
        record = self._storage.get(Table.MEMORIES, view.id) or b""
        key = self._add_change(totals, view.id, record, project_code(view.project), "updated")
        self._storage.put(Table.MEMORIES, view.id, key + record[8:])

    def _put_view(self, memory: bytes, change_key: bytes, encoded: bytes, lone: Lone | None) -> None:
        stored = pack(encoded, memory, lone.place, lone.entry.id + lone.entry.encode()) if lone else encoded
        self._storage.put(Table.MEMORIES, memory, change_key + stored)

    def _move_lookup_keys(self, memory: bytes, old_view: MemoryView | None, view: MemoryView | None) -> None:
        old = self._kinds.lookup_keys(old_view) if old_view else set()
        new = self._kinds.lookup_keys(view) if view else set()
        if old_view and view and old_view.project != view.project:
            # Each listing holds the project, so those under unchanged keys must be written again too.
            old -= new
        self._relist(memory, view.project if view else None, old, new)

    def _relist(self, listed: bytes, project: str | None, old: set[LookupKey], new: set[LookupKey]) -> None:
        """Move a view's id, or a side view's subject, from some lookup keys to others."""
        for lookup, name in old - new:
            self._storage.delete(Table.LOOKUPS, _lookup_prefix(lookup, name) + listed)
        for lookup, name in new - old:
            self._add_listing(lookup, Listing(name, project, listed))

    def _add_listing(self, lookup: IntEnum, listing: Listing) -> None:
        key = _lookup_prefix(lookup, listing.name) + listing.memory
        self._storage.put(Table.LOOKUPS, key, _encode((listing.name, listing.project)))

    def _save_side_views(self, totals: Totals, subject: bytes, side_views: dict[str, bytes]) -> None:
        for group in self._kinds.side_view_groups:
            key, new = _group_prefix(group) + subject, side_views.get(group, b"")
            old = self._storage.get(Table.SIDE_VIEWS, key) or b""
            totals.checksum = _swapped(totals.checksum, old, new)
            self._relist(subject, None, *(self._kinds.side_view_keys(group, each) for each in (old, new)))
            if new:
                self._storage.put(Table.SIDE_VIEWS, key, new)
            else:
                self._storage.delete(Table.SIDE_VIEWS, key)
            for memory in sorted(self._kinds.shown_with(group, old) | self._kinds.shown_with(group, new)):
                if new != old and (view := self.get(memory)) and not view.is_hidden:
                    self._report_update(totals, view)

    def rename_lookup_keys(self, lookup: IntEnum, new_name: Callable[[str, str | None], str]) -> None:
        """List a lookup's views under new names, for an upgrade.

        `new_name` is given each old name, with the project of the view that it lists.
        """
        for old in list(self.listings(lookup)):
            self._storage.delete(Table.LOOKUPS, _lookup_prefix(lookup, old.name) + old.memory)
            self._add_listing(lookup, old._replace(name=new_name(old.name, old.project)))

    def list_again(self, views: Iterable[MemoryView]) -> None:
        """List some views under all their keys, for an upgrade."""
        for view in views:
            self._move_lookup_keys(view.id, None, view)

    def fill_lookup(self, lookup: IntEnum) -> None:
        """List the stored views in a new lookup, for an upgrade.

        Folding them again would not, because a view that has not changed is not saved.
        """
        listings = [
            Listing(name, view.project, view.id)
            for view in self.all()
            for listed_in, name in self._kinds.lookup_keys(view)
            if listed_in == lookup
        ]
        for listing in listings:
            self._add_listing(lookup, listing)

    def set_current_version(self) -> None:
        totals = self.totals()
        totals.version = VERSION
        self._storage.put(Table.META, _TOTALS, _encode(totals))

    def clear(self) -> None:
        self._unpacked.clear()
        for table in (Table.FOLDS, Table.MEMORIES, Table.LOOKUPS, Table.SIDE_VIEWS):
            self._storage.clear(table)
        self._storage.put(Table.META, _TOTALS, _encode(Totals(VERSION, self.totals().last_change)))


def _swapped(checksum: bytes, old: bytes, new: bytes) -> bytes:
    """The checksum with one encoded view taken out and another put in. Either may be empty."""
    return ((int.from_bytes(checksum) - _hash(old) + _hash(new)) % 2**256).to_bytes(32)


def _hash(encoded_view: bytes) -> int:
    return int.from_bytes(hashlib.sha256(encoded_view).digest()) if encoded_view else 0


def _lookup_prefix(lookup: IntEnum, name: str) -> bytes:
    return bytes([lookup]) + hashlib.sha256(name.encode()).digest()[:15]


def _group_prefix(group: str) -> bytes:
    return group.encode() + b" "


@lru_cache(maxsize=1024)
def project_code(project: str | None) -> int:
    """A project in eight bytes, for records that must be small or hold no text."""
    return int.from_bytes(digest("project", project.encode())[:8]) if project else 0
