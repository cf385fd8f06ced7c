"""Finding the handoff that a session should start with."""

from collections.abc import Callable

from hivenode.crdt.handoffs.order import newest_first
from hivenode.crdt.handoffs.view import HandoffDetail, HandoffLookup, HandoffView
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.naming import casefolded
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among

# Handoffs older than this many days are not looked for.
HANDOFF_DAYS = 90
# Another branch's handoff is mentioned for this many days.
_RECENT_DAYS = 14


def latest_handoff(
    reader: ScopedReader, at_ms: int, is_wanted: Callable[[HandoffView], bool]
) -> HandoffView | None:
    """The latest handoff that `is_wanted` accepts.

    Clocks can disagree, so the search starts at tomorrow, and reads one more day after the first that has a
    match.
    """
    seen: list[HandoffView] = []
    today, has_match = at_ms // DAY_MS, False
    for day in range(today + 1, today - HANDOFF_DAYS, -1) if reader.has_any(HandoffLookup.DAY) else ():
        of_the_day = list(map(HandoffView.of, reader.look_up(HandoffLookup.DAY, str(day))))
        seen += of_the_day
        if has_match:
            break
        has_match = any(map(is_wanted, of_the_day))
    return next(filter(is_wanted, newest_first(seen))) if has_match else None


def is_for_branch(view: HandoffView, branch: str | None) -> bool:
    """A handoff that names no branch is for all of them, and a caller that names none takes any."""
    return not branch or view.branch in (None, branch)


def on_other_branches(
    reader: ScopedReader, at_ms: int, projects: Projects, branch: str | None
) -> list[HandoffView]:
    """The latest recent handoff of each other branch, newest first."""
    today = at_ms // DAY_MS
    days = range(today + 1, today - _RECENT_DAYS, -1) if branch and reader.has_any(HandoffLookup.DAY) else ()
    views = (HandoffView.of(view) for day in days for view in reader.look_up(HandoffLookup.DAY, str(day)))
    latest: dict[str | None, HandoffView] = {}
    for view in newest_first(views):
        if is_among(view.project, projects) and not is_for_branch(view, branch):
            latest.setdefault(view.branch, view)
    return list(latest.values())


def handoffs_for(
    reader: ScopedReader, at_ms: int, projects: Projects, agent: str | None, branch: str | None
) -> list[HandoffView]:
    """The handoffs that an agent's session should start with, of which there are at most three.

    The first is the latest one addressed to this agent, unless the agent has left a handoff of its own since.
    The second is the latest one that is not addressed to another agent. Those of other branches are left out.
    If the second names no branch, the third is the branch's own, which that must not displace.
    """
    name = agent and casefolded(agent)

    def latest(
        is_addressed_well: Callable[[HandoffDetail], object], *, is_own: bool = False
    ) -> HandoffView | None:
        def is_wanted(view: HandoffView) -> bool:
            fits = view.branch == branch if is_own else is_for_branch(view, branch)
            return fits and bool(is_addressed_well(view.detail))

        found = latest_handoff(
            reader, at_ms, lambda view: is_among(view.project, projects) and is_wanted(view)
        )
        if found and found.project is None and projects is not None:
            # A project's own handoff is preferred to a global one, even if the global one is newer.
            named = projects - {None}
            return (
                latest_handoff(reader, at_ms, lambda view: view.project in named and is_wanted(view)) or found
            )
        return found

    def is_not_for_another(detail: HandoffDetail) -> bool:
        return not (detail.to and name and casefolded(detail.to) != name)

    general = latest(is_not_for_another)
    own = latest(is_not_for_another, is_own=True) if branch and general and not general.branch else None
    addressed = (
        latest(lambda detail: name in (casefolded(detail.to or ""), casefolded(detail.by.agent)))
        if name and general
        else None
    )
    if addressed and casefolded(addressed.detail.to or "") != name:
        addressed = None
    return list({view.id: view for view in (addressed, general, own) if view}.values())
