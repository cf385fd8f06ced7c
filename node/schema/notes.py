"""Notes: a project's living documents."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.home.layout import FIRST
from hivenode.node.limits import REQUEST_ITEMS
from hivenode.node.schema.fields import Limit, Name, Offset, ProjectWriteFields, ReadFields
from hivenode.node.schema.operation import Request, operation

NEW_NOTE = "0"
Version = Annotated[
    str, Meta(max_length=65 * limits.LINKS, description="From a reply, or `0` for the empty start.")
]
# A merged note can pass the limit, and must still be writable so that it can be cut down.
NoteText = Annotated[str, Meta(max_length=4 * limits.NOTE_CHARS)]


class NoteSummary(Struct, kw_only=True):
    id: str
    name: str
    project: str | None
    version: str
    characters: int
    edits: int
    updated: str
    updated_by: str
    hive: str = FIRST


class Note(NoteSummary, kw_only=True):
    text: str
    links: Annotated[list[str], Meta(description="The names in its `[[links]]`.")]
    backlinks: Annotated[list[str], Meta(description="The notes that link to it.")]


class WrittenNote(Note, kw_only=True):
    redacted: list[str]
    remarks: Annotated[list[str], Meta(description="What the writer should know.")]


class Notes(Struct):
    notes: list[NoteSummary]
    omitted: int


class Revision(Struct, kw_only=True):
    version: Annotated[str, Meta(description="The text as this edit and those before it left it.")]
    time: str
    agent: str
    device_name: str
    why: str | None
    added: Annotated[int, Meta(description="In UTF-16 units.")]
    removed: int
    applied: Annotated[bool, Meta(description="False if it is damaged, or builds on erased text.")]
    entry: str


class Revisions(Struct, kw_only=True):
    name: str
    edits: Annotated[list[Revision], Meta(description="Oldest first.")]
    omitted: Annotated[int, Meta(description="Earlier edits.")]


@operation("note_write", WrittenNote, writes=True)
class NoteWrite(ProjectWriteFields, Request[WrittenNote], kw_only=True):
    """Give a note's whole text. Only what differs from `base` changes, so others' edits survive."""

    name: Name
    text: NoteText
    base: Annotated[Version | None, Meta(description="By default, this node's current text.")] = None


@operation("note_append", WrittenNote, writes=True)
class NoteAppend(ProjectWriteFields, Request[WrittenNote], kw_only=True):
    """Add a line to the end of a note, which is made if need be."""

    name: Name
    text: NoteText


@operation("note_read", Note, writes=False)
class NoteRead(ReadFields, Request[Note], kw_only=True):
    """The project's note of that name, or else the global one."""

    name: Name
    version: Version | None = None


@operation("note_list", Notes, writes=False)
class NoteList(ReadFields, Request[Notes], kw_only=True):
    """Notes, by name."""

    limit: Limit = 100
    offset: Offset = 0
    matching: Annotated[Name | None, Meta(description="Only those whose names have all these words.")] = None
    names: Annotated[
        Annotated[list[str], Meta(max_length=REQUEST_ITEMS)] | None,
        Meta(description="Only those with one of these names, such as a note's `links`."),
    ] = None
    linking_to: Annotated[Name | None, Meta(description="Only those that link to this name.")] = None
    without_wiki: Annotated[bool, Meta(description="Leave out the pages of wikis.")] = False


@operation("note_history", Revisions, writes=False)
class NoteHistory(ReadFields, Request[Revisions], kw_only=True):
    """A note's latest edits."""

    name: Name
    limit: Limit = 100
    offset: Annotated[int, Meta(ge=0, description="Leave out this many of the latest.")] = 0
