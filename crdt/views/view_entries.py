"""The entries behind one view, for code that may read that view and nothing else."""

from hivenode.crdt.log.body import Body
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.views.history import timeline
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.view import MemoryView


class ViewEntries:
    def __init__(self, replica: Replica, view: MemoryView) -> None:
        self._replica = replica
        self._view = view
        self.hive = replica.hive.id
        self.authority = replica.authority

    def get(self, entry_id: bytes) -> Entry | None:
        """An entry by its id, or None if it is not held or is under another subject."""
        entry = self._replica.entries.get(entry_id)
        return entry if entry and entry.subject == self._view.subject else None

    def body(self, entry_id: bytes) -> Body | None:
        entry = self.get(entry_id)
        return self._replica.hive.kinds.decode(entry) if entry else None

    def counted(self) -> list[Entry]:
        """The subject's counted entries, apart from those that are about another of its memories."""
        replica, view = self._replica, self._view
        entries = filter(replica.counts, replica.entries.under(view.subject))
        return [entry for entry in entries if replica.memory_of(entry) in (None, view.id)]

    def kept(self) -> list[Entry]:
        """Those of the counted entries that can still affect the view."""
        return self._replica.kept(self._view.subject, only=[self._view.id])

    def timeline(self, most: int) -> tuple[list[tuple[Entry, MemoryView | None]], int]:
        """The last entries by date, each with the view that it left; and how many came before them."""
        return timeline(self._replica, self._view, most)
