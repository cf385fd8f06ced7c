"""Turning a write to a note into edits."""

from typing import Any

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import digest
from hivenode.crdt.notes.address import NoteAddress, address_of
from hivenode.crdt.notes.bodies import Edit
from hivenode.crdt.notes.diff import Splice, splices
from hivenode.crdt.notes.document import NoteDocument
from hivenode.crdt.notes.edits import OrderedEdit, read_edit, ready_edits
from hivenode.crdt.notes.updates import NO_CHANGE, insertion, read_update
from hivenode.crdt.notes.versions import document_at, version_of
from hivenode.crdt.notes.view import NoteView
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.view import MemoryView
from hivenode.crdt.views.visibility import require_unforgotten, visible

# Nothing else in the process runs while an edit is applied, and each of its changes costs a walk of the text.
_SPLICES_PER_EDIT = 128


def write_note(
    replica: Replica,
    author: Author,
    note: NoteAddress,
    text: str,
    base: str | None,
    common_fields: dict[str, Any],
) -> NoteView:
    """Make the changes that turn the version `base`, or else today's text, into `text`."""
    return NoteView.of(NoteEditor(replica, note.name, note.project).write(author, text, base, common_fields))


def append_to_note(
    replica: Replica, author: Author, note: NoteAddress, line: str, common_fields: dict[str, Any]
) -> NoteView:
    return NoteView.of(NoteEditor(replica, note.name, note.project).append(author, line, common_fields))


def document_of(replica: Replica, subject: bytes) -> NoteDocument:
    """A note as it stands. Only a writing transaction may ask for it."""
    checkpoint = replica.checkpoint(subject)
    return checkpoint if isinstance(checkpoint, NoteDocument) else NoteDocument([])


class NoteEditor:
    """Writes to the note with one name in one project, which need not exist yet."""

    def __init__(self, replica: Replica, name: str, project: str | None) -> None:
        self._replica = replica
        self._give_way = replica.storage.give_way
        address = address_of(replica.hive.id, replica.authority, name, project)
        self.name, self.project, self.generation, self.subject = address
        self.id = address.id
        self.view = replica.views.get(self.id)

    def steps(self) -> list[OrderedEdit]:
        """All the edits that apply to the note, in order."""
        replica = self._replica
        counted = filter(replica.counts, replica.entries.under(self.subject))
        edits = [(entry, edit) for entry in counted if (edit := read_edit(replica.hive.id, entry))]
        return ready_edits(replica.entries, replica.authority, edits)[0]

    def has_ever_held(self, needle: str) -> bool:
        """Whether any version of the note contains `needle`, which must already be folded."""
        found = []
        document = NoteDocument(
            self.steps(),
            on_text=lambda text: found.append(needle in casefolded(text)),
            give_way=self._give_way,
        )
        return any(found) or needle in casefolded(document.text())

    def write(self, author: Author, text: str, base: str | None, common_fields: dict[str, Any]) -> MemoryView:
        document = self._document()
        base_document = (
            document
            if base is None or base == version_of(document.heads)
            else document_at(self.steps(), base, self._give_way)
        )
        old = base_document.text()
        _require_room(len(old), len(text))
        # A retry finds its text there already.
        if self.view and text in (old, self.view.text):
            return self.view
        changes = splices(old, text, self._give_way)
        if not changes:
            return self._add(author, document, NO_CHANGE, common_fields)
        if not document.heads:
            return self._add(author, document, insertion(self._client_for(text), text, None), common_fields)
        return self._splice(author, base_document, changes, common_fields)

    def _client_for(self, first_text: str) -> int:
        """The Yjs client for a note's first edit, which is a hash of its text.

        Devices that begin a note with the same text, as by importing one file, thus pick the same client.
        Only a client's first edit applies, so the text is there once when they meet.
        """
        return int.from_bytes(digest("note client", self.subject + first_text.encode())[:4]) or 1

    def _splice(
        self,
        author: Author,
        base_document: NoteDocument,
        changes: list[Splice],
        common_fields: dict[str, Any],
    ) -> MemoryView:
        """Write changes that were made against `base_document`, as several edits if one cannot hold them."""
        updates = []
        pending = [changes[at : at + _SPLICES_PER_EDIT] for at in range(0, len(changes), _SPLICES_PER_EDIT)]
        while pending:
            part = pending.pop()
            client = self._new_client(author, self._document())
            update = base_document.update_for(client, part, self._give_way)
            if read_update(update, base_document.runs):
                updates.append(update)
            else:
                pending += _halves(part, base_document.text())
        return [self._add(author, self._document(), update, common_fields) for update in updates][-1]

    def append(self, author: Author, line: str, common_fields: dict[str, Any]) -> MemoryView:
        document = self._document()
        old = self.view.text if self.view else ""
        text = f"\n{line}" if old and not old.endswith("\n") else line.removesuffix("\n") + "\n"
        _require_room(len(old), len(old) + len(text))
        client, end = self._new_client(author, document), len(old.encode())
        if document.tail or not old:
            update = insertion(client, text, document.tail)
        else:
            update = document.update_for(client, [Splice(end, end, text)])
        view = self._add(author, document, update, common_fields)
        # Remember the last character, so that the next append need not copy the document.
        document = document_of(self._replica, self.subject)
        document.tail = client, document.runs[client].units - 1
        return view

    def start_afresh(self, author: Author, text: str, common_fields: dict[str, Any]) -> None:
        """Write a snapshot, which needs none of the earlier edits.

        Merging can make a note longer than one entry holds. The snapshot then has its start, and further
        edits append the rest.
        """
        parts = [text[start : start + limits.NOTE_CHARS] for start in range(0, len(text), limits.NOTE_CHARS)]
        tail = None
        for part in parts or [""]:
            document = self._document()
            client = self._new_client(author, document)
            update = insertion(client, part, tail) if part else NO_CHANGE
            edit = self._edit(document, update, {**common_fields, "is_snapshot": tail is None})
            author.append(self._replica, self.subject, edit)
            tail = client, len(part.encode("utf-16-le")) // 2 - 1

    def _document(self) -> NoteDocument:
        require_unforgotten(self._replica, self.subject)
        document = document_of(self._replica, self.subject)
        # That may have folded the note again, if a change of authority had yet to reach it.
        self.view = self._replica.views.get(self.id)
        return document

    def _new_client(self, author: Author, document: NoteDocument) -> int:
        while (client := int.from_bytes(author.random(4))) in document.runs or not client:
            pass
        return client

    def _edit(self, document: NoteDocument, update: bytes, fields: dict[str, Any]) -> Edit:
        where: dict[str, Any] = {"name": self.name, "project": self.project, "generation": self.generation}
        return Edit(parents=document.heads, update=update, **where, **fields)

    def _add(
        self, author: Author, document: NoteDocument, update: bytes, common_fields: dict[str, Any]
    ) -> MemoryView:
        if read_update(update, document.runs) is None:
            raise HivenodeError("stale", "the note was started afresh since that version; read it again")
        author.append(self._replica, self.subject, self._edit(document, update, common_fields))
        return visible(self._replica, self.id)


def _require_room(old: int, new: int) -> None:
    """Refuse a write that makes a note longer, if it would then be over the limit.

    A merge can take a note past the limit, and such a note can still be cut down.
    """
    if new > max(old, limits.NOTE_CHARS):
        raise HivenodeError(
            "too_large",
            f"a note holds {limits.NOTE_CHARS:,} characters at most; split it, and link the parts",
        )


def _halves(changes: list[Splice], old: str) -> list[list[Splice]]:
    """Split changes that are too much for one update into two lists."""
    if len(changes) > 1:
        return [changes[: len(changes) // 2], changes[len(changes) // 2 :]]
    # One deletion can span the insertions of any number of clients.
    ((start, end, text),) = changes
    removed = old.encode()[start:end].decode()
    assert len(removed) > 1
    middle = start + len(removed[: len(removed) // 2].encode())
    return [[Splice(start, middle, "")], [Splice(middle, end, text)]]
