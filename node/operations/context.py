"""What gets injected into an agent's context, in order, until the budget is spent."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from msgspec.structs import replace

from hivenode.crdt import limits
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.view import LIVE_STATES, MemoryView
from hivenode.crdt.replica import Replica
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
_QUICK_BUDGET = 10_000
# Choosing a note's excerpt reads all of the note. Past this many times the budget, notes show their start.
_NOTE_CHARS_PER_BUDGET = 70
_ALERT = "alert "

_Item = dict[str, str]
"""Lines, by id, that go in together or not at all."""


class _Fitness(NamedTuple):
    """What may go into one caller's context."""

    projects: Projects
    device: bytes
    at_ms: int

    def admits(self, view: MemoryView) -> bool:
        return is_among(view.project, self.projects) and kept_from_context(view, self.at_ms) is None

    def can_bring(self, lens: Lens, view: MemoryView) -> bool:
        """Whether it, or a correction of it, would go in."""
        if view.kind == "preference" and not self._is_own(lens, view):
            return False
        return view.kind in _KINDS and any(map(self.admits, (view, *successors(view, lens.get))))

    def _is_own(self, lens: Lens, view: MemoryView) -> bool:
        devices = lens.replica.authority.devices
        own = devices[self.device].principal if self.device in devices else None
        return any(voice.stands and devices[voice.device].principal == own for voice in view.belief.voices)


class _Selection:
    def __init__(self, lens: Lens, fitness: _Fitness, known: Iterable[str], budget: int) -> None:
        self._projects, self._device, self.at_ms = fitness
        self._is_fit = fitness.admits
        self._lens = lens
        self._budget = budget
        self.presenter = Presenter(lens, self.at_ms)
        # Notes as a search has presented them, with the excerpts that match.
        self.found: dict[bytes, Memory] = {}
        self._placed = set(known)

    def read(self, searching: Searching) -> list[MemoryView]:
        views = searching.read_all(self._lens)
        room = _NOTE_CHARS_PER_BUDGET * self._budget
        for view in views:
            if view.kind == "note" and room > 0:
                self.found[view.id] = searching.present(self.presenter, view)
                room -= len(view.text)
        return views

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
        if view.kind != "note" and len(view.text) > self._budget:
            # It can only be counted among those left out, and quoting ten pages for that would be slow.
            return view.text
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
    return await context_from_index_as_it_is(node, request, scope)


async def context_from_index_as_it_is(node: Node, request: Context, scope: Scope) -> Injected:
    """For a caller that cannot wait until the latest changes are searchable."""
    budget = min(request.budget, limits.CONTEXT_CHARS)
    most = min(budget // _SHORTEST_LINE + 1, limits.RESULTS)
    query = request.query if request.query and request.query.strip() else None

    def search(lens: Lens, **fields: Any) -> Searching:
        asked, index = Search(**request.place(), **fields), (node.index.catalog, node.embedder.vectors)
        return Searching(lens, *index, asked, fitness.at_ms, for_prompt=fitness.can_bring, without_stale=True)

    def compose(replica: Replica) -> Injected:
        lens = Lens(replica, scope)
        selection = _Selection(lens, fitness, request.known, budget)
        relevant, unread = selection.read(for_relevant), for_relevant.omitted(0)
        preferences = selection.read(for_preferences) if for_preferences else []
        warnings = [collision, *losses(lens, fitness.at_ms, asker(lens, node.author.key, request))]
        pinned = selection.items(sorted(lens.marked(Mark.PINNED), key=lambda view: view.created_ms))
        handed = selection.handoff(request, budget // 2)
        preferred = selection.items(
            view for view in (*(relevant if query else ()), *preferences) if view.kind == "preference"
        )
        rest, lessons = selection.items(relevant), []
        if request.proposal is not None:
            ledger = Ledger(lens, fitness.projects)
            found = related(lens, ledger, find_proposal(lens, request.proposal))
            found = [each for each in found if each[0].id.hex() not in request.known]
            lessons = [{view.id.hex(): lesson_line(ledger, view, tie)} for view, tie in found[:most]]
            unread += len(found) - len(lessons)
        alerts = [{f"{_ALERT}{at}": f"{line}\n"} for at, line in enumerate(filter(None, warnings))]
        return _fit(handed, alerts, pinned, preferred, rest, lessons, unread=unread, budget=budget)

    with node.reading(scope) as lens:
        fitness = _Fitness(lens.projects(request), node.author.key, now_ms())
        for_relevant = search(lens, query=query, sort="relevance" if query else "importance", limit=most)
        for_preferences = (
            None
            if request.only_relevant
            else search(lens, kind="preference", sort="confidence", limit=_MOST_PREFERENCES)
        )
        collision = collision_line(node, lens, request)
        # A hook's budget is small, and it must not queue behind long reads.
        if budget <= _QUICK_BUDGET and request.proposal is None:
            return compose(lens.replica)
    return await node.store.read_in_thread(compose)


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
