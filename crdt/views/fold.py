"""What goes into the fold of one subject, and what comes out of it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

import msgspec

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.governance.rulings import Rulings
from hivenode.crdt.log.body import Body
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.entryset import EntrySet
from hivenode.crdt.log.storage import GiveWay
from hivenode.crdt.views.plain_view import PlainView
from hivenode.crdt.views.view import MemoryView


class Checkpoint(Protocol):
    """The state of a fold, kept in memory by a kind whose entries all matter and are costly to read again.

    It is only a cache. If it is missing or cannot be extended, the subject is folded from all its entries.
    """

    # A hash of everything that it was made from, so that it is never used in place of other entries.
    fingerprint: bytes
    # The entries that it is waiting for. Their bodies are fetched even if they do not count.
    lacking: Collection[bytes]

    def extend(self, hive: bytes, fresh: Sequence[Entry], give_way: GiveWay) -> bool:
        """Take in further entries if they simply come last. If not, change nothing and return False."""
        ...


class FoldInput(NamedTuple):
    """All that a kind's fold may depend on."""

    entries: EntrySet
    authority: Authority
    subject: bytes
    # Each counted entry that is being folded, with its body. None is a body that is absent or unreadable.
    counted: Sequence[tuple[Entry, Body | None]]
    # What the owner has ruled under this subject.
    rulings: Rulings
    # If the last fold left a checkpoint, this is it, already extended with the fresh entries.
    checkpoint: Checkpoint | None

    def with_rulings(self, plain: PlainView) -> MemoryView:
        """A plain view as it is stored, once the owner's forget or pin is applied."""
        if self.rulings.is_forgotten:
            return MemoryView(plain.id, plain.subject, "forgotten", plain.project)
        view = plain.stored()
        return msgspec.structs.replace(view, pinned=True) if view.id in self.rulings.pinned else view


class Fold(msgspec.Struct):
    """The views of one subject, and what the next fold needs in order to skip most of its entries.

    Folding the kept entries with any later ones must give the same views as folding every entry would.
    """

    views: list[MemoryView] = []
    # Small views that search does not find, in MessagePack, by the group that they are listed in.
    side_views: dict[str, bytes] = {}
    # The entries that can still affect any view of the subject.
    kept: list[bytes] = []
    # The entries that can still affect one memory and no other. A write to that memory reads only these.
    kept_by_memory: dict[bytes, list[bytes]] = {}
    # Entries that the folded ones say they saw, and that have not arrived. Each can change any view.
    awaited: set[bytes] = set()
    # A checkpoint stands in for the entries that made it, which are then not among the kept ones.
    checkpoint: Checkpoint | None = None
    # The entry with which one kind took over the whole subject, as a proposal's candidate does. Entries that
    # came before it may not have been kept, so its arrival calls for a full fold.
    opened_by: bytes | None = None
    # Whether anything here is erased. A view that has gone is then reported as erased, and not removed.
    has_erasures: bool = False

    def lone_view(self) -> MemoryView | None:
        """Its one view, if that and one entry that is kept for it are all that there is to store."""
        if len(self.views) != 1 or self.kept or self.side_views or self.awaited or self.checkpoint:
            return None
        [view] = self.views
        is_lone = len(self.kept_by_memory) == 1 and len(self.kept_by_memory.get(view.id, ())) == 1
        return view if is_lone else None
