"""Finds the memories that conflict, or seem to, for the audit and the inbox."""

from collections.abc import Callable, Iterable, Iterator

from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.relations.corrections import rivals
from hivenode.node.relations.links import opponents, restatements

Problem = tuple[str, list[bytes]]
"""What is wrong, and the ids of the memories that it is wrong with."""


class Conflicts:
    """One search, which may span several snapshots. It reports each conflict once."""

    def __init__(self, at_ms: int, covers: Callable[[MemoryView], bool]) -> None:
        self._at_ms, self._covers = at_ms, covers
        self._rivals_reported: set[bytes] = set()
        self._pairs_reported: set[frozenset[bytes]] = set()

    def rivalries(self, reader: ScopedReader, memories: Iterable[bytes]) -> Iterator[Problem]:
        """The groups that fill one slot, or replace the same memory."""
        for view in reader.each(memories):
            if view.id not in self._rivals_reported and (others := rivals(reader, view, self._at_ms)):
                group = [view.id, *(other.id for other in others)]
                self._rivals_reported.update(group)
                yield "conflict", group

    def opposed_pairs(self, reader: ScopedReader, memories: Iterable[bytes]) -> Iterator[Problem]:
        """One pair for each two groups of restatements that conflict, or seem to."""
        for view in filter(self._covers, reader.each(memories)):
            rival_ids = {rival.id for rival in rivals(reader, view, self._at_ms)}
            for other in opponents(reader, view, self._at_ms, self._covers):
                groups = frozenset(
                    min(each.id for each in (end, *restatements(reader, end))) for end in (view, other)
                )
                if groups not in self._pairs_reported and other.id not in rival_ids:
                    self._pairs_reported.add(groups)
                    is_confirmed = reader.relation_between(view.id, other.id)
                    yield "contradiction" if is_confirmed else "suspected_conflict", [view.id, other.id]
