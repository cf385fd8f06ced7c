"""Joining memories into a group of restatements, taking one out, and reaching all of a group."""

from typing import Any

from hivenode.crdt.relations import verbs
from hivenode.crdt.relations.bodies import Relate
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.relations.corroboration import take_back
from hivenode.node.relations.links import direct_links, restatements


def state_relation(writer: GuardedWriter, new: MemoryView, old: MemoryView, relation: str) -> None:
    fields: dict[str, Any] = {**writer.common_fields, "why": None}
    writer.run(verbs.relate, Relate(memory=new.id, other=old.id, relation=relation, **fields))


def separate(writer: GuardedWriter, new: MemoryView, old: MemoryView, relation: str) -> None:
    """State a relation other than `same`, and undo any match that puts the two in one group.

    The later of the two leaves the group, since it was matched to the others and not they to it.
    """
    mates = {mate.id: mate for mate in restatements(writer.reader, old)} | {old.id: old}
    state_relation(writer, new, old, relation)
    take_back(writer, new.id, old.id)
    if new.id not in mates:
        return
    earlier, later = sorted((new, old), key=lambda view: (view.created_ms, view.id))
    for link in direct_links(writer.reader, later.id):
        is_older_mate = link.relation == "same" and link.other.created_ms <= later.created_ms
        if is_older_mate and link.other.id != earlier.id and writer.reader.is_writable(later.project):
            state_relation(writer, later, link.other, "distinct")
            take_back(writer, later.id, link.other.id)


def oldest_wording(reader: ScopedReader, view: MemoryView, *, but: MemoryView) -> MemoryView:
    """The oldest live memory of a group that has this one's kind and project."""
    alike = [
        mate
        for mate in restatements(reader, view)
        if mate.is_live and mate.id != but.id and (mate.kind, mate.project) == (view.kind, view.project)
    ]
    return min([view, *alike], key=lambda each: (each.created_ms, each.id))


def reached_with(reader: ScopedReader, view: MemoryView) -> list[MemoryView]:
    """The restatements that a correction or a retraction of a memory reaches too.

    What is wrong in one project may be right in others, so it never reaches a global memory from a project's.
    Nor does it reach what the owner has pinned.
    """
    projects = reader.project_aliases.group(view.project) if view.project else None
    return [
        mate
        for mate in restatements(reader, view)
        if mate.is_live
        and not mate.pinned
        and reader.is_writable(mate.project)
        and (projects is None or mate.project in projects)
    ]
