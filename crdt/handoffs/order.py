"""The order in which handoffs were left."""

from collections.abc import Iterable

from hivenode.crdt.handoffs.view import HandoffView


def newest_first(views: Iterable[HandoffView]) -> list[HandoffView]:
    """Clocks can disagree, so a handoff that follows another is the later one, whatever their dates.

    That holds along a whole chain, so a caller that wants only some handoffs must order them all first.
    """
    by_date = sorted(views, key=lambda view: (view.created_ms, view.id))
    unplaced = {view.id: view for view in by_date}
    times: dict[bytes | None, int] = {}
    for last in by_date:
        chain: list[HandoffView] = []
        earlier: bytes | None = last.id
        while earlier in unplaced:
            chain.append(unplaced.pop(earlier))
            earlier = chain[-1].detail.follows
        for view in reversed(chain):
            times[view.id] = max(view.created_ms, times.get(view.detail.follows, -1) + 1)
    return sorted(by_date, key=lambda view: (times[view.id], view.id), reverse=True)
