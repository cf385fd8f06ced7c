"""The entries behind one view, for code that may read that view and nothing else."""

from collections.abc import Callable, Sequence

from hivenode.crdt.governance.rulings import Ruling, read_rulings
from hivenode.crdt.governance.seen import resolve_saw
from hivenode.crdt.log.body import Body
from hivenode.crdt.log.entry import Entry, Position
from hivenode.crdt.views.history import timeline
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.view import MemoryView


class ViewEntries:
    def __init__(self, replica: Replica, view: MemoryView) -> None:
        self._replica = replica
        self._view = view
        self.hive = replica.hive.id
        self.authority = replica.authority
        self.give_way = replica.entries.give_way

    def get(self, entry_id: bytes) -> Entry | None:
        """An entry by its id, or None if the set lacks it or it is about something else."""
        entry = self._replica.entries.get(entry_id)
        return entry if entry and self._is_about_the_view(entry) else None

    def _is_about_the_view(self, entry: Entry) -> bool:
        """One text has one subject in every project, so the subject alone does not tell."""
        return entry.subject == self._view.subject and self._replica.memory_of(entry) in (None, self._view.id)

    def body(self, entry_id: bytes) -> Body | None:
        entry = self.get(entry_id)
        return self._replica.hive.kinds.decode(entry) if entry else None

    def counted(self) -> list[Entry]:
        """The subject's counted entries, apart from those that are about another of its memories."""
        entries = filter(self._replica.counts, self._replica.entries.under(self._view.subject))
        return list(filter(self._is_about_the_view, entries))

    def kept(self) -> list[Entry]:
        """Those of the counted entries that can still affect the view."""
        return self._replica.kept(self._view.subject, only=[self._view.id])

    def ruling(self) -> Ruling | None:
        """The owner's standing verdict on the memory itself, as against those on its corrections."""
        acts = [entry for entry in self.kept() if entry.is_act]
        verdicts = read_rulings(self._replica.entries, self.authority, acts).verdicts
        return verdicts.get(self._view.id, {}).get(None)

    def seen_by(self, body: Body) -> dict[bytes, Position]:
        """How far the writer of one of these bodies had seen each seat's log."""
        return resolve_saw(self._replica.entries, self.authority, self._view.subject, body.saw)[0]

    def timeline(
        self, choose: Callable[[int], Sequence[int]]
    ) -> tuple[list[tuple[Entry, MemoryView | None]], int]:
        """The chosen entries by date, each with the view that it left; and how many there are in all."""
        return timeline(self._replica, self._view, choose)
