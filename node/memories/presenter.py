"""One memory as a reply: decayed to a time, with only the links that the caller may follow."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from hivenode.crdt.log.body import Origin
from hivenode.crdt.memories.bodies import BELIEF_KINDS, CLAIM_KINDS
from hivenode.crdt.memories.confidence import decayed, has_aged, outcome_score
from hivenode.crdt.memories.lookups import MemoryLookup
from hivenode.crdt.memories.worth import importance, utility
from hivenode.crdt.notes.view import NoteView
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.crdt.wiki.names import wiki_name_of
from hivenode.node import limits
from hivenode.node.access.holds import explained
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.anchors.statuses import AnchorStatuses, unchecked_anchors
from hivenode.node.clock import to_iso
from hivenode.node.memories.page_text import text_to_show
from hivenode.node.relations.anchored import anchored_wording
from hivenode.node.relations.corrections import rivals
from hivenode.node.relations.links import Link, links_of
from hivenode.node.schema.kinds import shown_kind, without_kind_tags
from hivenode.node.schema.memories import Memory, MemoryWithEligibility, Provenance, Related, Standing
from hivenode.node.skills.layout import is_skill_note

DIGITS = 6
EXCERPT_CHARS = 400
# A smaller difference in confidence is only a few days of decay.
_NOTICEABLE = 0.02

_M = TypeVar("_M", bound=Memory)
_J = TypeVar("_J", bound=MemoryWithEligibility)


class MemoryPresenter:
    """Turns views into replies, with their confidence decayed to `at_ms`."""

    def __init__(
        self,
        reader: ScopedReader,
        at_ms: int,
        valid_at_ms: int | None = None,
        *,
        anchors: AnchorStatuses | None = None,
        projects: Projects = None,
        is_of_the_past: bool = False,
    ) -> None:
        """Without `anchors`, every anchor is `unknown`.

        Only memories in `projects` are listed as related, and none in a read of the past, since relations and
        suspicions are today's.
        """
        self.reader = reader
        self._anchors_of = anchors.of if anchors else unchecked_anchors
        self._projects = projects
        self.is_of_the_past = is_of_the_past
        # Whether any decision in the hive names a memory that informed it. It is looked up on first use.
        self._has_informing: bool | None = None
        self._valid_at_ms = at_ms if valid_at_ms is None else valid_at_ms
        self.at_ms = at_ms

    def memory(self, view: MemoryView) -> Memory:
        return self.present(view, Memory)

    def memories(self, views: Iterable[MemoryView]) -> list[Memory]:
        return [self.memory(view) for view in within_budget(views)]

    def judged(self, view: MemoryView, shape: type[_J], **more: Any) -> _J:
        """Present a memory, and say whether it will reach agents' context."""
        reason = kept_from_context(view, self.at_ms)
        return self.present(view, shape, in_context=reason is None, not_in_context_because=reason, **more)

    def informs(self, memory: bytes) -> list[MemoryView]:
        """The decisions that a memory informed."""
        return list(self.reader.look_up(MemoryLookup.INFORMED_BY, memory.hex()))

    def utility(self, memory: bytes) -> float:
        if self._has_informing is None:
            self._has_informing = self.reader.has_any(MemoryLookup.INFORMED_BY)
        if not (self._has_informing and (decisions := self.informs(memory))):
            return 0.0
        return round(utility(memory, decisions, self.reader.authority.settings, self.at_ms), DIGITS)

    def present(self, view: MemoryView, shape: type[_M], **more: Any) -> _M:
        """Build a reply of the type `shape`, whose further fields are in `more`.

        This runs for every result, and most memories have no links, so it reads the store only for links that
        exist.
        """
        confidence, _, _, is_stale = decayed(view, self.at_ms)
        outcome = outcome_score(view, self.at_ms) if view.outcome else None
        informed = sorted({m for voice in view.informed for m in voice.memories}) if view.informed else None
        rival_views = rivals(self.reader, view, self._valid_at_ms) if view.replaces or view.key else []
        links = self.links(view, rival_views)
        mates = [link.other for link in links if link.relation == "same"]
        return shape(
            id=view.id.hex(),
            kind=shown_kind(view),
            hive=self.reader.scope.hive,
            text=excerpt(text_to_show(self.reader, view)) if view.kind == "note" else view.text,
            name=NoteView.of(view).detail.name if view.kind == "note" else None,
            origin=_provenance(view.origin) if view.origin else None,
            project=view.project,
            tags=without_kind_tags(view.tags) if view.kind == "fact" else list(view.tags),
            state=view.state_at(self._valid_at_ms),
            confidence=None if confidence is None else round(confidence, DIGITS),
            created=to_iso(view.created_ms),
            why=view.why,
            entities=list(view.entities),
            key=view.key,
            volatile=view.volatile,
            valid_from=None if view.valid_from_ms is None else to_iso(view.valid_from_ms),
            valid_until=None if view.valid_until_ms is None else to_iso(view.valid_until_ms),
            stale=is_stale or has_aged(view, self.at_ms),
            pinned=view.pinned,
            importance=round(importance(view), DIGITS)
            if view.importance_hint or view.outside_weight
            else 0.0,
            utility=self.utility(view.id),
            outcome=None if outcome is None else round(outcome, DIGITS),
            informed=self._ids(informed) if informed else [],
            instead=view.instead.hex() if view.instead and self.reader.get(view.instead) else None,
            held=view.held if view.state == "held" else None,
            replaces=self._ids(view.replaces) if view.replaces else [],
            replaced_by=self._ids(view.replaced_by) if view.replaced_by else [],
            conflicts=[rival.id.hex() for rival in rival_views],
            related=list(map(_related, links)),
            stronger=self._stronger(confidence, links) if links else None,
            anchors=self._anchors_of(anchored_wording(view, mates) if mates else view),
            **more,
        )

    def links(self, view: MemoryView, rival_views: Iterable[MemoryView] = ()) -> list[Link]:
        """A memory's links. Its rivals for a slot or a correction are confirmed conflicts."""
        if self.is_of_the_past or view.kind not in CLAIM_KINDS:
            return []
        links = {link.other.id: link for link in links_of(self.reader, view, self._valid_at_ms)}
        for rival in rival_views:
            if rival.id not in links or links[rival.id].relation != "same":
                links[rival.id] = Link(rival, "conflicts", is_confirmed=True)
        return [link for link in links.values() if is_among(link.other.project, self._projects)]

    def _stronger(self, confidence: float | None, links: list[Link]) -> Standing | None:
        standings = [
            Standing(link.other.id.hex(), link.other.state_at(self._valid_at_ms), round(theirs, DIGITS))
            for link in links
            if link.relation == "same" and link.other.is_live and confidence is not None
            if (theirs := decayed(link.other, self.at_ms).confidence or 0) > confidence + _NOTICEABLE
        ]
        return max(standings, key=lambda standing: standing.confidence, default=None)

    def _ids(self, memories: Iterable[bytes]) -> list[str]:
        return [memory.hex() for memory in memories if self.reader.get(memory)]


def _related(link: Link) -> Related:
    return Related(
        id=link.other.id.hex(), relation=link.relation, confirmed=link.is_confirmed, incoming=link.is_incoming
    )


def _provenance(origin: Origin) -> Provenance:
    return Provenance(
        origin.source, origin.author, None if origin.time_ms is None else to_iso(origin.time_ms)
    )


def excerpt(text: str, start: int = 0) -> str:
    if len(text) <= EXCERPT_CHARS:
        return text
    return (
        "..." * (start > 0)
        + text[start : start + EXCERPT_CHARS]
        + "..." * (start + EXCERPT_CHARS < len(text))
    )


def size_of(view: MemoryView) -> int:
    """About how many characters a memory adds to a reply."""
    text = excerpt(view.text) if view.kind == "note" else view.text
    return sum(map(len, (text, view.why or "", view.project or "", *view.tags, *view.entities)))


def within_budget(views: Iterable[MemoryView]) -> Iterator[MemoryView]:
    """Yield as many views as fit in one reply, and always the first."""
    room = limits.RESULT_CHARS
    for at, view in enumerate(views):
        room -= size_of(view)
        if room < 0 and at:
            return
        yield view


def kept_from_context(view: MemoryView, at_ms: int) -> str | None:
    """Why a memory is not put into agents' context, or None if it is."""
    if view.kind == "proposal":
        return "a proposal comes only as a lesson; `hivenode proposal show` has its status"
    if view.kind == "note" and not view.is_hidden and is_skill_note(NoteView.of(view).detail.name):
        return "it is part of a shared skill, which only a person installs"
    if wiki_name_of(view):
        return "it is part of a wiki, whose pages `hivenode wiki read` gives with what the hive now believes"
    if view.kind not in (*CLAIM_KINDS, "note", "handoff") and not view.is_hidden:
        return f"context leaves out every {view.kind}"
    if view.state == "held":
        return f"it is held for review: {explained(view.held or '', view.kind)}"
    if view.is_turned_down:
        return f"it was rejected: {explained(view.held or '', view.kind)}"
    if view.state == "ungrounded":
        if view.kind == "idea":
            return "an idea needs support from someone else"
        return "nobody saw it, did it or was told it; say how you know with the channel sense, act or told"
    if (state := view.state_at(at_ms)) not in LIVE_STATES:
        return f"it is {state}"
    if view.state == "contested" and view.kind in BELIEF_KINDS and view.belief.net <= 0:
        return "there is at least as much weight against it as for it"
    if decayed(view, at_ms).is_stale:
        return "it is stale; support it if it still holds"
    return None
