"""One memory as a reply: decayed to a time, with only the links that the caller may follow."""

from collections.abc import Iterable, Iterator
from typing import Any

from hivenode.crdt import limits
from hivenode.crdt.memory.confidence import decayed, outcome_score
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.view import LIVE_STATES, WILLED_KINDS, MemoryView
from hivenode.crdt.memory.worth import importance, utility
from hivenode.node.access.lens import Lens
from hivenode.node.clock import to_iso
from hivenode.node.guard.holds import REASONS
from hivenode.node.presenting.links import rivals
from hivenode.node.schema.memories import Memory

DIGITS = 6


class Presenter:
    def __init__(self, lens: Lens, at_ms: int, valid_at_ms: int | None = None) -> None:
        self.lens = lens
        self._valid_at_ms = at_ms if valid_at_ms is None else valid_at_ms
        self.at_ms = at_ms

    def memory(self, view: MemoryView) -> Memory:
        return Memory(**self._fields(view))

    def memories(self, views: Iterable[MemoryView]) -> list[Memory]:
        return [self.memory(view) for view in within_budget(views)]

    def judged_fields(self, view: MemoryView) -> dict[str, Any]:
        reason = kept_from_context(view, self.at_ms)
        return {**self._fields(view), "in_context": reason is None, "not_in_context_because": reason}

    def informs(self, memory: bytes) -> list[MemoryView]:
        return list(self.lens.marked(Mark.INFORMED_BY, memory.hex()))

    def utility(self, memory: bytes) -> float:
        decisions = self.informs(memory)
        return (
            utility(memory, decisions, self.lens.replica.authority.settings, self.at_ms) if decisions else 0.0
        )

    def _fields(self, view: MemoryView) -> dict[str, Any]:
        decay, outcome = decayed(view, self.at_ms), outcome_score(view, self.at_ms)
        return {
            "id": view.id.hex(),
            "kind": view.kind,
            "text": view.text,
            "project": view.project,
            "tags": list(view.tags),
            "state": view.state_at(self._valid_at_ms),
            "confidence": None if decay.confidence is None else round(decay.confidence, DIGITS),
            "created": to_iso(view.created_ms),
            "why": view.why,
            "entities": list(view.entities),
            "key": view.key,
            "volatile": view.volatile,
            "valid_from": None if view.valid_from_ms is None else to_iso(view.valid_from_ms),
            "valid_until": None if view.valid_until_ms is None else to_iso(view.valid_until_ms),
            "stale": decay.is_stale,
            "pinned": view.pinned,
            "importance": round(importance(view), DIGITS),
            "utility": round(self.utility(view.id), DIGITS),
            "outcome": None if outcome is None else round(outcome, DIGITS),
            "informed": self._ids(sorted({memory for voice in view.informed for memory in voice.memories})),
            "instead": view.instead.hex() if view.instead and self.lens.get(view.instead) else None,
            "held": view.held if view.state == "held" else None,
            "replaces": self._ids(view.replaces),
            "replaced_by": self._ids(view.replaced_by),
            "conflicts": [rival.id.hex() for rival in rivals(self.lens, view, self._valid_at_ms)],
        }

    def _ids(self, memories: Iterable[bytes]) -> list[str]:
        return [memory.hex() for memory in memories if self.lens.get(memory)]


def size_of(view: MemoryView) -> int:
    return sum(map(len, (view.text, view.why or "", view.project or "", *view.tags, *view.entities)))


def within_budget(views: Iterable[MemoryView]) -> Iterator[MemoryView]:
    """As many as fit in one reply, and always the first."""
    room = limits.RESULT_CHARS
    for at, view in enumerate(views):
        room -= size_of(view)
        if room < 0 and at:
            return
        yield view


def kept_from_context(view: MemoryView, at_ms: int) -> str | None:
    """Why a memory is not put into agents' context, or None if it is."""
    if view.state == "held":
        return f"it is held for review: {REASONS.get(view.held or '', view.held)}"
    if view.state == "ungrounded":
        if view.kind == "idea":
            return "an idea needs support from someone else"
        return "nobody saw it, did it or was told it; say how you know with the channel sense, act or told"
    if (state := view.state_at(at_ms)) not in LIVE_STATES:
        return f"it is {state}"
    if view.state == "contested" and view.kind not in WILLED_KINDS and view.belief.net <= 0:
        return "there is as much weight against it as for it"
    if decayed(view, at_ms).is_stale:
        return "it is stale; support it if it still holds"
    return None
