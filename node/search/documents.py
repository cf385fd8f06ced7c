"""A memory as the index holds it: a row for filters and ranking, and its terms.

A document is one version of one memory, named by the number of the change that made it. A later change
marks it dead and adds another, so nothing is updated in place.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hivenode.crdt.anchors.view import anchor_sets
from hivenode.crdt.handoffs.view import HandoffView
from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.memories.bodies import BELIEF_KINDS
from hivenode.crdt.memories.confidence import base_score, half_life_days, support_times
from hivenode.crdt.memories.worth import importance
from hivenode.crdt.notes.view import NoteView
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.stored import project_code
from hivenode.crdt.views.view import MemoryView
from hivenode.crdt.wiki.pages import page_tags
from hivenode.node.schema.fields import STATES
from hivenode.node.schema.tags import comparable_tags
from hivenode.node.search.passages import note_terms
from hivenode.node.search.text_terms import words_and_extras
from hivenode.node.text.analyser import terms
from hivenode.node.text.entities import leading_names

# Kinds that have no confidence, such as decisions, rank as one observation does.
BASE_WITHOUT_CONFIDENCE = 0.45
FOR_EVER = int(np.iinfo(np.int64).max)
# The label of a memory that was not valid for some period between its first and last valid times.
HAS_GAPS = " gaps"

# Only this much of a note counts towards its length, and each later word counts once. Otherwise BM25 would
# rank a long note below every one-line memory.
_NOTE_OPENING_CHARS = 250
_KIND_NUMBERS = {kind: number for number, kind in enumerate(BODY_KINDS.view_kinds)}
_STATE_NUMBERS = {state: number for number, state in enumerate(STATES)}


class IndexedDocument(NamedTuple):
    change: int
    group: tuple[int, int, int]
    has_window: bool
    row: tuple[object, ...]
    words: list[str]
    # Labels, flags, spellings and other languages' stems, which do not add to its length.
    extras: list[str]


def label_term(family: str, name: str) -> str:
    """The term for a tag, an entity or the like. It begins with a space, so no query's word matches it."""
    return f" {family} {casefolded(name)}"


def labels_of(view: MemoryView) -> set[str]:
    named = (
        ("tag", comparable_tags(page_tags(view) if view.kind == "note" else view.tags)),
        ("entity", view.entities),
        ("key", [view.key] if view.key else []),
    )
    return {label_term(family, name) for family, names in named for name in names}


def _where_labels(view: MemoryView) -> set[str]:
    """The labels that only `where` looks for: who has said it, and its files by path and by name."""
    agents = [voice.agent for voice in view.belief.voices if voice.is_backer or voice.stance == "for"]
    agents += [NoteView.of(view).detail.last.agent] if view.kind == "note" else []
    agents += [HandoffView.of(view).detail.by.agent] if view.kind == "handoff" else []
    paths = [anchor.path for anchor_set in anchor_sets(view) for anchor in anchor_set.anchors]
    names = [*paths, *(path.rpartition("/")[2] for path in paths)]
    return {label_term("agent", agent) for agent in agents} | {label_term("path", name) for name in names}


def searchable_text(view: MemoryView) -> str:
    if view.kind == "note":
        return f"{NoteView.of(view).detail.name}\n{view.text}"
    return "\n".join([view.text, view.why or "", view.key or "", *view.tags, *view.entities])


def document(change: int, view: MemoryView) -> IndexedDocument:
    text = searchable_text(view)
    if view.kind == "note":
        words = terms(text[:_NOTE_OPENING_CHARS].rsplit(" ", len(text) > _NOTE_OPENING_CHARS)[0])
        extras = list(note_terms(text).difference(words))
    else:
        words, extras = words_and_extras(text)
    group = project, kind, state = (
        project_code(view.project),
        _KIND_NUMBERS[view.kind],
        _STATE_NUMBERS[view.state],
    )
    row = (
        view.id,
        change,
        project,
        view.created_ms,
        view.stated_ms,
        max(support_times(view.belief), default=0),
        view.valid_from_ms or 0,
        FOR_EVER if view.valid_until_ms is None else view.valid_until_ms,
        BASE_WITHOUT_CONFIDENCE if view.kind not in BELIEF_KINDS else base_score(view.belief),
        importance(view),
        len(words),
        0 if view.kind not in BELIEF_KINDS else half_life_days(view),
        kind,
        state,
    )
    if view.tags or view.entities or view.key or view.kind == "note":
        extras += labels_of(view)
    extras += _where_labels(view)
    # A name's words do not single it out: "ValueErrors" has those of every "ValueError".
    extras += [label_term("name", name) for name in leading_names(view.text)]
    if view.gaps:
        extras.append(HAS_GAPS)
    return IndexedDocument(
        change, group, (view.valid_from_ms, view.valid_until_ms) != (None, None), row, words, extras
    )


def fresh_until_ms(rows: NDArray[Any]) -> NDArray[np.int64]:
    """When each row goes stale. A contested one never does, since it may lead to a fresh correction."""
    lifetime_ms = rows["half_life_days"].astype(np.int64) * (2 * DAY_MS)
    can_go_stale = (lifetime_ms > 0) & (rows["state"] != _STATE_NUMBERS["contested"])
    return np.where(can_go_stale, rows["supported_ms"] + lifetime_ms, FOR_EVER)
