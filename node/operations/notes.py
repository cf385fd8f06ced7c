"""Writing, reading and listing notes."""

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.text import folded, normalise
from hivenode.crdt.notes.document import Document
from hivenode.crdt.notes.verbs import version_of
from hivenode.node.access.lens import Lens
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler, reader
from hivenode.node.clock import to_iso
from hivenode.node.guard.pen import Pen
from hivenode.node.node import Node
from hivenode.node.presenting.notes import detail_of, every_note, find_note, note_in, summary, whole
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.notes import (
    NEW_NOTE,
    Note,
    NoteAppend,
    NoteHistory,
    NoteList,
    NoteRead,
    Notes,
    NoteSummary,
    NoteWrite,
    Revision,
    Revisions,
    WrittenNote,
)

_HIDES_GLOBAL = (
    "A global note has that name too, and this one now hides it here. `--global` reaches that one."
)


async def _change(node: Node, request: NoteWrite | NoteAppend, scope: Scope) -> WrittenNote:
    def write(lens: Lens) -> WrittenNote:
        pen = Pen(lens, node.author, node.holds, request)
        name, text = " ".join((pen.clean(request.name) or "").split()), pen.document(request.text)
        if not normalise(name):
            raise HivenodeError("invalid", "the note's name is empty or invisible; give some words")
        note = note_in(lens, name, pen.project(request))
        # Emptying a note takes a base, so that a script whose input went missing cannot do it.
        if not text.strip() and not (isinstance(request, NoteWrite) and request.base):
            raise HivenodeError("invalid", "the text is empty; to empty a note, give its version as `--base`")
        if not note.view and any(view.project is None for view in lens.marked(Mark.NOTE, folded(name))):
            if isinstance(request, NoteAppend):
                raise HivenodeError(
                    "conflict",
                    "that note is global; add `--global`, or start the project's own with `note write`",
                )
            if request.base in (None, NEW_NOTE):
                pen.remark(_HIDES_GLOBAL)
            else:
                lens.require_writable(None)
                note = note_in(lens, name, None)
        pen.require_unforgotten(
            set(text.splitlines()).difference(note.view.text.splitlines() if note.view else ())
        )
        if isinstance(request, NoteWrite):
            view = note.write(node.author, text, request.base, pen.spoken)
        else:
            view = note.append(node.author, text, pen.spoken)
        return whole(
            lens,
            view,
            lens.with_global([view.project] if view.project else []),
            WrittenNote,
            redacted=pen.redacted,
            remarks=pen.remarks(),
        )

    return await node.write(scope, write)


@handler
async def note_write(node: Node, request: NoteWrite, scope: Scope) -> WrittenNote:
    return await _change(node, request, scope)


@handler
async def note_append(node: Node, request: NoteAppend, scope: Scope) -> WrittenNote:
    return await _change(node, request, scope)


@reader
def note_read(lens: Lens, request: NoteRead) -> Note:
    note, view = find_note(lens, request.name, request)
    then = view if request.version is None else note.at(request.version).view()
    if then is None:
        raise HivenodeError(
            "not_found", "the note had not begun at that version; see `hivenode note history`"
        )
    return whole(lens, then, lens.projects(request), Note)


@reader
def note_list(lens: Lens, request: NoteList) -> Notes:
    ids = every_note(lens, lens.projects(request))
    listed = [
        summary(view, NoteSummary) for each in ids[: bounded(request.limit)] if (view := lens.get(each))
    ]
    return Notes(listed, len(ids) - len(listed))


@reader
def note_history(lens: Lens, request: NoteHistory) -> Revisions:
    note, view = find_note(lens, request.name, request)
    steps, devices = note.steps(), lens.replica.authority.devices
    effects, omitted = Document(steps).effects, max(len(steps) - bounded(request.limit), 0)
    revisions = [
        Revision(
            version=version_of((entry.id,)),
            time=to_iso(entry.time_ms),
            agent=edit.agent,
            device_name=devices[entry.author].name if entry.author in devices else "unknown",
            why=edit.why,
            added=effect.run.units if (effect := effects[entry.id]) else 0,
            removed=effect.removed if effect else 0,
            applied=effect is not None,
            entry=entry.id.hex(),
        )
        for _, _, entry, edit in steps[omitted:]
    ]
    return Revisions(name=detail_of(view).name, edits=revisions, omitted=omitted)
