"""What gets injected into an agent's context, in order, until the budget is spent."""

from collections.abc import Iterable

from hivenode.crdt import limits
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.view import LIVE_STATES, MemoryView
from hivenode.node.access.lens import Lens, Projects, is_among
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.clock import now_ms
from hivenode.node.node import Node
from hivenode.node.presenting.block import block, item_line
from hivenode.node.presenting.links import predecessors, rivals, successors
from hivenode.node.presenting.memories import Presenter, kept_from_context
from hivenode.node.schema.memories import Search
from hivenode.node.schema.recall import Context, Injected
from hivenode.node.search.query import Searching

_KINDS = ("preference", "decision", "fact", "dead_end")
_SHORTEST_LINE = 40
_MOST_PREFERENCES = 200
_EARLIER_VALUES = 8


class _Selection:
    def __init__(self, lens: Lens, projects: Projects, known: Iterable[str], device: bytes) -> None:
        self._device = device
        self.at_ms = now_ms()
        self._lens = lens
        self._projects = projects
        self._presenter = Presenter(lens, self.at_ms)
        self._placed = set(known)

    def _is_fit(self, view: MemoryView) -> bool:
        return is_among(view.project, self._projects) and kept_from_context(view, self.at_ms) is None

    def can_bring(self, view: MemoryView) -> bool:
        """Whether it, or a correction of it, would go in."""
        if view.kind == "preference" and not self._is_own(view):
            return False
        return view.kind in _KINDS and any(map(self._is_fit, (view, *successors(view, self._lens.get))))

    def _is_own(self, view: MemoryView) -> bool:
        devices = self._lens.replica.authority.devices
        own = devices[self._device].principal if self._device in devices else None
        return any(voice.stands and devices[voice.device].principal == own for voice in view.belief.voices)

    def _sides(self, view: MemoryView) -> list[MemoryView]:
        """A memory with its corrections before it, and its rivals and what it disputes after it."""
        lens = self._lens
        leading = [each for each in (*reversed(successors(view, lens.get)), view) if self._is_fit(each)]
        if not leading:
            return []
        others = [
            rival for each in leading for rival in rivals(lens, each, self.at_ms) if self._is_fit(rival)
        ]
        disputed = [
            old
            for old in (view, *predecessors(leading[0], lens.get, _EARLIER_VALUES))
            if old.replaced_by
            and old.state_at(self.at_ms) in LIVE_STATES
            and is_among(old.project, self._projects)
            and any(voice.stands and voice.weight for voice in old.belief.voices)
        ]
        return list({each.id: each for each in (*leading, *others, *disputed)}.values())

    def items(self, views: Iterable[MemoryView]) -> list[dict[str, str]]:
        """Each item is lines, by id, that go in together or not at all."""
        items = []
        for view in views:
            fresh = [each for each in self._sides(view) if each.id.hex() not in self._placed]
            if fresh:
                items.append({each.id.hex(): item_line(self._presenter.memory(each)) for each in fresh})
                self._placed.update(items[-1])
        return items


@handler
async def context(node: Node, request: Context, scope: Scope) -> Injected:
    await node.index.caught_up()
    budget = min(request.budget, limits.CONTEXT_CHARS)
    query = request.query if request.query and request.query.strip() else None
    where = {"project": request.project, "all_projects": request.all_projects, "is_global": request.is_global}
    with node.reading(scope) as lens:
        selection = _Selection(lens, lens.projects(request), request.known, node.author.key)

        def find(**fields: object) -> tuple[list[MemoryView], int]:
            search = Search(**where, **fields)  # type: ignore[arg-type]
            vectors = node.embedder.vectors
            searching = Searching(
                lens, node.index.catalog, vectors, search, selection.at_ms, for_prompt=selection.can_bring
            )
            while not searching.read_some(lens):
                pass
            return searching.views(lens, has_paused=False), searching.omitted(0)

        most = min(budget // _SHORTEST_LINE + 1, limits.RESULTS)
        relevant, unread = find(query=query, limit=most) if query else find(sort="importance", limit=most)
        preferences, _ = find(kind="preference", sort="confidence", limit=_MOST_PREFERENCES)
        pinned = selection.items(sorted(lens.marked(Mark.PINNED), key=lambda view: view.created_ms))
        preferred = selection.items(
            view for view in (*(relevant if query else ()), *preferences) if view.kind == "preference"
        )
        rest = selection.items(relevant)
    return _fit(pinned, preferred, rest, unread, budget)


def _fit(
    pinned: list[dict[str, str]],
    preferred: list[dict[str, str]],
    rest: list[dict[str, str]],
    unread: int,
    budget: int,
) -> Injected:
    total = unread + sum(map(len, (*pinned, *preferred, *rest)))
    fits_whole = not unread and len(block([], 0)) + sum(map(_size, (*pinned, *preferred, *rest))) <= budget
    room = budget - len(block([], 0 if fits_whole else total))
    taken: set[int] = set()

    def take(items: list[dict[str, str]], keep_free: int = 0) -> None:
        nonlocal room
        for item in items:
            if id(item) not in taken and _size(item) <= room - keep_free:
                taken.add(id(item))
                room -= _size(item)

    take(pinned)
    # Preferences leave half of the room for what was asked about, and then take whatever is left.
    take(preferred, keep_free=min(room // 2, sum(map(_size, rest))))
    take(rest)
    take(preferred)
    lines = {
        key: line for item in (*pinned, *preferred, *rest) if id(item) in taken for key, line in item.items()
    }
    omitted = total - len(lines)
    return Injected(block(list(lines.values()), omitted) if total and room >= 0 else "", list(lines), omitted)


def _size(item: dict[str, str]) -> int:
    return sum(map(len, item.values()))
