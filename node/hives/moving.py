"""Carries a project's memories, corrections, tasks and notes into the hive that it is assigned to.

An entry cannot be copied, since it is signed for one hive, and this device cannot speak for another. So each
memory is stated anew by this device's agent `move`, with its first author and its date as its origin. Its
confidence starts again. Nothing that is stated names the hive that it came from, or any device of that hive.

The assignment is saved first, and reads merge the hives, so nothing is out of sight at any point. A memory
that has arrived is skipped, so a move that a crash has cut short is finished by running it again.
"""

from collections import ChainMap, Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from hivenode.crdt.anchors.view import AnchorSet, anchor_sets
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.relations.bodies import Relate
from hivenode.crdt.relations.verbs import relate
from hivenode.crdt.relations.view import RelationView
from hivenode.crdt.tasks.bodies import Terms
from hivenode.crdt.tasks.view import TaskDetail, task_detail
from hivenode.crdt.tools.bodies import Link
from hivenode.crdt.tools.verbs import write_link
from hivenode.crdt.tools.view import LinkLookup, LinkView, link_subject
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import UNBOUNDED
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.anchors.anchoring import sign_anchors
from hivenode.node.exchange.exporting import is_exported, portable
from hivenode.node.exchange.importing import import_item
from hivenode.node.handlers import admin_handler
from hivenode.node.hive import Hive
from hivenode.node.hives.handlers import assignable, doubts_about
from hivenode.node.hives.registry import Hives
from hivenode.node.hives.summaries import readers_of, summary_of
from hivenode.node.schema.exchange import ImportMany, Portable
from hivenode.node.schema.fields import WriteFields
from hivenode.node.schema.hives import HiveMove, Moved, MoveSource

_MOVER = WriteFields(agent="move", channel="told")
_AS_AN_IMPORT = ImportMany(items=[], tag="", agent=_MOVER.agent, channel=_MOVER.channel)
_ITEMS_PER_COMMIT = 100


class _Original(NamedTuple):
    item: Portable
    anchors: AnchorSet | None
    entries: list[bytes]
    relations: list[RelationView]
    task: TaskDetail
    tool_links: list[LinkView]


@admin_handler
async def hive_move(request: HiveMove, hives: Hives) -> Moved:
    project, chosen = assignable(hives, request.project, request.hive)
    destination = hives.opened(chosen)
    destination.membership.require_ready()
    sources = hives.earlier_hives(project, chosen)
    if not request.dry_run:
        hives.assign(project, chosen)
    moved = []
    for source in sources:
        originals, left = await _gather(source, project)
        arrived = list(originals.values()) if request.dry_run else await _carry(originals, destination, left)
        if arrived or left:
            moved.append(
                MoveSource(
                    id=source.id.hex(),
                    name=hives.name_of(source.id),
                    readers=readers_of(source.authority(), source.author.key, with_revoked=True),
                    carried=Counter(each.item.kind for each in arrived),
                    left=left,
                    originals=[]
                    if request.dry_run
                    else [entry for each in arrived for entry in each.entries],
                )
            )
    await destination.search.index.caught_up()
    return Moved(hive=summary_of(hives, chosen), sources=moved, remarks=await doubts_about(hives, project))


async def _gather(source: Hive, project: str) -> tuple[dict[str, _Original], Counter[str]]:
    """What can be carried, by its id in the source, and how much cannot for each reason."""
    scoped, memories = source.scoped(UNBOUNDED), list[bytes]()
    with scoped.reading() as reader:
        names = reader.project_aliases.group(project)
    await scoped.visit_views(lambda view: memories.append(view.id) if view.project in names else None)
    originals: dict[str, _Original] = {}
    left: Counter[str] = Counter()

    def read(some: list[bytes], reader: ScopedReader) -> None:
        for view in reader.each(some):
            if reason := _why_it_stays(reader, view, source.author.key):
                left[reason] += 1
                continue
            item = portable(reader, view)
            item = replace(item, project=project, source=item.source or "moved")
            entries = [
                each.id for each in reader.entries_of(view.id).counted() if each.body and not each.is_act
            ]
            relations = [each for each in reader.relations_of(view.id) if each.memory == view.id]
            links = [link for link, *_ in reader.tool_links(LinkLookup.FROM, view.id.hex())]
            originals[view.id.hex()] = _Original(
                item, next(iter(anchor_sets(view)), None), entries, relations, task_detail(view), links
            )

    for start in range(0, len(memories), _ITEMS_PER_COMMIT):
        await scoped.read_in_thread(partial(read, memories[start : start + _ITEMS_PER_COMMIT]))
    return originals, left


def _why_it_stays(reader: ScopedReader, view: MemoryView, this_device: bytes) -> str | None:
    if not is_exported(view):
        return f"{view.kind}s" if view.is_live else view.state
    # This device cannot sign another's objection, and a copy without it would look undisputed.
    if view.state == "contested":
        return view.state
    # A preference belongs to whoever states it, so this device cannot state another person's.
    if view.kind == "preference" and not any(
        reader.authority.share_a_principal(each.device, this_device) for each in view.belief.voices
    ):
        return "other people's preferences"
    return None


def _in_order(originals: dict[str, _Original]) -> Iterator[list[str]]:
    """Each memory that stands, after what it links to. A replaced memory comes only with its correction.

    Each list is committed whole, so that a crash never leaves an old value without the new.
    """
    seen: set[str] = set()
    standing = (name for name, each in originals.items() if each.item.state != "superseded")
    replacer = {old: name for name, each in originals.items() for old in each.item.replaces}
    for head in sorted(standing, key=lambda name: originals[name].item.created or ""):
        group, pending = [], [(head, False)]
        while pending:
            name, is_ready = pending.pop()
            if is_ready:
                group.append(name)
            elif name in originals and name not in seen:
                item = originals[name].item
                # A decision may have drawn on a memory whose correction does not go across.
                if item.state != "superseded" or name in replacer:
                    seen.add(name)
                    pending += [(name, True), *((link, False) for link in item.links())]
        yield group


async def _carry(originals: dict[str, _Original], destination: Hive, left: Counter[str]) -> list[_Original]:
    """State the memories in the destination, and return those that are now there."""
    new_ids: dict[str, str] = {}

    def write(names: list[str], writer: GuardedWriter) -> dict[str, str]:
        known = ChainMap({}, new_ids)
        for name in names:
            item, anchors, *_ = originals[name]
            linked = replace(
                item,
                replaces=[known[each] for each in item.replaces if each in known],
                informed=[known[each] for each in item.informed if each in known],
                instead=known.get(item.instead or ""),
            )
            with suppress(HivenodeError):
                outcome = import_item(_AS_AN_IMPORT, linked, writer)
                if outcome.id and outcome.result != "refused":
                    known[name] = outcome.id
                    if outcome.result == "imported":
                        sign_anchors(writer, writer.reader.require(bytes.fromhex(outcome.id)), anchors)
        return dict(known.maps[0])

    batch: list[str] = []
    for group in (*_in_order(originals), None):
        batch += group or []
        if batch and (group is None or len(batch) >= _ITEMS_PER_COMMIT):
            new_ids |= await destination.scoped(UNBOUNDED).write(_MOVER, partial(write, batch))
            batch = []
    relations = [
        each for name in new_ids for each in originals[name].relations if each.other.hex() in new_ids
    ]
    for start in range(0, len(relations), _ITEMS_PER_COMMIT):
        some = relations[start : start + _ITEMS_PER_COMMIT]
        await destination.scoped(UNBOUNDED).write(_MOVER, partial(_relate, some, new_ids))
    tasks = [name for name in new_ids if originals[name].task.parent or originals[name].task.person]
    for start in range(0, len(tasks), _ITEMS_PER_COMMIT):
        details = {name: originals[name].task for name in tasks[start : start + _ITEMS_PER_COMMIT]}
        await destination.scoped(UNBOUNDED).write(_MOVER, partial(_restate_terms, details, new_ids))
    links = [each for name in new_ids for each in originals[name].tool_links if each.other.hex() in new_ids]
    for start in range(0, len(links), _ITEMS_PER_COMMIT):
        job = partial(_link, links[start : start + _ITEMS_PER_COMMIT], new_ids)
        await destination.scoped(UNBOUNDED).write(_MOVER, job)
    if missing := len(originals) - len(new_ids):
        left["refused there, or replaced by something that stays"] += missing
    return [originals[name] for name in new_ids]


def _relate(relations: list[RelationView], new_ids: dict[str, str], writer: GuardedWriter) -> None:
    """Link the copies as their originals were linked, unless someone has already said how they relate."""
    for each in relations:
        memory, other = (bytes.fromhex(new_ids[end.hex()]) for end in (each.memory, each.other))
        if memory != other and not writer.reader.relation_between(memory, other):
            link = Relate(
                memory=memory,
                other=other,
                relation=each.relation,
                matched=not each.is_confirmed,
                **writer.common_fields,
            )
            writer.run(relate, link)


def _restate_terms(details: dict[str, TaskDetail], new_ids: dict[str, str], writer: GuardedWriter) -> None:
    """Give each task's copy its parent and its person.

    A dispatch was for the other hive's agents, and stays.
    """
    for name, detail in details.items():
        copy = writer.reader.require(bytes.fromhex(new_ids[name]))
        parent = new_ids.get(detail.parent.hex()) if detail.parent else None
        if task_detail(copy) == TaskDetail() and (parent or detail.person):
            parent_id = bytes.fromhex(parent) if parent else None
            terms = Terms(memory=copy.id, parent=parent_id, person=detail.person, **writer.common_fields)
            writer.append(copy.subject, terms)


def _link(links: list[LinkView], new_ids: dict[str, str], writer: GuardedWriter) -> None:
    """Give the copies their originals' links, each under its tool's name, since that is its namespace.

    A link that the destination has ever had is left alone, so that moving again does not undo a withdrawal.
    """
    for each in links:
        memory, other = (bytes.fromhex(new_ids[end.hex()]) for end in (each.memory, each.other))
        subject = link_subject(writer.reader.hive_id, memory, other, each.tool, each.name)
        if not writer.reader.was_ever_written(subject):
            with suppress(HivenodeError):
                writer.run(write_link, Link(agent=each.tool, memory=memory, other=other, name=each.name))
