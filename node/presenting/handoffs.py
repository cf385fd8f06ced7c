"""Finding the handoff that a session should start with."""

from collections.abc import Callable

from hivenode.crdt.memory.confidence import DAY_MS
from hivenode.crdt.memory.details import HandoffDetail
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.view import MemoryView
from hivenode.node.access.lens import Lens

_DAYS = 90


def detail_of(view: MemoryView) -> HandoffDetail:
    assert isinstance(view.detail, HandoffDetail)
    return view.detail


def latest_handoff(lens: Lens, at_ms: int, is_wanted: Callable[[MemoryView], bool]) -> MemoryView | None:
    """One that follows another is later than it, whatever the two clocks said."""
    found: list[MemoryView] = []
    today = at_ms // DAY_MS
    for day in range(today + 1, today - _DAYS, -1) if lens.replica.views.has_any(Mark.HANDOFF) else ():
        is_last_day = bool(found)
        found += filter(is_wanted, lens.marked(Mark.HANDOFF, str(day)))
        if is_last_day:
            break
    followed = {detail_of(view).follows for view in found}
    latest = [view for view in found if view.id not in followed]
    return max(latest or found, key=lambda view: (view.created_ms, view.id), default=None)
