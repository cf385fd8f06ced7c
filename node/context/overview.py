"""The lines of a briefing that are about the project as a whole: a snapshot of it, and what waits.

They are made as a session starts, so each count reads a bounded part of the store, and says "over" if it
reaches the bound.
"""

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from itertools import chain, islice

import numpy as np

from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.memories.lookups import MemoryLookup
from hivenode.crdt.notes.view import NoteView
from hivenode.crdt.tasks.view import TaskLookup
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.view import MemoryView
from hivenode.crdt.wiki.names import wiki_name_of
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.context.block import age
from hivenode.node.context.composer import Composer
from hivenode.node.context.selection import Eligibility
from hivenode.node.handoffs.finding import on_other_branches
from hivenode.node.relations.corrections import rivals
from hivenode.node.relations.links import opponents, restatements
from hivenode.node.schema.exchange import BATCH_PREFIX
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.kinds import without_kind_tags
from hivenode.node.search.ranking import everything
from hivenode.node.text.quoting import quoted

_MOST_COUNTED = 99
# How many records are looked at for one count, and how many of the latest changes for topics and rivals.
_MOST_READ, _LATEST_CHANGES = 2_000, 300
_NAMES, _NAME_CHARS = 4, 40


def overview_lines(composer: Composer, reader: ScopedReader) -> list[str | None]:
    eligibility = composer.eligibility
    latest = [view for _, view in reader.lately_changed(_LATEST_CHANGES) if eligibility.admits(view)]
    return [
        _other_handoffs(composer, reader),
        _snapshot(composer, reader, latest),
        _waiting(composer, reader, latest),
    ]


def _counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _names(names: Iterable[str]) -> str:
    return ", ".join(quoted(name[:_NAME_CHARS]) for name in islice(names, _NAMES))


def _other_handoffs(composer: Composer, reader: ScopedReader) -> str | None:
    projects, _, at_ms = composer.eligibility
    named = [
        f"{view.id.hex()[:SHORT_ID]} on {_names([view.branch or ''])} ({age(at_ms - view.created_ms)})"
        for view in on_other_branches(reader, at_ms, projects, composer.request.branch)[:_NAMES]
    ]
    return f"Handoffs on other branches: {', '.join(named)}." if named else None


def _snapshot(composer: Composer, reader: ScopedReader, latest: list[MemoryView]) -> str | None:
    catalog, only = composer.engine.index.catalog, composer.eligibility.index_filter()
    numbers = only.narrow(catalog, everything(catalog, only.population(catalog))).numbers
    if not len(numbers):
        return None
    kinds, created_ms = catalog.rows["kind"][numbers], catalog.rows["created_ms"][numbers]
    counts = ", ".join(
        _counted(count, BODY_KINDS.view_kinds[kind].replace("_", " "))
        for kind, count in enumerate(np.bincount(kinds).tolist())
        if count
    )
    recent = np.count_nonzero(created_ms > composer.eligibility.at_ms - 7 * DAY_MS)
    labels = Counter(label for view in latest for label in (*without_kind_tags(view.tags), *view.entities))
    topics = _names(
        name for name, count in labels.most_common() if count > 1 and not name.startswith(BATCH_PREFIX)
    )
    notes = catalog.rows["memory"][numbers[kinds == BODY_KINDS.view_kinds.index("note")][::-1][:_MOST_READ]]
    views = filter(None, map(reader.get, notes.tolist()))
    admitted = (view for view in views if wiki_name_of(view) or composer.eligibility.admits(view))
    note_names = _names(dict.fromkeys(map(_note_or_domain, admitted)))
    return (
        f"Snapshot: {counts}; {recent:,} from the last week."
        + f" Recent topics: {topics}." * bool(topics)
        + f" Notes: {note_names}." * bool(note_names)
    )


def _note_or_domain(view: MemoryView) -> str:
    name = wiki_name_of(view)
    return f"the wiki {name.domain}" if name else NoteView.of(view).detail.name


def _waiting(composer: Composer, reader: ScopedReader, latest: list[MemoryView]) -> str | None:
    projects, hive = composer.eligibility.projects, composer.hive

    def here(lookup: IntEnum, name: str = "") -> list[MemoryView]:
        views = islice(reader.look_up(lookup, name), _MOST_READ)
        return [view for view in views if is_among(view.project, projects)]

    held = here(MemoryLookup.AWAITS_REVIEW)
    for_review = {new for view in held for new in (*view.disputed_by, *[view.id] * (view.state == "held"))}
    counts = (
        (len(for_review), "for review", "for review"),
        (_count_conflicts(reader, composer.eligibility, latest), "conflict", ""),
        (sum(view.state == "ungrounded" for view in here(MemoryLookup.IDEA)), "open idea", ""),
        (len(here(TaskLookup.STATUS, "person")), "task for a person", "tasks for a person"),
        (0 if hive.scope.id else hive.status.count_requests_to_join(), "request to join", "requests to join"),
    )
    listed = [
        "over " * (count > _MOST_COUNTED) + _counted(min(count, _MOST_COUNTED), *nouns)
        for count, *nouns in counts
        if count
    ]
    return f"Waiting: {', '.join(listed)}." if listed else None


def _count_conflicts(reader: ScopedReader, eligibility: Eligibility, latest: list[MemoryView]) -> int:
    """Count the open conflicts, with all the wordings of one side as one."""
    keyed = (view for view in latest if view.key or view.replaces)
    linked = (reader.get(memory) for memory in reader.memories_in_conflict(_MOST_READ))
    conflicts: set[frozenset[bytes]] = set()
    for view in islice(filter(eligibility.admits, filter(None, chain(keyed, linked))), _LATEST_CHANGES):
        others = rivals(reader, view, eligibility.at_ms)
        for other in others + opponents(reader, view, eligibility.at_ms, eligibility.admits):
            sides = ((end, *restatements(reader, end)) for end in (view, other))
            conflicts.add(frozenset(min(each.id for each in side) for side in sides))
        if len(conflicts) > _MOST_COUNTED:
            break
    return len(conflicts)
