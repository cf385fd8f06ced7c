"""Where the note with a given name is, whether or not anything has been written there."""

from typing import NamedTuple

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.notes.edits import note_subject
from hivenode.crdt.views.naming import memory_id


class NoteAddress(NamedTuple):
    name: str
    project: str | None
    # How many notes of this name have been erased before it.
    generation: int
    subject: bytes

    @property
    def id(self) -> bytes:
        return memory_id(self.subject, "note", None)


def address_of(hive: bytes, authority: Authority, name: str, project: str | None) -> NoteAddress:
    generation = 0
    # An erase is final for a subject, so the name moves on to the next generation's subject.
    while (subject := note_subject(hive, name, project, generation)) in authority.erased_subjects:
        generation += 1
    return NoteAddress(name, project, generation, subject)
