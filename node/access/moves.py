"""What a handler may know of memories that were copied to another hive when their project moved."""

from collections.abc import Callable
from typing import NamedTuple

from hivenode.crdt.views.view import MemoryView


class Moves(NamedTuple):
    """A handler that counts or pages needs this, since the router sees only the page that it returns."""

    # Given an id and its project, whether that memory has a copy in another hive, which stands for it.
    has_moved: Callable[[str, str | None], bool] = lambda memory, project: False
    # The id of a memory's copy, or its own if it has none.
    current_id: Callable[[str], str] = lambda memory: memory
    # Whether a project now belongs to another hive, so that any of its memories here may have moved.
    has_left: Callable[[str | None], bool] = lambda project: False

    def stays(self, view: MemoryView) -> bool:
        return not self.has_moved(view.id.hex(), view.project)


NO_MOVES = Moves()
