"""Importing and exporting. Imported text is one voice of this device, and adds nothing to what is here."""

import asyncio
from collections.abc import Iterable
from functools import partial

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.bodies import Close, Origin, Reject, decode_act
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.confidence import GROUNDED_CHANNELS
from hivenode.crdt.memory.details import NoteDetail
from hivenode.crdt.memory.text import memory_id
from hivenode.crdt.memory.verbs import require_visible, writable_subject
from hivenode.crdt.memory.view import KINDS, MemoryView
from hivenode.node.access.lens import Lens, is_among
from hivenode.node.access.tokens import Scope
from hivenode.node.api.decoding import decode_request
from hivenode.node.api.handlers import handler, reader
from hivenode.node.clock import from_iso, to_iso
from hivenode.node.guard.pen import Pen
from hivenode.node.node import Node
from hivenode.node.presenting.links import in_slot
from hivenode.node.presenting.memories import size_of
from hivenode.node.presenting.notes import note_in
from hivenode.node.schema.exchange import (
    BATCH_PREFIX,
    Export,
    ExportPage,
    ImportMany,
    ImportOutcome,
    ImportOutcomes,
    Portable,
)
from hivenode.node.schema.fields import SHORT_ID, Placed, Speech
from hivenode.node.schema.memories import Remember
from hivenode.node.schema.tags import split_tags
from hivenode.node.search.index import BULK_INDEX_SECONDS

_PAGE = 1_000
_ITEM_BYTES = 2 << 20


class _Rehearsed(Exception):
    """Undoes a dry run's transaction."""

    def __init__(self, outcome: ImportOutcome) -> None:
        self.outcome = outcome


@handler
async def import_many(node: Node, request: ImportMany, scope: Scope) -> ImportOutcomes:
    with node.store.read() as replica:
        node.require_membership(replica)
    if scope.projects:
        await node.store.read_in_thread(
            lambda replica: _require_in_scope(node, Lens(replica, scope), request)
        )

    async def one(item: Portable) -> ImportOutcome:
        try:
            return await node.write(scope, partial(_import, node, request, item))
        except _Rehearsed as rehearsal:
            return rehearsal.outcome
        except HivenodeError as error:
            if error.code in ("unavailable", "internal"):
                raise
            return ImportOutcome("refused", reason=error.message)

    outcomes = await asyncio.gather(*map(one, request.items))
    await node.index.catch_up_within(BULK_INDEX_SECONDS)
    return ImportOutcomes(outcomes)


def _require_in_scope(node: Node, lens: Lens, request: ImportMany) -> None:
    """Refuse the whole batch if any item would replace a memory that its token may only read."""
    voice = node.author.key, lens.scope.agent
    for item in request.items:
        for old in _linked(lens, item.replaces):
            if _is_replaceable(old, voice) and not lens.is_writable(old.project):
                raise HivenodeError(
                    "unauthorized",
                    f"nothing was stored, because this token cannot replace {old.id.hex()[:SHORT_ID]}, which "
                    "is global; leave it out of `replaces`",
                )


def _linked(lens: Lens, ids: list[str]) -> list[MemoryView]:
    return lens.each(bytes.fromhex(each) for each in ids[: limits.LINKS] if _is_id(each))


def _is_replaceable(old: MemoryView, importer: tuple[bytes, str | None]) -> bool:
    """An import displaces nothing but what the same voice alone has said, whether by a link or by a slot."""
    return old.kind in KINDS and all((voice.device, voice.agent) == importer for voice in old.belief.voices)


def _import(node: Node, request: ImportMany, item: Portable, lens: Lens) -> ImportOutcome:
    # Looking for secrets takes time, which every other write would wait for.
    if len(msgspec.json.encode(item)) > _ITEM_BYTES:
        raise HivenodeError(
            "too_large", f"it is over {_ITEM_BYTES >> 20} MiB, more than any note holds; split it"
        )
    # What its own hive gave no weight gains none by travelling.
    channel = "introspect" if item.state == "ungrounded" else request.channel
    speech = Speech(
        agent=request.agent, session=request.session, role=request.role, channel=channel, why=item.why
    )
    pen = Pen(lens, node.author, node.holds, speech)
    outcome = (
        _note(node, pen, lens, item)
        if item.kind == "note" and not request.for_review
        else _memory(node, pen, lens, request, item)
    )
    outcome.redacted = bool(pen.redacted)
    if request.dry_run:
        raise _Rehearsed(outcome)
    return outcome


def _note(node: Node, pen: Pen, lens: Lens, item: Portable) -> ImportOutcome:
    if not (name := pen.clean(item.name)):
        raise HivenodeError("invalid", "a note needs a `name`")
    note, text = note_in(lens, name, pen.project(Placed(project=item.project))), pen.document(item.text)
    if note.view:
        differs = require_visible(note.view).text != text
        return ImportOutcome(
            "refused" if differs else "duplicate",
            note.id.hex(),
            "another note has its name" * differs or None,
        )
    pen.require_unforgotten(text.splitlines())
    origin = pen.clean(", ".join(filter(None, ["imported", item.source, item.author, item.created])))
    spoken = {**pen.spoken, "why": origin and origin[: limits.WHY_CHARS]}
    return ImportOutcome("imported", note.write(node.author, text, None, spoken).id.hex())


def _memory(node: Node, pen: Pen, lens: Lens, request: ImportMany, item: Portable) -> ImportOutcome:
    if item.kind not in KINDS:
        raise HivenodeError("invalid", f"its kind is not one of {', '.join(KINDS)}")
    project = pen.project(Placed(project=item.project))
    names = lens.project_aliases.group(project) if project else {None}
    subject = writable_subject(lens.replica, pen.clean(item.text) or "")
    # Only an idea's id does not follow from its text, kind and project.
    alike = (
        lens.replica.views.memories_under(subject)
        if item.kind == "idea"
        else sorted(memory_id(subject, item.kind, name) for name in names)
    )
    for view in lens.each(alike):
        if view.kind == item.kind and view.project in names and not _can_be_stated_again(lens, view, pen):
            return ImportOutcome("duplicate", view.id.hex())

    named = [old for old in _linked(lens, item.replaces) if old.kind in KINDS]
    replaced = [old for old in named if _is_replaceable(old, (node.author.key, pen.spoken["agent"]))]
    spared = [old.id.hex()[:SHORT_ID] for old in named if old.is_live and old not in replaced]
    is_free = item.key and all(view in replaced for view in in_slot(lens, item.key, project))
    fields = {
        "text": item.text,
        "why": item.why,
        "project": project,
        "tags": [
            *_names(split_tags(pen.clean(tag) or "" for tag in item.tags))[: limits.TAGS - 1],
            request.tag,
        ],
        "entities": _names(item.entities)[: limits.TAGS],
        "key": item.key if is_free else None,
        "volatile": item.volatile,
        "valid_from": item.valid_from,
        "valid_until": item.valid_until,
        "informed": [view.id.hex() for view in _linked(lens, item.informed) if item.kind == "decision"],
        "instead": next(
            (
                v.id.hex()
                for v in _linked(lens, [item.instead or ""])
                if (item.kind, v.kind) == ("dead_end", "decision")
            ),
            None,
        ),
    }
    statement = decode_request(Remember, msgspec.json.encode(fields))
    assert isinstance(statement, Remember)
    origin = Origin(
        (pen.clean(item.source) or "import")[: limits.NAME_CHARS],
        (pen.clean(item.author) or "")[: limits.NAME_CHARS] or None,
        max(from_iso(item.created), 0) if item.created else None,
    )
    view = pen.claim(
        statement,
        item.kind,
        origin=origin,
        replaces=tuple(old.id for old in replaced),
        held="capsule" if request.for_review else None,
    )
    if item.state == "closed" and view.kind == "task":
        node.author.append(lens.replica, view.subject, Close(memory=view.id, agent=pen.spoken["agent"]))
    return ImportOutcome(
        "held" if view.state == "held" else "imported",
        view.id.hex(),
        f"it replaced {', '.join(spared)} at its source, and that stays here" if spared else None,
    )


def _names(given: list[str]) -> list[str]:
    return [name[: limits.NAME_CHARS] for name in given if name.strip()]


def _is_id(text: str) -> bool:
    return len(text) == 32 and not text.strip("0123456789abcdef")


def _can_be_stated_again(lens: Lens, view: MemoryView, pen: Pen) -> bool:
    """Only an earlier import that was undone or had no channel, and that nobody has ruled on."""
    if (
        view.kind == "idea"
        or view.replaced_by
        or any(voice.stance == "against" for voice in view.belief.voices)
    ):
        return view.kind == "idea" and view.state == "refuted"
    if any(
        entry.is_act and isinstance(decode_act(entry.body), Reject)
        for entry in lens.replica.kept(view.subject, only=())
    ):
        return False
    is_ours = all(voice.agent == pen.spoken["agent"] for voice in view.belief.voices)
    gains = view.state == "ungrounded" and pen.spoken["channel"] in GROUNDED_CHANNELS
    return is_ours and (gains or view.state == "refuted")


@reader
def export(lens: Lens, request: Export) -> ExportPage:
    if request.ids:
        views = [view for view in map(lens.find, request.ids) if _is_exported(view)]
        return ExportPage([_portable(lens, view) for view in views], None)
    projects, room = lens.projects(request), 20 * limits.RESULT_CHARS
    listed: list[Portable] = []
    for view in lens.replica.views.all(bytes.fromhex(request.after) if request.after else None):
        if is_among(view.project, projects) and _is_exported(view):
            listed.append(_portable(lens, view))
            if (room := room - size_of(view) - len(view.text)) < 0 or len(listed) == _PAGE:
                break
    # The cursor and the page's length come from what is listed alone, so they show nothing beyond a scope.
    return ExportPage(listed, listed[-1].id if listed else None)


def _is_exported(view: MemoryView) -> bool:
    return view.kind in (*KINDS, "note") and (view.is_live or view.state in ("superseded", "closed"))


def _portable(lens: Lens, view: MemoryView) -> Portable:
    def ids(memories: Iterable[bytes]) -> list[str]:
        return [each.id.hex() for each in lens.each(memories) if _is_exported(each)]

    first = min(view.belief.voices, key=lambda voice: voice.time_ms, default=None)
    note, origin = view.detail if isinstance(view.detail, NoteDetail) else None, view.origin
    return Portable(
        id=view.id.hex(),
        kind=view.kind,
        text=view.text,
        name=note.name if note else None,
        project=view.project,
        tags=[tag for tag in view.tags if not tag.startswith(BATCH_PREFIX)],
        entities=list(view.entities),
        key=view.key,
        why=view.why,
        state=view.state,
        volatile=view.volatile,
        valid_from=None if view.valid_from_ms is None else to_iso(view.valid_from_ms),
        valid_until=None if view.valid_until_ms is None else to_iso(view.valid_until_ms),
        # A value that has come back no longer counts as replaced, so there are no cycles.
        replaces=ids(old.id for old in lens.each(view.replaces) if view.id in old.replaced_by),
        informed=ids(sorted({memory for voice in view.informed for memory in voice.memories})),
        instead=next(iter(ids([view.instead] if view.instead else [])), None),
        author=origin.author if origin else first.agent if first else None,
        created=to_iso(origin.time_ms if origin and origin.time_ms is not None else view.created_ms),
        source=origin.source if origin else None,
    )
