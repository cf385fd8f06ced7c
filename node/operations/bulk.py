"""Retracting many memories at once."""

from functools import partial

from hivenode.crdt.bodies import Recant, Retract
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.view import KINDS, MemoryView, Voice
from hivenode.crdt.replica import Replica
from hivenode.node.access.lens import Lens, is_among
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.clock import from_iso, now_ms
from hivenode.node.guard.pen import Pen
from hivenode.node.node import Node
from hivenode.node.presenting.memories import Presenter
from hivenode.node.schema.fields import DEFAULT_AGENT, Where
from hivenode.node.schema.memories import Retracted, RetractMany
from hivenode.node.schema.tags import comparable_tags
from hivenode.node.store.scans import visit_views

_PER_COMMIT = 500
_LISTED = 100


class _Sweep:
    """An agent on this device recants, which undoes its objections too. Anything else gets an objection."""

    def __init__(self, node: Node, request: RetractMany, lens: Lens) -> None:
        if not (request.by or request.tags or request.since is not None or request.until is not None):
            raise HivenodeError(
                "invalid", "with no filter this would retract everything; give an agent, tag or date"
            )
        self._node = node
        self._request = request
        self._tags = comparable_tags(request.tags)
        self._projects = lens.projects(Where(project=request.project))
        if self._projects and lens.readable is not None:
            self._projects -= {None}
        self._since = from_iso(request.since) if request.since is not None else None
        self._until = from_iso(request.until) if request.until is not None else None
        self._by = request.by and request.by.strip()
        self._agent = request.agent or lens.scope.agent or DEFAULT_AGENT
        if lens.scope.agent and self._by not in (None, lens.scope.agent):
            raise HivenodeError("unauthorized", f"this token takes back only what {lens.scope.agent} wrote")

    def matches(self, view: MemoryView) -> bool:
        has_tags = not self._tags or self._tags <= comparable_tags(view.tags)
        return (
            has_tags
            and view.kind in KINDS
            and is_among(view.project, self._projects)
            and (self._recants(view) or self._objects(view))
        )

    def _is_in_period(self, time_ms: int) -> bool:
        return (self._since is None or time_ms >= self._since) and (
            self._until is None or time_ms < self._until
        )

    def _named(self, voices: tuple[Voice, ...]) -> list[Voice]:
        return [
            v
            for v in voices
            if v.agent == self._by and v.stance != "withdrawn" and self._is_in_period(v.time_ms)
        ]

    def _recants(self, view: MemoryView) -> bool:
        voices = view.belief.voices + (view.outcome.voices if view.outcome else ())
        return any(voice.device == self._node.author.key for voice in self._named(voices))

    def _objects(self, view: MemoryView) -> bool:
        here = [voice for voice in view.belief.voices if voice.device == self._node.author.key]
        has_objected = any(v.agent == self._agent and v.stance == "against" and v.weight for v in here)
        if not (view.is_live or view.state == "held") or (has_objected and not any(v.stands for v in here)):
            return False
        if self._by is None:
            return self._is_in_period(view.created_ms)
        return any(voice.stands and voice not in here for voice in self._named(view.belief.voices))

    def retract(self, memories: list[bytes], lens: Lens) -> int:
        pen = Pen(lens, self._node.author, self._node.holds, self._request)
        views = list(filter(self.matches, lens.each(memories)))
        for view in views:
            if self._recants(view):
                pen.stance(Recant, view, agent=self._by)
            if self._objects(view):
                pen.stance(Retract, view, channel=self._request.channel or "act")
        return len(views)


@handler
async def retract_many(node: Node, request: RetractMany, scope: Scope) -> Retracted:
    with node.reading(scope) as lens:
        sweep = _Sweep(node, request, lens)
    dated: list[tuple[int, bytes]] = []

    def note_match(replica: Replica, view: MemoryView) -> None:
        if sweep.matches(view):
            dated.append((view.created_ms, view.id))

    await visit_views(node.store, note_match)
    memories = [memory for _, memory in sorted(dated)]
    retracted = 0
    for start in range(0, len(memories) if request.yes else 0, _PER_COMMIT):
        some = memories[start : start + _PER_COMMIT]
        try:
            retracted += await node.write(scope, partial(sweep.retract, some), len(some))
        except HivenodeError as error:
            raise HivenodeError(error.code, f"{retracted:,} were retracted, and then: {error}") from error
    with node.reading(scope) as lens:
        listed = Presenter(lens, now_ms()).memories(lens.each(memories[:_LISTED]))
    return Retracted(listed, len(memories) - len(listed), matched=len(memories), retracted=retracted)
