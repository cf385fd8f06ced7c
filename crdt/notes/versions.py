"""Reading a note as it was. A version lists the note's heads at that time, by the starts of their ids."""

import re

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.storage import GiveWay
from hivenode.crdt.notes.document import NoteDocument
from hivenode.crdt.notes.edits import OrderedEdit, ancestry, read_edit, ready_edits
from hivenode.crdt.views.view_entries import ViewEntries

_VERSION_BYTES = 8


def version_of(heads: tuple[bytes, ...]) -> str:
    return ".".join(head[:_VERSION_BYTES].hex() for head in heads)


class NotAVersion(HivenodeError):
    def __init__(self) -> None:
        super().__init__("invalid", "that is not a version")


def edits_of(entries: ViewEntries) -> list[OrderedEdit]:
    """All the edits that apply to a note, in order."""
    edits = [(entry, edit) for entry in entries.counted() if (edit := read_edit(entries.hive, entry))]
    return ready_edits(entries, entries.authority, edits)[0]


def document_at(steps: list[OrderedEdit], version: str, give_way: GiveWay) -> NoteDocument:
    """The note as it was at a version. The version `0` is the note before its first edit."""
    if version == "0":
        return NoteDocument([])
    prefixes = version.strip().lower().split(".")
    if len(prefixes) > limits.LINKS or not all(re.fullmatch("[0-9a-f]{4,64}", part) for part in prefixes):
        raise NotAVersion
    matches = [[step.id for step in steps if step.id.hex().startswith(part)] for part in prefixes]
    if any(len(ids) != 1 for ids in matches):
        raise HivenodeError("stale", "this note has no such version here; sync, or read it again")
    wanted = ancestry(steps, (ids[0] for ids in matches))
    return NoteDocument([step for step in steps if step.id in wanted], give_way=give_way)
