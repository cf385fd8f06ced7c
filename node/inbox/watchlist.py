"""The few memories of a hive that the inbox must look at, and that no lookup lists.

It reads every view once, and after that only those that have changed.
"""

import asyncio
from collections.abc import Callable

from hivenode.crdt.anchors.view import anchor_sets
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.schema.fields import ReadFields

_CHANGES_AT_ONCE = 500

_TESTS: dict[str, Callable[[MemoryView], object]] = {
    "contested": lambda view: view.state == "contested",
    "replaced_twice": lambda view: len(view.replaced_by) > 1,
    "anchored": lambda view: view.is_live and not view.replaced_by and anchor_sets(view),
}


class Watchlist:
    def __init__(self, hive: ScopedHive) -> None:
        """`hive` has no bounds, so whoever uses the ids must read them within a scope."""
        self._hive = hive
        self._ids: dict[str, set[bytes]] = {name: set() for name in _TESTS}
        # The last change that the lists take account of, or None before the first reading.
        self._position: int | None = None
        self._turn = asyncio.Lock()

    async def current(self, name: str) -> list[bytes]:
        async with self._turn:
            if self._position is None:
                with self._hive.reading() as reader:
                    started_at = reader.last_change()
                await self._hive.visit_views(self._note)
                self._position = started_at
            while await self._hive.read_in_thread(self._follow_changes):
                pass
            return sorted(self._ids[name])

    def _note(self, view: MemoryView) -> None:
        for name, passes in _TESTS.items():
            if passes(view):
                self._ids[name].add(view.id)

    def _follow_changes(self, reader: ScopedReader) -> bool:
        """Returns whether there may be more."""
        changes, self._position = reader.changes_after(self._position or 0, ReadFields(), _CHANGES_AT_ONCE)
        changed = {change.memory for change in changes}
        for ids in self._ids.values():
            ids -= changed
        for view in reader.each(changed):
            self._note(view)
        return len(changes) == _CHANGES_AT_ONCE
