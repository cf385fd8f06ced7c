"""How relations shape a list of results: restatements become one, and conflicts stand together."""

from collections.abc import Callable, Collection, Container, Iterator

from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.relations.links import newest_first, opponents, restatements, standing
from hivenode.node.text.analysis import every_term

_Admits = Callable[[MemoryView], bool]
# Which of a query's terms a wording has is judged on this much of it.
_READ_CHARS = 2_000


def best_wording(group: list[MemoryView], asked: Collection[str]) -> MemoryView:
    """The memory that stands for its group: it has most of the query's terms, and then the best backing."""

    def fit(view: MemoryView) -> tuple[int, tuple[bool, float, bool, int, int]]:
        return len(every_term(view.text[:_READ_CHARS]).intersection(asked)) if asked else 0, standing(view)

    return max(group, key=fit) if group[1:] else group[0]


def beside_their_opponents(
    reader: ScopedReader,
    views: list[MemoryView],
    limit: int,
    at_ms: int,
    admits: _Admits,
    unlinked: Container[bytes],
) -> Iterator[MemoryView]:
    """Yield each memory together with those that seem to conflict with it, newest first.

    An opponent need not match the query. Where the limit cuts through such a set, the memory that matched
    stays, and its `related` still names the others. The memories in `unlinked` are known to have no relation
    or suspicion.
    """
    matched = {view.id: view for view in views}
    placed: set[bytes] = set()
    room = limit
    for view in views:
        if view.id in placed:
            continue
        sides = [view]
        may_have_opponents = room > 1 and (view.replaces or view.id not in unlinked)
        for other in opponents(reader, view, at_ms, admits) if may_have_opponents else ():
            group = [other, *restatements(reader, other)]
            if placed.isdisjoint(each.id for each in group) and len(sides) < room:
                # If the query has found one of its wordings, that one is shown.
                sides.append(next((matched[each.id] for each in group if each.id in matched), other))
                placed.update(each.id for each in group)
        placed.add(view.id)
        room -= len(sides)
        yield from newest_first(sides) if sides[1:] else sides
