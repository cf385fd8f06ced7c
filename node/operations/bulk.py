"""Retracting many memories at once."""

from functools import partial

from hivenode.crdt.bodies import Retract
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.text import folded
from hivenode.crdt.memory.view import MemoryView, Voice
from hivenode.node.access.lens import Lens, is_among
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.clock import from_iso, now_ms
from hivenode.node.guard.pen import Pen
from hivenode.node.node import Node
from hivenode.node.presenting.memories import Presenter
from hivenode.node.schema.fields import Where
from hivenode.node.schema.memories import Retracted, RetractMany
from hivenode.node.store.scans import every_view

_PER_COMMIT = 500
_LISTED = 100


class _Sweep:
    def __init__(self, node: Node, request: RetractMany, lens: Lens) -> None:
        if not (request.by or request.tags or request.since is not None or request.until is not None):
            raise HivenodeError(
                "invalid", "with no filter this would retract everything; give an agent, tag or date"
            )
        self._node = node
        self._request = request
        self._projects = lens.projects(Where(project=request.project))
        if self._projects and lens.readable is not None:
            self._projects -= {None}
        self._since = from_iso(request.since) if request.since is not None else None
        self._until = from_iso(request.until) if request.until is not None else None
        self._by = request.by and request.by.strip()
        self._agent = request.agent or lens.scope.agent or "cli"
        if lens.scope.agent and self._by not in (None, lens.scope.agent):
            raise HivenodeError("unauthorized", f"this token takes back only what {lens.scope.agent} wrote")

    def matches(self, view: MemoryView) -> bool:
        return (
            (view.is_live or view.state == "held")
            and is_among(view.project, self._projects)
            and (self._since is None or view.created_ms >= self._since)
            and (self._until is None or view.created_ms < self._until)
            and set(map(folded, self._request.tags)) <= set(map(folded, view.tags))
            and (
                self._by is None
                or any(voice.stands and voice.agent == self._by for voice in view.belief.voices)
            )
            and not self._is_done(view)
        )

    def _here(self, view: MemoryView, agent: str | None) -> Voice | None:
        voices = view.belief.voices
        return next((v for v in voices if (v.device, v.agent) == (self._node.author.key, agent)), None)

    def _is_done(self, view: MemoryView) -> bool:
        """Whether the caller has objected already, and only other devices still stand."""
        own = self._here(view, self._agent)
        stands_here = any(
            voice.stands and voice.device == self._node.author.key for voice in view.belief.voices
        )
        return bool(own and own.stance == "against" and own.weight and not stands_here)

    def retract(self, memories: list[bytes], lens: Lens) -> int:
        pen = Pen(lens, self._node.author, self._node.holds, self._request)
        views = list(filter(self.matches, lens.each(memories)))
        for view in views:
            if (voice := self._here(view, self._by)) and voice.stands:
                # In that agent's name and without weight, so that the device's other agents still stand.
                pen.stance(Retract, view, agent=self._by, channel=None)
            else:
                pen.stance(Retract, view, channel=self._request.channel or "act")
        return len(views)


@handler
async def retract_many(node: Node, request: RetractMany, scope: Scope) -> Retracted:
    with node.reading(scope) as lens:
        sweep = _Sweep(node, request, lens)
    dated = [(view.created_ms, view.id) async for view in every_view(node.store) if sweep.matches(view)]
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
