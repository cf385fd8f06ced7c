"""Which of a note's edits apply, and in what order.

Each edit names as its parents the latest edits that its writer held. It waits until those are held, so a
version always stands for the same text. An edit's *depth* is one more than its deepest parent's, and edits
apply in order of depth and then id.

An edit from a revoked device still applies if a counted edit descends from it, because the later edit may
build on its text.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.governance.bodies import Forget
from hivenode.crdt.log.body import decode_with
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.entryset import EntrySet
from hivenode.crdt.log.keys import digest
from hivenode.crdt.notes.bodies import Edit
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.view_entries import ViewEntries

# msgspec insists on the `kind` field only in a union, so the union has a second body, which is then ignored.
_decoder = msgspec.msgpack.Decoder[Edit | Forget](Edit | Forget)


class OrderedEdit(NamedTuple):
    depth: int
    id: bytes
    entry: Entry
    edit: Edit


def note_subject(hive: bytes, name: str, project: str | None, generation: int = 0) -> bytes:
    fields = [casefolded(name).encode(), (project or "").encode(), generation.to_bytes(4)]
    return digest("note subject", hive + b"".join(len(field).to_bytes(2) + field for field in fields))[:16]


def read_edit(hive: bytes, entry: Entry) -> Edit | None:
    """The entry's body, if it is an edit under the subject of the note that it names, and otherwise None."""
    edit = None if entry.is_act else decode_with(_decoder, entry.body)
    if not isinstance(edit, Edit):
        return None
    return edit if note_subject(hive, edit.name, edit.project, edit.generation) == entry.subject else None


def ready_edits(
    entries: EntrySet | ViewEntries, authority: Authority, counted: Iterable[tuple[Entry, Edit]]
) -> tuple[list[OrderedEdit], set[bytes]]:
    """The edits that are ready to apply, in order, and the ids of the parents that the others wait for.

    Ancestors of the counted edits are included even if they do not count. Nothing waits for an erased one.
    """
    edits = {entry.id: (entry, edit) for entry, edit in counted}
    depths: dict[bytes, int] = {}
    lacking: set[bytes] = set()
    unread = list(edits.values())
    while unread:
        child, edit = unread.pop()
        for parent_id in edit.parents:
            if parent_id in edits:
                continue
            parent = entries.get(parent_id)
            if parent is None or parent.subject != child.subject:
                lacking.add(parent_id)
            elif authority.erases(parent):
                depths[parent_id] = 0
            elif parent_edit := read_edit(entries.hive, parent):
                edits[parent_id] = parent, parent_edit
                unread.append(edits[parent_id])
            else:
                lacking.add(parent_id)
    return in_order(edits.values(), depths), lacking


def in_order(edits: Iterable[tuple[Entry, Edit]], earlier: Mapping[bytes, int]) -> list[OrderedEdit]:
    """Sort edits by depth and id, leaving out any with a missing ancestor.

    `earlier` has the depths of the edits that need not be waited for, such as those already applied.
    """
    depths: dict[bytes, int] = {}
    children = defaultdict(list)
    ready, parents_to_come, steps = [], {}, []
    for entry, edit in edits:
        parents = {parent for parent in edit.parents if parent not in earlier}
        parents_to_come[entry.id] = len(parents)
        for parent in parents:
            children[parent].append((entry, edit))
        if not parents:
            ready.append((entry, edit))
    while ready:
        entry, edit = ready.pop()
        depth = 1 + max((depths.get(parent) or earlier[parent] for parent in edit.parents), default=0)
        depths[entry.id] = depth
        steps.append(OrderedEdit(depth, entry.id, entry, edit))
        for child in children[entry.id]:
            parents_to_come[child[0].id] -= 1
            if not parents_to_come[child[0].id]:
                ready.append(child)
    return sorted(steps, key=lambda step: step[:2])


def ancestry(steps: list[OrderedEdit], tips: Iterable[bytes]) -> set[bytes]:
    """The ids in `tips`, and those of all their ancestors."""
    found = set(tips)
    for step in reversed(steps):
        if step.id in found:
            found.update(step.edit.parents)
    return found
