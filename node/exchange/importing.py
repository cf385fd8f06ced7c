"""Stores imported memories and notes.

An import speaks as one voice of this device. It skips what the hive already has, so it adds no weight to
that. Each item succeeds or is refused by itself.
"""

import asyncio
from collections import defaultdict
from functools import partial

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Reject
from hivenode.crdt.kinds import decode_act
from hivenode.crdt.log.body import Origin
from hivenode.crdt.memories.bodies import CLAIM_KINDS
from hivenode.crdt.memories.confidence import GROUNDED_CHANNELS
from hivenode.crdt.notes.verbs import write_note
from hivenode.crdt.notes.versions import edits_of
from hivenode.crdt.notes.view import is_undone_note
from hivenode.crdt.tasks.bodies import Close, Reopen
from hivenode.crdt.views.naming import memory_id
from hivenode.crdt.views.view import MemoryView
from hivenode.crdt.views.visibility import require_visible
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.advice import with_advice
from hivenode.node.clock import from_iso
from hivenode.node.exchange.own_imports import Importer, stands
from hivenode.node.handlers import handler
from hivenode.node.memories.claims import write_claim
from hivenode.node.notes.replies import note_in
from hivenode.node.relations.corrections import in_slot
from hivenode.node.schema.decoding import decode_request
from hivenode.node.schema.exchange import (
    BATCH_PREFIX,
    ImportMany,
    ImportOutcome,
    ImportOutcomes,
    Portable,
)
from hivenode.node.schema.fields import SHORT_ID, ProjectWriteFields, WriteFields
from hivenode.node.schema.kinds import KIND_TAGS
from hivenode.node.schema.memories import Remember
from hivenode.node.schema.tags import split_tags
from hivenode.node.search.engine import SearchEngine
from hivenode.node.search.index import BULK_INDEX_SECONDS

_ITEM_BYTES = 2 << 20


class _DryRunDone(Exception):
    """Raised at the end of a dry run's write, to undo that write and carry its outcome out."""

    def __init__(self, outcome: ImportOutcome) -> None:
        self.outcome = outcome


class _KnownIdeas:
    """Finds an idea by its text and project, which its id does not follow from.

    One text can be an idea in many projects. A request reads them all once, and not once for each item.
    """

    def __init__(self) -> None:
        self._ids: dict[bytes, dict[str | None, list[bytes]]] = {}

    def among(self, reader: ScopedReader, subject: bytes, projects: set[str | None]) -> list[MemoryView]:
        if subject not in self._ids:
            self._ids[subject] = defaultdict(list)
            for view in reader.under(subject):
                self.add(view)
        return reader.each(each for project in projects for each in self._ids[subject][project])

    def add(self, view: MemoryView) -> None:
        if view.kind == "idea":
            self._ids[view.subject][view.project].append(view.id)


@handler
async def import_many(request: ImportMany, hive: ScopedHive, engine: SearchEngine) -> ImportOutcomes:
    hive.status.require_ready()
    if hive.scope.projects:
        await hive.read_in_thread(lambda reader: _require_in_scope(hive.device, reader, request))

    ideas = _KnownIdeas()

    async def one(item: Portable) -> ImportOutcome:
        # A huge item never joins the queue of writes. Every other write would wait while it was searched for
        # secrets, and its refusal there would keep it in memory until the next full collection.
        if len(msgspec.json.encode(item)) > _ITEM_BYTES:
            reason = f"it is over {_ITEM_BYTES >> 20} MiB, more than any note holds; split it"
            return ImportOutcome("refused", reason=reason)
        try:
            return await hive.write(
                WriteFields(), partial(import_item, request, item, ideas=ideas, is_reread=True)
            )
        except _DryRunDone as dry_run:
            return dry_run.outcome
        except HivenodeError as error:
            if error.code in ("unavailable", "internal"):
                raise
            return ImportOutcome("refused", reason=with_advice(error))

    outcomes = await asyncio.gather(*map(one, request.items))
    await engine.index.catch_up_within(BULK_INDEX_SECONDS)
    return ImportOutcomes(outcomes)


def _require_in_scope(device: bytes, reader: ScopedReader, request: ImportMany) -> None:
    """Refuse the whole batch if any item would replace a memory that its token may only read."""
    importer = Importer(device, reader.scope.agent)
    for item in request.items:
        for old in _linked(reader, item.replaces):
            if importer.may_replace(old) and not reader.is_writable(old.project):
                raise HivenodeError(
                    "unauthorized",
                    f"nothing was stored, because this token cannot replace {old.id.hex()[:SHORT_ID]}, which "
                    "is global; leave it out of `replaces`",
                )


def _linked(reader: ScopedReader, ids: list[str]) -> list[MemoryView]:
    """The memories that an item's links name. Malformed and unknown ids are skipped."""
    return reader.each(bytes.fromhex(each) for each in ids[: limits.LINKS] if _is_id(each))


def import_item(
    request: ImportMany,
    item: Portable,
    batch: GuardedWriter,
    ideas: _KnownIdeas | None = None,
    *,
    is_reread: bool = False,
) -> ImportOutcome:
    """`is_reread` says that the item's source may have been read before, and is beyond any erase."""
    if len((item.project or "").strip()) > limits.PROJECT_CHARS:
        raise HivenodeError(
            "too_large", f"`project` has more than {limits.PROJECT_CHARS} characters; shorten it"
        )
    if item.kind in KIND_TAGS:
        item = msgspec.structs.replace(item, kind="fact", tags=[*item.tags, KIND_TAGS[item.kind]])
    # A memory that had no weight in the hive that it came from gains none by being imported.
    channel = "introspect" if item.state == "ungrounded" else request.channel
    write_fields = WriteFields(
        agent=request.agent, session=request.session, role=request.role, channel=channel, why=item.why
    )
    writer = batch.for_item(write_fields)
    outcome = (
        _note(writer, request, item)
        if item.kind == "note" and not request.for_review
        else _memory(writer, request, item, ideas or _KnownIdeas(), is_reread=is_reread)
    )
    outcome.redacted = bool(writer.redacted)
    if request.dry_run:
        raise _DryRunDone(outcome)
    return outcome


def _session(writer: GuardedWriter, request: ImportMany) -> str | None:
    """The session for an entry that has no tags. It is the batch's tag, by which an undo finds the entry."""
    return writer.clean(request.tag if request.tag.startswith(BATCH_PREFIX) else request.session)


def _note(writer: GuardedWriter, request: ImportMany, item: Portable) -> ImportOutcome:
    if not (name := writer.clean(item.name)):
        raise HivenodeError("invalid", "a note needs a `name`")
    if len(" ".join((item.name or "").split())) > limits.NAME_CHARS:
        raise HivenodeError("too_large", f"`name` has more than {limits.NAME_CHARS} characters; shorten it")
    note, stored = note_in(writer.reader, name, writer.project(ProjectWriteFields(project=item.project)))
    text = writer.document(item.text)
    if stored and not is_undone_note(stored):
        if require_visible(stored).text == text:
            return ImportOutcome("duplicate", note.id.hex())
        if not (request.restates and _has_only_imported_edits(writer, stored)):
            return ImportOutcome("refused", note.id.hex(), "another note has its name")
    writer.require_unforgotten(text.splitlines())
    origin = writer.clean(", ".join(filter(None, ["imported", item.source, item.author, item.created])))
    common_fields = {
        **writer.common_fields,
        "why": origin and origin[: limits.WHY_CHARS],
        "session": _session(writer, request),
    }
    return ImportOutcome("imported", writer.run(write_note, note, text, None, common_fields).id.hex())


def _has_only_imported_edits(writer: GuardedWriter, note: MemoryView) -> bool:
    steps = edits_of(writer.reader.entries_of(note.id))
    return all((step.entry.author, step.edit.agent) == Importer.of(writer) for step in steps)


def _match_task_state(writer: GuardedWriter, request: ImportMany, item: Portable, view: MemoryView) -> bool:
    """Close or reopen a task as the item says, unless someone here has worked on it. Says whether it did."""
    is_closed = item.state == "closed"
    if view.kind != "task" or not stands(view) or is_closed == (view.state == "closed"):
        return False
    if not Importer.of(writer).alone_worked_on(writer.reader, view):
        return False
    event = Close if is_closed else Reopen
    agent, session = writer.common_fields["agent"], _session(writer, request)
    writer.append(view.subject, event(memory=view.id, agent=agent, session=session))
    return True


def _memory(
    writer: GuardedWriter, request: ImportMany, item: Portable, ideas: _KnownIdeas, *, is_reread: bool
) -> ImportOutcome:
    if item.kind not in CLAIM_KINDS:
        raise HivenodeError("invalid", f"its kind is not one of {', '.join(CLAIM_KINDS)}")
    reader, importer = writer.reader, Importer.of(writer)
    project = writer.project(ProjectWriteFields(project=item.project))
    names: set[str | None] = {*reader.project_aliases.group(project)} if project else {None}
    subject = writer.subject_for(writer.clean(item.text) or "")
    # Only an idea's id does not follow from its text, kind and project.
    alike = (
        ideas.among(reader, subject, names)
        if item.kind == "idea"
        else reader.each(sorted(memory_id(subject, item.kind, name) for name in names))
    )
    alike = [view for view in alike if view.kind == item.kind]
    for view in alike:
        if not _can_be_stated_again(view, writer, restates=request.restates):
            # An older export must not reopen a task, so only a file that is known to have changed does that.
            may_change = importer.may_replace(view) and (request.restates or item.state == "closed")
            is_updated = may_change and _match_task_state(writer, request, item, view)
            return ImportOutcome("duplicate", view.id.hex(), updated=is_updated)

    if is_reread and _has_erased_entry(reader, subject):
        raise HivenodeError(
            "forgotten", "the owner has erased a statement of this; write it anew without what was erased"
        )
    named = [old for old in _linked(reader, item.replaces) if old.kind in CLAIM_KINDS and old not in alike]
    replaced = [old for old in named if importer.may_replace(old)]
    spared = [old.id.hex()[:SHORT_ID] for old in named if old.is_live and old not in replaced]
    is_free = item.key and all(view in replaced for view in in_slot(reader, item.key, project))
    fields = {
        "text": item.text,
        "why": item.why,
        "project": project,
        "tags": [
            *_names(split_tags(writer.clean(tag) or "" for tag in item.tags))[: limits.TAGS - 1],
            *_names([request.tag]),
        ],
        "entities": _names([writer.clean(entity) or "" for entity in item.entities])[: limits.TAGS],
        "key": item.key if is_free else None,
        "volatile": item.volatile,
        "valid_from": item.valid_from,
        "valid_until": item.valid_until,
        "informed": [view.id.hex() for view in _linked(reader, item.informed) if item.kind == "decision"],
        "instead": next(
            (
                v.id.hex()
                for v in _linked(reader, [item.instead or ""])
                if (item.kind, v.kind) == ("dead_end", "decision")
            ),
            None,
        ),
    }
    statement = decode_request(Remember, msgspec.json.encode(fields))
    assert isinstance(statement, Remember)
    origin = Origin(
        (writer.clean(item.source) or "import")[: limits.NAME_CHARS],
        (writer.clean(item.author) or "")[: limits.NAME_CHARS] or None,
        max(from_iso(item.created), 0) if item.created else None,
    )
    view = write_claim(
        writer,
        statement,
        item.kind,
        origin=origin,
        replaces=tuple(old.id for old in replaced),
        held="capsule" if request.for_review else None,
    )
    ideas.add(view)
    _match_task_state(writer, request, item, view)
    return ImportOutcome(
        "held" if view.state == "held" else "imported",
        view.id.hex(),
        f"it replaced {', '.join(spared)} at its source, and that stays here" if spared else None,
    )


def _has_erased_entry(reader: ScopedReader, subject: bytes) -> bool:
    """Whether one entry about a text was erased, as it is when only its reason or a tag holds a secret."""
    if not (erased := reader.authority.erased_entries):
        return False
    if views := reader.under(subject):
        return any(map(reader.entries_of(views[0].id).get, erased))
    # A memory whose only claim was erased has no view, so its entries cannot be read here.
    return reader.was_ever_written(subject)


def _names(given: list[str]) -> list[str]:
    return [name[: limits.NAME_CHARS] for name in given if name.strip()]


def _is_id(text: str) -> bool:
    return len(text) == 32 and not text.strip("0123456789abcdef")


def _can_be_stated_again(view: MemoryView, writer: GuardedWriter, *, restates: bool) -> bool:
    """Whether to import a memory that the hive already has, and not skip it as a duplicate.

    That is so if only the importing agent has spoken about it, and its earlier import was undone, or had no
    weight and this one has. With `restates`, it is also so if the importer itself replaced or withdrew the
    memory, or now gives another reason. The owner must not have rejected it. An idea is imported again only
    if it no longer stands.
    """
    is_revised = restates and Importer.of(writer).may_replace(view)
    if view.kind == "idea":
        return view.state == "refuted" or (is_revised and not stands(view))
    if not is_revised and (view.replaced_by or any(v.stance == "against" for v in view.belief.voices)):
        return False
    if any(
        entry.is_act and isinstance(decode_act(entry.body), Reject)
        for entry in writer.reader.entries_of(view.id).kept()
    ):
        return False
    if is_revised and (not stands(view) or writer.common_fields["why"] not in (None, view.why)):
        return True
    is_ours = all(voice.agent == writer.common_fields["agent"] for voice in view.belief.voices)
    gains = view.state == "ungrounded" and writer.common_fields["channel"] in GROUNDED_CHANNELS
    return is_ours and (gains or view.state == "refuted")
