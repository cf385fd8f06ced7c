"""Chooses which memories go into an agent's context together, and the line that shows each.

Other modules find the candidates, such as pinned memories, preferences and search results. This one turns
them into items, and `room.py` then fits the items into the budget.

An *item* is a group of lines that go in together or not at all, so that an agent is not given just one side
of a dispute. For example, if a search finds "port is 5433", which one device has corrected to "port is 6543"
while another still backs it, the item has the correction and then the old value. If nobody backs the old
value any more, the item has the correction alone. Memories that only seem to conflict form an item too, with
the newest first. Of several memories that say the same, one stands for all.

`Eligibility` says whether one memory may go in. A `Selection` builds the items for one request. It remembers
which memories it has placed, and which the agent already knows, so that none appears twice. A memory
therefore belongs to the first section that asks for it.
"""

from collections.abc import Collection, Iterable
from functools import partial
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from hivenode.crdt.memories.confidence import has_aged
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import to_iso
from hivenode.node.context.block import age_and_source, item_line
from hivenode.node.handoffs.finding import handoffs_for
from hivenode.node.memories.presenter import EXCERPT_CHARS, MemoryPresenter, excerpt, kept_from_context
from hivenode.node.memories.searching import SearchRun
from hivenode.node.relations.corrections import predecessors, rivals, successors
from hivenode.node.relations.links import newest_first, opponents, restatements
from hivenode.node.schema.context import Context
from hivenode.node.schema.memories import Memory
from hivenode.node.search.passages import best_place
from hivenode.node.search.ranking import Filter
from hivenode.node.tasks.replies import quoted_author, task_labels
from hivenode.node.text.quoting import quoted

_KINDS = ("preference", "decision", "fact", "dead_end", "task", "note")
# How many of the memories that a correction replaced are checked for backers that still stand.
_EARLIER_VALUES = 8
# Choosing a note's excerpt reads all of the note. Once the notes that were read add up to this many times the
# budget, further notes just show their start.
_NOTE_CHARS_PER_BUDGET = 70
_OPPONENTS_PER_BUDGET = 5
# An agent that has not asked for a memory is given only an excerpt of one that is longer than this.
_WHOLE_CHARS = 900
# It is given only this many of the decisions, and of the changes, that a handoff lists.
_NAMED_UNASKED = 3
ContextItem = dict[str, str]
"""Lines, by id, that go in together or not at all."""


class Eligibility(NamedTuple):
    """What may go into one caller's context."""

    projects: Projects
    device: bytes
    at_ms: int

    def admits(self, view: MemoryView) -> bool:
        return is_among(view.project, self.projects) and kept_from_context(view, self.at_ms) is None

    def index_filter(self, *kinds: str) -> Filter:
        """The documents of these kinds, or of any, that may go in. `can_bring` has the last word."""
        shown = frozenset(product(kinds or _KINDS, set(LIVE_STATES) - {"ungrounded"}))
        return Filter(projects=self.projects, shown=shown, valid_at_ms=self.at_ms, fresh_at_ms=self.at_ms)

    def can_bring(self, reader: ScopedReader, view: MemoryView) -> bool:
        """Whether a search should return this memory, because it or a correction of it may go in."""
        if view.kind == "preference" and not self._is_own(reader, view):
            return False
        return view.kind in _KINDS and any(map(self.admits, (view, *successors(view, reader.get))))

    def can_bring_unasked(self, reader: ScopedReader, view: MemoryView) -> bool:
        """The same for context that has no query, which a decision leaves once it has aged."""
        return not has_aged(view, self.at_ms) and self.can_bring(reader, view)

    def _is_own(self, reader: ScopedReader, view: MemoryView) -> bool:
        """Whether a voice on a device of the caller's principal stands for the memory."""
        backers = (voice.device for voice in view.belief.voices if voice.stands)
        return any(reader.authority.share_a_principal(each, self.device) for each in backers)


class Selection:
    """Builds the items of one context block, and places each memory at most once."""

    def __init__(
        self,
        reader: ScopedReader,
        eligibility: Eligibility,
        known: Iterable[str],
        budget: int,
        anchors: AnchorStatuses,
    ) -> None:
        self._projects, self._device, self.at_ms = eligibility
        self._is_fit = eligibility.admits
        self._can_bring = partial(eligibility.can_bring, reader)
        self._reader = reader
        self._budget = budget
        self.presenter = MemoryPresenter(reader, self.at_ms, anchors=anchors, projects=self._projects)
        # Notes as a search has presented them, with the excerpts that match.
        self.found: dict[bytes, Memory] = {}
        # The ids, in hex, of the memories that the agent already knows or that an earlier item has.
        self._placed = set(known)

    def read(self, searching: SearchRun) -> list[MemoryView]:
        """Return a search's results, and keep the notes' matching excerpts for their lines."""
        views = searching.read_all(self._reader)
        room = _NOTE_CHARS_PER_BUDGET * self._budget
        for view in views:
            if view.kind == "note" and room > 0:
                self.found[view.id] = searching.present(self.presenter, view)
                room -= len(view.text)
        return views

    def shorten(self, views: Iterable[MemoryView], terms: Collection[str]) -> None:
        """Show long memories by the excerpt that has most of these terms."""
        for view in views:
            if len(view.text) > (EXCERPT_CHARS if view.kind == "note" else _WHOLE_CHARS):
                self.found[view.id] = memory = self.presenter.memory(view)
                memory.text = excerpt(view.text, best_place(view.text, terms) if terms else 0)
            if view.why and len(view.why) > _WHOLE_CHARS:
                self.found.setdefault(view.id, self.presenter.memory(view)).why = excerpt(view.why)

    def _sides(self, view: MemoryView) -> list[MemoryView]:
        """The memories that form one item with `view`, or none if neither it nor a correction may go in.

        Its corrections come first, with the newest leading. Then come the memory itself, any rivals, and the
        replaced memories that a backer with weight still stands for. The first of all these is joined by its
        opponents, in order of date.
        """
        reader = self._reader
        leading = [each for each in (*reversed(successors(view, reader.get)), view) if self._is_fit(each)]
        if not leading:
            return []
        # An opponent that could crowd the item out of the budget is only named in the other's line.
        opposed = [
            other
            for other in opponents(reader, leading[0], self.at_ms, self._may_oppose)
            if len(other.text) <= self._budget // _OPPONENTS_PER_BUDGET
        ]
        others = [
            rival for each in leading for rival in rivals(reader, each, self.at_ms) if self._is_fit(rival)
        ]
        disputed = [
            old
            for old in (view, *predecessors(leading[0], reader.get, _EARLIER_VALUES))
            if old.replaced_by
            and old.state_at(self.at_ms) in LIVE_STATES
            and is_among(old.project, self._projects)
            and any(voice.stands and voice.weight for voice in old.belief.voices)
        ]
        sides = (*newest_first([leading[0], *opposed]), *leading[1:], *others, *disputed)
        return list({each.id: each for each in sides}.values())

    def _may_oppose(self, view: MemoryView) -> bool:
        return self._is_fit(view) and self._can_bring(view)

    def _is_placed(self, view: MemoryView, placed: set[str]) -> bool:
        """Whether the agent already has this memory, or another that says the same and still holds."""
        return view.id.hex() in placed or (
            not view.pinned
            and any(
                mate.id.hex() in placed and self._is_fit(mate) for mate in restatements(self._reader, view)
            )
        )

    def _line(self, view: MemoryView, *labels: str) -> str:
        if view.kind != "note" and view.id not in self.found and len(view.text) > self._budget:
            # A text that is longer than the budget will be left out, so no time is spent on quoting it.
            return view.text
        held = task_labels(self._reader, view, self.at_ms) if view.kind == "task" else []
        memory = self.found.get(view.id) or self.presenter.memory(view)
        if any(link.relation == "conflicts" for link in memory.related):
            # A line names only the opponents that an agent can be given.
            shown = {other.id.hex() for other in opponents(self._reader, view, self.at_ms, self._may_oppose)}
            memory.related = [link for link in memory.related if link.id in shown]
        return item_line(
            memory, *age_and_source(self._reader, view, self._device, self.at_ms), *held, *labels
        )

    def items(self, views: Iterable[MemoryView], *, for_handoff: bool = False) -> list[ContextItem]:
        """Make an item for each memory, from those of its sides that are not placed yet.

        With `for_handoff`, closed tasks are let in. Nothing is then marked as placed, since `handoff` may
        drop some of the items.
        """
        items, placed = [], set(self._placed) if for_handoff else self._placed
        for view in views:
            sides = [view] if view.state == "closed" and for_handoff else self._sides(view)
            if fresh := [each for each in sides if not self._is_placed(each, placed)]:
                items.append({each.id.hex(): self._line(each) for each in fresh})
                placed.update(items[-1])
        return items

    def handoff(self, caller: Context, room: int) -> tuple[list[ContextItem], list[ContextItem]]:
        """The items for the caller's handoffs, and those for as many of the memories that they name as fit.

        A session is not given its own handoff. A named memory that does not fit in `room` is not marked as
        placed, so it may still come in as a search result.
        """
        reader, taken, named = self._reader, [], []
        agent, most = reader.scope.agent or caller.agent, _NAMED_UNASKED if caller.unasked else None
        for view in handoffs_for(reader, self.at_ms, self._projects, agent, caller.branch):
            detail = view.detail
            is_own = caller.session and (detail.by.device, detail.by.session) == (
                self._device,
                caller.session,
            )
            if is_own or view.id.hex() in self._placed:
                continue
            labels = [f"from {quoted_author(reader, detail.by)} at {to_iso(detail.by.time_ms)[:16]}Z"]
            labels += [f"to {quoted(detail.to)}"] if detail.to else []
            labels += [f"on the branch {quoted(view.branch)}"] if view.branch and not caller.branch else []
            if len(view.text) > (half := max(room * 3 // 8, 1)) * 2:
                view = replace(view, text=f"{view.text[:half]}...{view.text[-half:]}")
            taken.append({view.id.hex(): self._line(view.stored(), *labels)})
            room -= size_of_item(taken[-1])
            named += reader.each([*detail.tasks, *detail.decisions[:most], *detail.changed[:most]])
        handoffs = len(taken)
        for item in self.items(
            (each for each in named if is_among(each.project, self._projects)), for_handoff=True
        ):
            if size_of_item(item) <= room:
                taken.append(item)
                room -= size_of_item(item)
        self._placed.update(key for item in taken for key in item)
        return taken[:handoffs], taken[handoffs:]


def size_of_item(item: ContextItem) -> int:
    return sum(map(len, item.values()))
