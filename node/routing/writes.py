"""Routes writes. Each goes to exactly one hive, and no signed link leaves that hive."""

import shlex
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.hives.placements import UNDECIDED
from hivenode.crdt.memories.text import normalise
from hivenode.crdt.views.view import MemoryView
from hivenode.crdt.wiki.names import slug_of
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import UNBOUNDED
from hivenode.node.hive import Hive
from hivenode.node.hives.reach import Target
from hivenode.node.memories.inheritance import with_attributes_of
from hivenode.node.notes.replies import note_in
from hivenode.node.relations.corrections import in_slot
from hivenode.node.routing.call import Call
from hivenode.node.schema.activity import Used, UsedMemories
from hivenode.node.schema.exchange import ImportMany, ImportOutcome, ImportOutcomes
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.kinds import shown_kind
from hivenode.node.schema.memories import (
    Decide,
    Idea,
    Relate,
    Remember,
    Remembered,
    RememberedMany,
    RememberMany,
    Retract,
    Written,
)
from hivenode.node.schema.names import Aliased, ProjectAlias
from hivenode.node.schema.notes import NoteAppend, NoteWrite
from hivenode.node.schema.tools import AddLink, LinkChange, WithdrawLink
from hivenode.node.wiki.domains import Domain, Wiki

_NewMemory = Remember | Decide | Idea


class _Placed(NamedTuple):
    """A new memory's hive, and its request without the links that would cross into another."""

    target: Target
    request: _NewMemory
    # The memory that it corrects and its hive, if that is another.
    corrects: tuple[str, Target] | None
    remarks: list[str]


def _project_of(call: Call, request: Any) -> str | None:
    """The project that a write names. A token with one project need not name it."""
    return None if getattr(request, "is_global", False) else request.project or call.scope.only_project


async def _local(call: Call) -> Target:
    if call.scope.is_remote:
        raise HivenodeError("invalid", "`local` needs a node on your own machine; leave it out")
    call.scope.require_writing()
    return call.reach.target(await call.hives.local_hive())


def with_current_ids(call: Call, request: Any) -> Any:
    """The request with the id of each memory that has moved changed to that of its copy."""
    changed: dict[str, Any] = {}
    for field in ("id", "ids", "replaces", "instead", "informed", "new", "old", "parent"):
        # A hook's `replaces` is a flag, and not an id.
        if (given := getattr(request, field, None)) and not isinstance(given, bool):
            current = call.reach.current_id
            changed[field] = current(given) if isinstance(given, str) else list(map(current, given))
    if isinstance(request, RememberMany):
        changed["items"] = [with_current_ids(call, item) for item in request.items]
    return replace(request, **changed)


async def note(call: Call, request: NoteWrite | NoteAppend) -> Any:
    def has_note(reader: ScopedReader, project: str) -> bool:
        _, stored = note_in(reader, " ".join(request.name.split()), project)
        return bool(stored and not stored.is_hidden)

    return await _unless_left_behind(call, request, "note", has_note)


async def wiki(call: Call, request: Any) -> Any:
    def has_domain(reader: ScopedReader, project: str) -> bool:
        return bool(Domain(Wiki(reader), slug_of(request.domain), project).own)

    return await _unless_left_behind(call, request, "domain", has_domain)


async def _unless_left_behind(
    call: Call, request: Any, what: str, has_it: Callable[[ScopedReader, str], bool]
) -> Any:
    """A note or a domain that was left in the first hive is not begun afresh, which would hide its text."""

    def is_in(target: Target, project: str) -> bool:
        with target.hive.scoped(UNBOUNDED).reading() as reader:
            return has_it(reader, project)

    project = _project_of(call, request)
    target, first = call.reach.for_writing(project), call.reach.target(call.hives.first)
    if project and target.hive is not first.hive and is_in(first, project) and not is_in(target, project):
        command = shlex.join(["hivenode", "hive", "assign", project, target.scope.hive, "--move"])
        raise HivenodeError(
            "conflict",
            f"that {what} is in the first hive, and its project now writes to {target.scope.hive}; "
            f"choose another name, or carry the project across with `{command}`",
        )
    return await call.write_to(target, request)


async def into_project(call: Call, request: Any) -> Any:
    return await call.write_to(call.reach.for_writing(_project_of(call, request)), request)


async def new_task(call: Call, request: Any) -> Any:
    """A subtask that names no project is in its parent's, and no link crosses hives."""
    if request.parent and not (request.project or request.is_global):
        request = replace(request, project=_view(call.reach.holding(request.parent), request.parent).project)
    target = call.reach.for_writing(_project_of(call, request))
    if request.parent and _is_in_another(call, request.parent, target):
        raise HivenodeError("invalid", "its parent is in another hive; add it to the parent's project")
    return await call.write_to(target, request)


async def about_memory(call: Call, request: Any) -> Any:
    """A stance on a memory, or a step in a task or a proposal, goes where that is."""
    target = call.reach.holding(request.id)
    project = _view(target, request.id).project
    # A session that works on a project of another hive must not show as present in this one.
    if call.reach.hive_of(project) != target.hive.id:
        target = target._replace(presence=call.hives.unshared_presence)
    return await call.write_to(target, request)


def _view(target: Target, prefix: str) -> MemoryView:
    with target.hive.scoped(target.scope).reading() as reader:
        return reader.find(prefix)


async def _place(call: Call, request: _NewMemory) -> _Placed:
    reach, corrects = call.reach, None
    holder = None if request.replaces is None else reach.holding(request.replaces)
    old = _view(holder, request.replaces or "") if holder else None
    project = (
        old.project if old and not (request.project or request.is_global) else _project_of(call, request)
    )
    is_local = request.local or (holder is not None and holder.hive is call.hives.local)
    target = await _local(call) if is_local else reach.for_writing(project)
    if holder and old and holder.hive is not target.hive:
        if is_local:
            raise HivenodeError(
                "invalid",
                "a local memory cannot replace one that other devices have; leave out `replaces`, and "
                "retract that one if it is wrong everywhere",
            )
        # The old tags and entities are not inherited, since they were written for another hive's readers.
        request = replace(
            with_attributes_of(old, request),
            replaces=None,
            project=project and reach.assigned_name(project),
            is_global=project is None,
            key=request.key or old.key,
        )
        if isinstance(request, Remember) and request.kind is None and old.kind in ("fact", "preference"):
            request = replace(request, kind=shown_kind(old))
        corrects = old.id.hex(), holder
    elif request.key and project and target.hive.id in call.hives.further:
        corrects = _left_in_slot(call, request, project)
    linked = [*request.informed, *filter(None, [request.instead])]
    crossing = [each for each in linked if _is_in_another(call, each, target)]
    request = replace(
        request,
        informed=[each for each in request.informed if each not in crossing],
        instead=None if request.instead in crossing else request.instead,
    )
    remarks = [f"It is not linked to {each[:SHORT_ID]}, which is in another hive." for each in crossing]
    return _Placed(target, request, corrects, remarks)


def _left_in_slot(call: Call, request: _NewMemory, project: str) -> tuple[str, Target] | None:
    """Another value that the first hive has for the key, from before the project was assigned."""
    first = call.reach.target(call.hives.first)
    with first.hive.scoped(first.scope).reading() as reader:
        held = in_slot(reader, request.key or "", project)
    others = (view.id.hex() for view in held if normalise(view.text) != normalise(request.text))
    return next(((each, first) for each in others if not call.reach.has_moved(first, each)), None)


def _is_in_another(call: Call, prefix: str, target: Target) -> bool:
    holder = call.reach.holding(prefix)
    return holder.hive is not target.hive and bool(_view(holder, prefix))


async def _finish(call: Call, asked: _NewMemory, placed: _Placed, reply: Written) -> None:
    """Withdraw what a correction could not replace. The retraction carries no text across."""
    reply.remarks += placed.remarks
    if placed.corrects and reply.held:
        # A held write replaces nothing, and its release cannot reach into another hive.
        reply.remarks.append(
            f"What it corrects is in another hive, and stands; once this is released, retract "
            f"{placed.corrects[0][:SHORT_ID]}."
        )
    elif placed.corrects:
        old, holder = placed.corrects
        retraction = Retract(id=old, agent=asked.agent, role=asked.role, channel=asked.channel)
        try:
            await call.to(holder, retraction)
            fate = "so it has been retracted there instead"
        except HivenodeError as error:
            fate = f"and could not be retracted there: {error.message}"
        reply.remarks.append(f"What it corrects is in another hive, {fate}.")


async def new_memory(call: Call, request: _NewMemory) -> Remembered:
    placed = await _place(call, request)
    reply: Remembered = await call.write_to(placed.target, placed.request)
    await _finish(call, request, placed, reply)
    return reply


async def new_memories(call: Call, request: RememberMany) -> RememberedMany:
    placed = [await _place(call, item) for item in request.items]
    if len({each.target.hive.id for each in placed}) > 1:
        raise HivenodeError(
            "invalid",
            "nothing was stored, because one commit cannot span hives; send each hive's items by themselves",
        )
    target = placed[0].target if placed else call.reach.for_writing(None)
    reply = await call.write_to(target, RememberMany([each.request for each in placed]))  # type: ignore[misc]
    for item, own, result in zip(request.items, placed, reply.results, strict=True):
        await _finish(call, item, own, result)
    return reply


async def imports(call: Call, request: ImportMany) -> ImportOutcomes:
    outcomes: dict[int, ImportOutcome] = {}
    targets, places = dict[bytes, Target](), defaultdict[bytes, list[int]](list)
    for at, item in enumerate(request.items):
        try:
            target = await _local(call) if item.local else call.reach.for_writing(_project_of(call, item))
        except HivenodeError as error:
            outcomes[at] = ImportOutcome("refused", reason=error.message)
        else:
            targets[target.hive.id] = target
            places[target.hive.id].append(at)
    remarks = []
    for hive, own in places.items():
        items = [
            replace(item, project=item.project and call.reach.assigned_name(item.project))
            for item in map(request.items.__getitem__, own)
        ]
        reply = await call.write_to(targets[hive], replace(request, items=items))
        outcomes.update(zip(own, reply.outcomes, strict=True))
        remarks += reply.remarks
    return ImportOutcomes([outcome for _, outcome in sorted(outcomes.items())], remarks)


async def relation(call: Call, request: Relate) -> Written:
    if _is_in_another(call, request.old, target := call.reach.holding(request.new)) and _view(
        target, request.new
    ):
        raise HivenodeError(
            "invalid",
            "those memories are in different hives, and no link crosses hives; retract one if it is wrong",
        )
    return await call.write_to(target._replace(presence=call.hives.unshared_presence), request)


async def tool_link(call: Call, request: AddLink | WithdrawLink) -> LinkChange:
    current = call.reach.current_id
    request = replace(request, source=current(request.source), target=current(request.target))
    target = call.reach.holding(request.source)
    if _is_in_another(call, request.target, target) and _view(target, request.source):
        raise HivenodeError(
            "invalid",
            "those memories are in different hives, and no link crosses hives; link two of one hive",
        )
    return await call.write_to(target._replace(presence=call.hives.unshared_presence), request)


async def project_alias(call: Call, request: ProjectAlias) -> Aliased:
    """An alias of an assigned project is made in its hive, to which both names are then assigned.

    Once the alias is removed, nothing says which hive its name belongs in, so the person has to.
    """
    names = [name.strip() for name in (request.alias, request.name) if name]
    hives = {call.reach.hive_of(name) for name in names} - {call.hives.first.id, UNDECIDED}
    if len(hives) > 1:
        raise HivenodeError("conflict", "those projects are in different hives; assign both to one first")
    hive = call.hives.opened(hives.pop()) if hives else call.reach.for_writing(names[0]).hive
    joining = [name for name in names if call.reach.hive_of(name) != hive.id]
    for name in joining:
        call.hives.assign(name, hive.id)
    if call.hives.local:
        await call.to(Target.of(call.hives.local, call.scope), request)
    before = _names_of(hive, names[0])
    reply = await call.write_to(Target.of(hive, call.scope), request)
    where = call.hives.name_of(hive.id)
    reply.remarks += [f"{name} is now assigned to the hive {where} too." for name in joining]
    if hive is not call.hives.first and not request.name and _names_of(hive, names[0]) != before:
        call.hives.await_choice(names[0], unless_assigned=False)
        command = f"hivenode hive assign {shlex.quote(names[0])} NAME"
        reply.remarks.append(f"{names[0]} takes no writes until you choose its hive: `{command}`")
    return reply


def _names_of(hive: Hive, project: str) -> set[str]:
    with hive.scoped(UNBOUNDED).reading() as reader:
        return set(reader.project_aliases.group(project))


async def uses(call: Call, request: Used) -> UsedMemories:
    call.keep_present(request)
    replies = [await call.to(call.reach.holding(each), replace(request, ids=[each])) for each in request.ids]
    return UsedMemories(list(dict.fromkeys(memory for reply in replies for memory in reply.ids)))
