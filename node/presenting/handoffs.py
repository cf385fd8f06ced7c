"""Finding the handoff that a session should start with."""

from collections.abc import Callable

from hivenode.crdt.memory.confidence import DAY_MS
from hivenode.crdt.memory.details import HandoffDetail
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.text import folded
from hivenode.crdt.memory.view import MemoryView
from hivenode.node.access.lens import Lens, Projects, is_among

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


def handoffs_for(lens: Lens, at_ms: int, projects: Projects, agent: str | None) -> list[MemoryView]:
    """One that is addressed to the agent, until it hands over itself; and the latest that anyone may see."""
    name = agent and folded(agent)

    def latest(is_wanted: Callable[[HandoffDetail], object]) -> MemoryView | None:
        found = latest_handoff(
            lens, at_ms, lambda v: is_among(v.project, projects) and bool(is_wanted(detail_of(v)))
        )
        if found and found.project is None and projects is not None:
            # A project's own comes before one that was left outside any repository.
            own = projects - {None}
            return (
                latest_handoff(lens, at_ms, lambda v: v.project in own and bool(is_wanted(detail_of(v))))
                or found
            )
        return found

    general = latest(lambda detail: not (detail.to and name and folded(detail.to) != name))
    addressed = (
        latest(lambda detail: name in (folded(detail.to or ""), folded(detail.by.agent)))
        if name and general
        else None
    )
    if addressed and folded(detail_of(addressed).to or "") != name:
        addressed = None
    return list({view.id: view for view in (addressed, general) if view}.values())
