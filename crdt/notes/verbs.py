"""Finding a note by name, reading its versions, and turning a write into an edit."""

import re
from typing import Any

from hivenode.crdt import limits
from hivenode.crdt.authoring import Author
from hivenode.crdt.bodies import Edit
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.keys import digest
from hivenode.crdt.memory.text import folded, memory_id
from hivenode.crdt.memory.verbs import require_unforgotten, visible
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.notes.diff import Splice, splices
from hivenode.crdt.notes.document import Document
from hivenode.crdt.notes.edits import Step, ancestry, gather, note_subject, read_edit
from hivenode.crdt.notes.updates import NO_CHANGE, insertion, read_update
from hivenode.crdt.replica import Replica

_VERSION_BYTES = 8
# Nothing else in the process runs while an edit is applied, and each of its changes costs a walk of the text.
_SPLICES_PER_EDIT = 128


def version_of(heads: tuple[bytes, ...]) -> str:
    return ".".join(head[:_VERSION_BYTES].hex() for head in heads)


class NamedNote:
    """A name in a project, whether or not anything has been written under it."""

    def __init__(self, replica: Replica, name: str, project: str | None) -> None:
        self._replica = replica
        self.name, self.project, self.generation = name, project, 0
        # An erase is final for a subject, so the name moves on to another.
        while (
            subject := note_subject(replica.hive.id, name, project, self.generation)
        ) in replica.authority.erased_subjects:
            self.generation += 1
        self.subject = subject
        self.id = memory_id(subject, "note", None)
        self.view = replica.views.get(self.id)

    def steps(self) -> list[Step]:
        replica = self._replica
        counted = filter(replica.counts, replica.entries.under(self.subject))
        edits = [(entry, edit) for entry in counted if (edit := read_edit(replica.hive.id, entry))]
        return gather(replica.entries, replica.authority, edits)[0]

    def at(self, version: str) -> Document:
        if version == "0":
            return Document([])
        prefixes = version.strip().lower().split(".")
        if len(prefixes) > limits.LINKS or not all(re.fullmatch("[0-9a-f]{4,64}", part) for part in prefixes):
            raise HivenodeError("invalid", "that is not a version; `hivenode note read --json` gives one")
        steps = self.steps()
        matches = [[step.id for step in steps if step.id.hex().startswith(part)] for part in prefixes]
        if any(len(ids) != 1 for ids in matches):
            raise HivenodeError("stale", "this note has no such version here; sync, or read it again")
        wanted = ancestry(steps, (ids[0] for ids in matches))
        return Document([step for step in steps if step.id in wanted])

    def has_ever_held(self, needle: str) -> bool:
        """In any version. `needle` is folded."""
        found = []
        document = Document(self.steps(), on_text=lambda text: found.append(needle in folded(text)))
        return any(found) or needle in folded(document.text())

    def write(self, author: Author, text: str, base: str | None, spoken: dict[str, Any]) -> MemoryView:
        document = self._document()
        was = document if base is None or base == version_of(document.heads) else self.at(base)
        old = was.text()
        _require_room(len(old), len(text))
        # A retry finds its text there already.
        if self.view and text in (old, self.view.text):
            return self.view
        changes = splices(old, text)
        if not changes:
            return self._add(author, document, NO_CHANGE, spoken)
        if not document.heads:
            return self._add(author, document, insertion(self._client_for(text), text, None), spoken)
        return self._splice(author, was, changes, spoken)

    def _client_for(self, first_text: str) -> int:
        """Devices that begin a note with the same text, as by importing one file, pick the same client.

        Only a client's first edit applies, so the text is there once when they meet.
        """
        return int.from_bytes(digest("note client", self.subject + first_text.encode())[:4]) or 1

    def _splice(
        self, author: Author, was: Document, changes: list[Splice], spoken: dict[str, Any]
    ) -> MemoryView:
        """Changes that are too many for one edit become several, all made against `was`."""
        updates = []
        pending = [changes[at : at + _SPLICES_PER_EDIT] for at in range(0, len(changes), _SPLICES_PER_EDIT)]
        while pending:
            part = pending.pop()
            client = self._new_client(author, self._document())
            update = was.update_for(client, part, self._replica.storage.give_way)
            if read_update(update, was.runs):
                updates.append(update)
            else:
                pending += _halves(part, was.text())
        return [self._add(author, self._document(), update, spoken) for update in updates][-1]

    def append(self, author: Author, line: str, spoken: dict[str, Any]) -> MemoryView:
        document = self._document()
        old = self.view.text if self.view else ""
        text = f"\n{line}" if old and not old.endswith("\n") else line.removesuffix("\n") + "\n"
        _require_room(len(old), len(old) + len(text))
        client, end = self._new_client(author, document), len(old.encode())
        if document.tail or not old:
            update = insertion(client, text, document.tail)
        else:
            update = document.update_for(client, [Splice(end, end, text)])
        view = self._add(author, document, update, spoken)
        # So that the next append need not copy the document.
        document = self._replica.document(self.subject)
        document.tail = client, document.runs[client].units - 1
        return view

    def start_afresh(self, author: Author, text: str, spoken: dict[str, Any]) -> None:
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
            edit = self._edit(document, update, {**spoken, "is_snapshot": tail is None})
            author.append(self._replica, self.subject, edit)
            tail = client, len(part.encode("utf-16-le")) // 2 - 1

    def _document(self) -> Document:
        require_unforgotten(self._replica, self.subject)
        document = self._replica.document(self.subject)
        # That may have folded the note again, if a change of authority had yet to reach it.
        self.view = self._replica.views.get(self.id)
        return document

    def _new_client(self, author: Author, document: Document) -> int:
        while (client := int.from_bytes(author.random(4))) in document.runs or not client:
            pass
        return client

    def _edit(self, document: Document, update: bytes, fields: dict[str, Any]) -> Edit:
        where: dict[str, Any] = {"name": self.name, "project": self.project, "generation": self.generation}
        return Edit(parents=document.heads, update=update, **where, **fields)

    def _add(self, author: Author, document: Document, update: bytes, spoken: dict[str, Any]) -> MemoryView:
        if read_update(update, document.runs) is None:
            raise HivenodeError("stale", "the note was started afresh since that version; read it again")
        author.append(self._replica, self.subject, self._edit(document, update, spoken))
        return visible(self._replica, self.id)


def _require_room(old: int, new: int) -> None:
    """A merge can pass the limit, and such a note can still be cut down."""
    if new > max(old, limits.NOTE_CHARS):
        raise HivenodeError(
            "too_large",
            f"a note holds {limits.NOTE_CHARS:,} characters at most; split it, and link the parts",
        )


def _halves(changes: list[Splice], old: str) -> list[list[Splice]]:
    if len(changes) > 1:
        return [changes[: len(changes) // 2], changes[len(changes) // 2 :]]
    # One deletion can span the insertions of any number of clients.
    ((start, end, text),) = changes
    gone = old.encode()[start:end].decode()
    assert len(gone) > 1
    middle = start + len(gone[: len(gone) // 2].encode())
    return [[Splice(start, middle, "")], [Splice(middle, end, text)]]
