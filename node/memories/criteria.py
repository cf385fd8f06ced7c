"""The filters of a search: which memories it wants, and as of what time.

They are applied twice. `index_filter` narrows the candidates cheaply in the index, and `passes` makes the
final decision from each candidate's stored view.
"""

from collections.abc import Iterable
from functools import cache
from itertools import product

from hivenode.crdt.memories.bodies import CLAIM_KINDS
from hivenode.crdt.memories.confidence import decayed
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.clock import from_iso
from hivenode.node.memories.bookkeeping import is_bookkeeping
from hivenode.node.memories.questions import Question
from hivenode.node.schema.fields import STATES
from hivenode.node.schema.kinds import KIND_TAGS, shown_kind, stored_kind
from hivenode.node.schema.memories import Search
from hivenode.node.schema.tags import comparable_tags
from hivenode.node.search.documents import label_term, labels_of
from hivenode.node.search.ranking import Filter

_OUT_OF_TIME = ("expired", "upcoming")


@cache
def _shown(kind: str | None, state: str | None, with_superseded: bool = False) -> frozenset[tuple[str, str]]:
    """The (kind, state) pairs that a search lists, given the kind and state that it asks for."""
    states = (
        STATES if state == "all" else [state] if state else [*LIVE_STATES, *["superseded"] * with_superseded]
    )
    pairs = frozenset(product([stored_kind(kind)] if kind else [*CLAIM_KINDS, "note"], states))
    return pairs if kind or state else pairs - {("idea", "ungrounded")}


class SearchCriteria:
    def __init__(
        self,
        reader: ScopedReader,
        request: Search,
        now_ms: int,
        question: Question | None = None,
        more_kinds: Iterable[str] = (),
    ) -> None:
        """`more_kinds` are listed although a search leaves them out by default, as it does handoffs."""
        self._question = question if question and question.looks_back else None
        # Entries dated after this are ignored. None means that all of them count.
        self.as_of_ms = from_iso(request.as_of) if request.as_of is not None else None
        # The time to which confidence decays.
        self.at_ms = now_ms if self.as_of_ms is None else self.as_of_ms
        # The time that is compared with each memory's validity window.
        self.valid_at_ms = self.at_ms if request.valid_at is None else from_iso(request.valid_at)
        self._request = request
        # Someone who looks for every copy of a text needs a wiki's and a skill's notes too.
        self.wants_every_note = request.kind == "note" or request.state == "all"
        self._projects = reader.projects(request)
        with_superseded = request.valid_at is not None or self._question is not None
        self._shown = _shown(request.kind, request.state, with_superseded)
        for kind in () if request.kind else (*more_kinds, *(question.kinds if question else ())):
            self._shown |= _shown(kind, request.state, with_superseded)
        labels = [
            {label_term("tag", tag)} for tag in comparable_tags(filter(None, (*request.tags, request.tag)))
        ]
        labels += [{label_term("key", request.key)}] if request.key else []
        labels += [{label_term("tag", KIND_TAGS[request.kind])}] if request.kind in KIND_TAGS else []
        if request.entities:
            aliases = reader.aliases("entity")
            labels += [
                {label_term("entity", a) for a in aliases.group(casefolded(e))} for e in request.entities
            ]
        # A result needs one label from each of these sets. An entity's set has all of its aliases.
        self._labels = tuple(map(frozenset, labels))

    def index_filter(self) -> Filter:
        request = self._request
        if self.as_of_ms is not None:
            # The index knows today's states and tags, which say nothing about another day's.
            return Filter(
                projects=self._projects, shown=_shown(request.kind, "all"), created_by_ms=self.as_of_ms
            )
        is_out_of_time = request.state in _OUT_OF_TIME
        is_in_time = request.state in (None, *LIVE_STATES)
        return Filter(
            projects=self._projects,
            shown=_shown(request.kind, None) if is_out_of_time else self._shown,
            labels=self._labels,
            # Decay lowers only a positive confidence, so the base is an upper bound. The margin allows for
            # rounding.
            min_base=None if request.min_confidence is None else request.min_confidence - 1e-3,
            valid_at_ms=self.valid_at_ms if is_in_time else None,
            invalid_at_ms=self.valid_at_ms if is_out_of_time else None,
        )

    def view_of(self, reader: ScopedReader, memory: bytes) -> MemoryView | None:
        view = reader.get(memory)
        return reader.as_of(view, self.as_of_ms) if view and self.as_of_ms is not None else view

    def passes(self, reader: ScopedReader, view: MemoryView) -> bool:
        state, least = view.state_at(self.valid_at_ms), self._request.min_confidence
        if (view.kind, state) not in self._shown or not is_among(view.project, self._projects):
            return False
        if self._request.kind == "fact" and shown_kind(view) != "fact":
            return False
        if not self.wants_every_note and is_bookkeeping(view):
            return False
        if state == "superseded" and self._request.state is None and not self._was_true_then(reader, view):
            return False
        if self._labels and any(labels_of(view).isdisjoint(labels) for labels in self._labels):
            return False
        if least is None:
            return True
        # The rounded figure counts too, because a person sees 0.45 for a memory that has decayed a little
        # below it.
        confidence = decayed(view, self.at_ms).confidence
        return confidence is not None and (confidence >= least or round(confidence, 3) >= least)

    def _was_true_then(self, reader: ScopedReader, replaced: MemoryView) -> bool:
        """Whether a replaced memory was still true at `valid_at_ms`.

        It was true until its own `valid_until` or a replacement's `valid_from`, whichever is earlier. With
        neither date, it is taken never to have been true. A question about the past asks instead what was
        believed, which a memory was until it was replaced.
        """
        if self._question:
            period, replaced_ms = (
                self._question.period,
                (new.stated_ms for new in reader.each(replaced.replaced_by)),
            )
            return period is None or (
                replaced.stated_ms < period.end_ms and min(replaced_ms, default=0) >= period.start_ms
            )
        ends = [replaced.valid_until_ms, *(new.valid_from_ms for new in reader.each(replaced.replaced_by))]
        end_ms = min((end for end in ends if end is not None), default=0)
        return (replaced.valid_from_ms or 0) <= self.valid_at_ms < end_ms
