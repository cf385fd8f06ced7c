"""A note's view, from its edits."""

from collections.abc import Sequence

from hivenode.crdt.log.entry import Entry
from hivenode.crdt.notes.bodies import Edit
from hivenode.crdt.notes.document import NoteDocument
from hivenode.crdt.notes.edits import note_subject, ready_edits
from hivenode.crdt.views.fold import Fold, FoldInput


def subject_for(hive: bytes, entry: Entry, edit: Edit) -> bytes:
    return note_subject(hive, edit.name, edit.project, edit.generation)


def fold_note(inputs: FoldInput, decoded: Sequence[tuple[Entry, Edit]], fold: Fold) -> Fold:
    """Add the note's view.

    Every edit matters for good, so the fold keeps the document as a checkpoint, and keeps no edit by id.
    """
    document = inputs.checkpoint
    if not isinstance(document, NoteDocument):
        steps, lacking = ready_edits(inputs.entries, inputs.authority, decoded)
        document = NoteDocument(steps, lacking, give_way=inputs.entries.give_way)
    if note := document.view():
        fold.views.append(inputs.with_rulings(note))
    fold.checkpoint = document
    return fold
