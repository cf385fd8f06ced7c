"""Retracting many memories at once."""

from functools import partial

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.bodies import CLAIM_KINDS, Recant, Retract
from hivenode.crdt.views.view import MemoryView, Voice
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.advice import with_advice
from hivenode.node.clock import from_iso, now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.memories.stances import take_stance
from hivenode.node.schema.fields import DEFAULT_AGENT, ReadFields
from hivenode.node.schema.memories import Retracted, RetractMany
from hivenode.node.schema.tags import comparable_tags

_PER_COMMIT = 500
_LISTED = 100


class _BulkRetraction:
    """One bulk retraction: which memories match its filters, and how each is taken back.

    If the agent that `by` names spoke from this device, it recants, which undoes its objections too. No
    device can recant for another, so in every other case the caller writes an objection.
    """

    def __init__(self, device: bytes, request: RetractMany, reader: ScopedReader) -> None:
        if not (request.by or request.tags or request.since is not None or request.until is not None):
            raise HivenodeError(
                "invalid", "with no filter this would retract everything; give an agent, tag or date"
            )
        self._device = device
        self._request = request
        self._tags = comparable_tags(request.tags)
        self._projects = reader.projects(ReadFields(project=request.project))
        # A token for chosen projects can read global memories, but cannot retract them.
        if self._projects and reader.readable is not None:
            self._projects -= {None}
        self._since = from_iso(request.since) if request.since is not None else None
        self._until = from_iso(request.until) if request.until is not None else None
        self._by = request.by and request.by.strip()
        self._agent = request.agent or reader.scope.agent or DEFAULT_AGENT
        if reader.scope.agent and self._by not in (None, reader.scope.agent):
            raise HivenodeError(
                "unauthorized", f"this token takes back only what {reader.scope.agent} wrote; leave out `by`"
            )

    def matches(self, view: MemoryView) -> bool:
        has_tags = not self._tags or self._tags <= comparable_tags(view.tags)
        return (
            has_tags
            and view.kind in CLAIM_KINDS
            and is_among(view.project, self._projects)
            and (self._recants(view) or self._objects(view))
        )

    def _is_in_period(self, time_ms: int) -> bool:
        return (self._since is None or time_ms >= self._since) and (
            self._until is None or time_ms < self._until
        )

    def _named(self, voices: tuple[Voice, ...]) -> list[Voice]:
        """The voices of the agent that `by` names, if they spoke in the period and are not withdrawn."""
        return [
            v
            for v in voices
            if v.agent == self._by and v.stance != "withdrawn" and self._is_in_period(v.time_ms)
        ]

    def _recants(self, view: MemoryView) -> bool:
        """Whether the named agent has said something from this device that it must recant."""
        voices = view.belief.voices + (view.outcome.voices if view.outcome else ())
        return any(voice.device == self._device for voice in self._named(voices))

    def _objects(self, view: MemoryView) -> bool:
        """Whether the caller must write an objection to the memory."""
        here = [voice for voice in view.belief.voices if voice.device == self._device]
        has_objected = any(v.agent == self._agent and v.stance == "against" and v.weight for v in here)
        if not (view.is_live or view.is_unreleased) or (has_objected and not any(v.stands for v in here)):
            return False
        if self._by is None:
            return self._is_in_period(view.created_ms)
        return any(voice.stands and voice not in here for voice in self._named(view.belief.voices))

    def retract(self, memories: list[bytes], writer: GuardedWriter) -> int:
        """Retract those of the memories that still match, and return how many they are."""
        views = list(filter(self.matches, writer.reader.each(memories)))
        for view in views:
            if self._recants(view):
                take_stance(writer, Recant, view, agent=self._by)
            if self._objects(view):
                take_stance(writer, Retract, view, channel=self._request.channel or "act")
        return len(views)


@handler
async def retract_many(request: RetractMany, hive: ScopedHive) -> Retracted:
    with hive.reading() as reader:
        retraction = _BulkRetraction(hive.device, request, reader)
    dated: list[tuple[int, bytes]] = []

    def note_match(view: MemoryView) -> None:
        if retraction.matches(view):
            dated.append((view.created_ms, view.id))

    await hive.visit_views(note_match)
    memories = [memory for _, memory in sorted(dated)]
    retracted = 0
    for start in range(0, len(memories) if request.yes else 0, _PER_COMMIT):
        some = memories[start : start + _PER_COMMIT]
        try:
            retracted += await hive.write(request, partial(retraction.retract, some), len(some))
        except HivenodeError as error:
            raise HivenodeError(
                error.code, f"{retracted:,} were retracted, and then: {with_advice(error)}"
            ) from error
    with hive.reading() as reader:
        listed = MemoryPresenter(reader, now_ms()).memories(reader.each(memories[:_LISTED]))
    return Retracted(listed, len(memories) - len(listed), matched=len(memories), retracted=retracted)
