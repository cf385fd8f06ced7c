"""What gets injected into an agent's context, in order, until the budget is spent."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from msgspec.structs import replace

from hivenode.crdt import limits
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.view import LIVE_STATES, MemoryView
from hivenode.crdt.work.tasks import holders
from hivenode.node.access.lens import Lens, Projects, is_among
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.node import Node
from hivenode.node.operations.presence import collision_line
from hivenode.node.presenting.block import block, item_line, quoted
from hivenode.node.presenting.handoffs import detail_of, handoffs_for
from hivenode.node.presenting.lessons import lesson_line, related
from hivenode.node.presenting.links import predecessors, rivals, successors
from hivenode.node.presenting.memories import Presenter, kept_from_context
from hivenode.node.presenting.proposals import Ledger, find_proposal
from hivenode.node.presenting.tasks import asker, called, held_by, losses
from hivenode.node.schema.fields import Caller
from hivenode.node.schema.memories import Memory, Search
from hivenode.node.schema.recall import Context, Injected
from hivenode.node.search.query import Searching

_KINDS = ("preference", "decision", "fact", "dead_end", "task", "note")
_SHORTEST_LINE = 40
_MOST_PREFERENCES = 200
_EARLIER_VALUES = 8
_ALERT = "alert "

_Item = dict[str, str]
"""Lines, by id, that go in together or not at all."""


class _Selection:
    def __init__(self, lens: Lens, projects: Projects, known: Iterable[str], device: bytes) -> None:
        self._device = device
        self.at_ms = now_ms()
        self._lens = lens
        self._projects = projects
        self.presenter = Presenter(lens, self.at_ms)
        # Notes as a search has presented them, with the excerpts that match.
        self.found: dict[bytes, Memory] = {}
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

    def _line(self, view: MemoryView, *marks: str) -> str:
        holder, _ = holders(view, self.at_ms)
        held = [held_by(self._lens, holder)] if holder else []
        return item_line(self.found.get(view.id) or self.presenter.memory(view), *held, *marks)

    def items(self, views: Iterable[MemoryView], *, peek: bool = False) -> list[_Item]:
        items, placed = [], set(self._placed) if peek else self._placed
        for view in views:
            sides = [view] if view.state == "closed" and peek else self._sides(view)
            if fresh := [each for each in sides if each.id.hex() not in placed]:
                items.append({each.id.hex(): self._line(each) for each in fresh})
                placed.update(items[-1])
        return items

    def handoff(self, caller: Caller, room: int) -> list[_Item]:
        """With as much of what it names as fits. The rest may still come by relevance."""
        lens, taken, named = self._lens, [], []
        for view in handoffs_for(lens, self.at_ms, self._projects, lens.scope.agent or caller.agent):
            detail = detail_of(view)
            is_own = caller.session and (detail.by.device, detail.by.session) == (
                self._device,
                caller.session,
            )
            if is_own or view.id.hex() in self._placed:
                continue
            marks = [f"from {called(lens, detail.by)} at {to_iso(detail.by.time_ms)[:16]}Z"]
            marks += [f"to {quoted(detail.to)}"] if detail.to else []
            if len(view.text) > (most := max(room // 2, 0)):
                view = replace(view, text=view.text[:most] + "...")
            taken.append({view.id.hex(): self._line(view, *marks)})
            room -= _size(taken[-1])
            named += lens.each([*detail.tasks, *detail.decisions, *detail.changed])
        for item in self.items((each for each in named if is_among(each.project, self._projects)), peek=True):
            if _size(item) <= room:
                taken.append(item)
                room -= _size(item)
        self._placed.update(key for item in taken for key in item)
        return taken


@handler
async def context(node: Node, request: Context, scope: Scope) -> Injected:
    await node.index.caught_up()
    budget = min(request.budget, limits.CONTEXT_CHARS)
    query = request.query if request.query and request.query.strip() else None
    with node.reading(scope) as lens:
        selection = _Selection(lens, lens.projects(request), request.known, node.author.key)

        def find(**fields: Any) -> tuple[list[MemoryView], int]:
            search, index = Search(**request.place(), **fields), (node.index.catalog, node.embedder.vectors)
            searching = Searching(lens, *index, search, selection.at_ms, for_prompt=selection.can_bring)
            views = searching.read_all(lens)
            notes = (view for view in views if view.kind == "note")
            selection.found |= {view.id: searching.present(selection.presenter, view) for view in notes}
            return views, searching.omitted(0)

        most = min(budget // _SHORTEST_LINE + 1, limits.RESULTS)
        relevant, unread = find(query=query, limit=most) if query else find(sort="importance", limit=most)
        preferences = (
            []
            if request.only_relevant
            else find(kind="preference", sort="confidence", limit=_MOST_PREFERENCES)[0]
        )
        warnings = [collision_line(node, lens, request)]
        warnings += losses(lens, selection.at_ms, asker(lens, node.author.key, request))
        pinned = selection.items(sorted(lens.marked(Mark.PINNED), key=lambda view: view.created_ms))
        handed = selection.handoff(request, budget // 2)
        preferred = selection.items(
            view for view in (*(relevant if query else ()), *preferences) if view.kind == "preference"
        )
        rest, lessons = selection.items(relevant), []
        if request.proposal is not None:
            ledger = Ledger(lens, lens.projects(request))
            found = related(lens, ledger, find_proposal(lens, request.proposal))
            found = [each for each in found if each[0].id.hex() not in request.known]
            lessons = [{view.id.hex(): lesson_line(ledger, view, tie)} for view, tie in found[:most]]
            unread += len(found) - len(lessons)
    alerts = [{f"{_ALERT}{at}": f"{line}\n"} for at, line in enumerate(filter(None, warnings))]
    return _fit(handed, alerts, pinned, preferred, rest, lessons, unread=unread, budget=budget)


def _fit(*sections: list[_Item], unread: int, budget: int) -> Injected:
    handed, alerts, pinned, preferred, rest, lessons = sections
    items = list(chain(*sections))
    total = unread + sum(map(len, items))
    fits_whole = not unread and len(block([], 0)) + sum(map(_size, items)) <= budget
    room = budget - len(block([], 0 if fits_whole else total))
    taken: set[int] = set()

    def take(items: list[_Item], keep_free: int = 0) -> None:
        nonlocal room
        for item in items:
            if id(item) not in taken and _size(item) <= room - keep_free:
                taken.add(id(item))
                room -= _size(item)

    take([*alerts, *pinned, *handed])
    # Preferences leave half of the room for what was asked about, and then take whatever is left.
    take(preferred, keep_free=min(room // 2, sum(map(_size, rest))))
    take(rest)
    take([*preferred, *lessons])
    lines = {key: line for item in items if id(item) in taken for key, line in item.items()}
    omitted, ids = total - len(lines), [key for key in lines if not key.startswith(_ALERT)]
    text = block(list(lines.values()), omitted) if total and room >= 0 else ""
    return Injected(text, ids, omitted, len(lines) - len(ids))


def _size(item: _Item) -> int:
    return sum(map(len, item.values()))
