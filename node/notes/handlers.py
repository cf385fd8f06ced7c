"""Writing, reading and listing notes."""

from collections.abc import Callable

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.text import normalise
from hivenode.crdt.notes.document import NoteDocument
from hivenode.crdt.notes.verbs import append_to_note, write_note
from hivenode.crdt.notes.versions import document_at, edits_of, version_of
from hivenode.crdt.notes.view import NoteLookup, NoteView
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.stored import Listing
from hivenode.crdt.wiki.names import wiki_name
from hivenode.node.access.moves import Moves
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.clock import to_iso
from hivenode.node.handlers import handler, read_handler
from hivenode.node.notes.replies import every_note, find_note, note_in, present_note, summary
from hivenode.node.notes.wiki_guard import require_editable
from hivenode.node.notes.writing import require_new_lines_unforgotten
from hivenode.node.schema.fields import bounded, omitted_after, page_of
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


async def _change(request: NoteWrite | NoteAppend, hive: ScopedHive) -> WrittenNote:
    def write(writer: GuardedWriter) -> WrittenNote:
        reader = writer.reader
        name, text = " ".join((writer.clean(request.name) or "").split()), writer.document(request.text)
        if not normalise(name):
            raise HivenodeError("invalid", "the note's name is empty or invisible; give some words")
        address, stored = note_in(reader, name, writer.project(request))
        # Emptying a note needs a base version, so that a script whose input went missing cannot do it.
        if not text.strip() and not (isinstance(request, NoteWrite) and request.base):
            raise HivenodeError("invalid", "the text is empty; to empty a note, give its version as `--base`")
        if not stored and any(
            view.project is None for view in reader.look_up(NoteLookup.NAME, casefolded(name))
        ):
            if isinstance(request, NoteAppend):
                raise HivenodeError(
                    "conflict",
                    "that note is global; add `--global`, or start the project's own with `note write`",
                )
            if request.base in (None, NEW_NOTE):
                writer.remark(_HIDES_GLOBAL)
            else:
                reader.require_writable(None)
                address, stored = note_in(reader, name, None)
        require_editable(reader, name, address.project)
        require_new_lines_unforgotten(writer, text, stored)
        if isinstance(request, NoteWrite):
            view = writer.run(write_note, address, text, request.base, writer.common_fields)
        else:
            view = writer.run(append_to_note, address, text, writer.common_fields)
        return present_note(
            reader,
            view,
            reader.with_global([view.project] if view.project else []),
            WrittenNote,
            redacted=writer.redacted,
            remarks=writer.remarks(),
        )

    return await hive.write(request, write)


@handler
async def note_write(request: NoteWrite, hive: ScopedHive) -> WrittenNote:
    return await _change(request, hive)


@handler
async def note_append(request: NoteAppend, hive: ScopedHive) -> WrittenNote:
    return await _change(request, hive)


@read_handler
def note_read(reader: ScopedReader, request: NoteRead) -> Note:
    view = find_note(reader, request.name, request)
    then: NoteView | None = view
    if request.version is not None:
        entries = reader.entries_of(view.id)
        then = document_at(edits_of(entries), request.version, entries.give_way).view()
    if then is None:
        raise HivenodeError(
            "not_found", "the note had not begun at that version; see `hivenode note history`"
        )
    return present_note(reader, then, reader.projects(request), Note)


def _filter_of(reader: ScopedReader, request: NoteList, moves: Moves) -> Callable[[Listing], bool]:
    words = casefolded(request.matching or "").split()
    # No note's name is this long, however it is spelled, and folding a huge one takes much memory.
    possible = (name for name in request.names or () if len(name) <= 10 * limits.NAME_CHARS)
    names = None if request.names is None else set(map(casefolded, possible))
    linking = None
    if request.linking_to:
        linking = {view.id for view in reader.look_up(NoteLookup.LINK, casefolded(request.linking_to))}
    return lambda note: (
        all(word in note.name for word in words)
        and (names is None or note.name in names)
        and (linking is None or note.memory in linking)
        and not (request.without_wiki and wiki_name(note.name))
        and not moves.has_moved(note.memory.hex(), note.project)
    )


@handler
async def note_list(request: NoteList, hive: ScopedHive, moves: Moves) -> Notes:
    def read(reader: ScopedReader) -> Notes:
        ids = every_note(reader, reader.projects(request), _filter_of(reader, request, moves))
        listed = [
            summary(reader, NoteView.of(view), NoteSummary)
            for each in page_of(ids, request.offset, request.limit)
            if (view := reader.get(each))
        ]
        return Notes(listed, omitted_after(len(ids), request.offset, len(listed)))

    return await hive.read_in_thread(read)


@read_handler
def note_history(reader: ScopedReader, request: NoteHistory) -> Revisions:
    view = find_note(reader, request.name, request)
    entries, devices = reader.entries_of(view.id), reader.authority.devices
    steps = edits_of(entries)
    effects = NoteDocument(steps, give_way=entries.give_way).effects
    end = max(len(steps) - request.offset, 0)
    omitted = max(end - bounded(request.limit), 0)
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
        for _, _, entry, edit in steps[omitted:end]
    ]
    return Revisions(name=view.detail.name, edits=revisions, omitted=omitted)
