"""Finds notes by name, and presents them with the links that the caller may see."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.notes.address import NoteAddress, address_of
from hivenode.crdt.notes.links import links_in
from hivenode.crdt.notes.versions import version_of
from hivenode.crdt.notes.view import NoteLookup, NoteView, is_undone_note
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.stored import Listing
from hivenode.crdt.views.view import MemoryView
from hivenode.crdt.views.visibility import require_visible
from hivenode.crdt.wiki.names import wiki_name, wiki_name_of
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.clock import to_iso
from hivenode.node.schema.fields import ReadFields
from hivenode.node.schema.notes import Note, NoteSummary

_S = TypeVar("_S", bound=NoteSummary)
_N = TypeVar("_N", bound=Note)


def note_in(reader: ScopedReader, name: str, project: str | None) -> tuple[NoteAddress, MemoryView | None]:
    """The address of a project's note, and its view if it exists. The project's aliases are tried too."""
    aliases = sorted(reader.project_aliases.group(project) - {project}) if project else []
    addresses = [address_of(reader.hive_id, reader.authority, name, each) for each in (project, *aliases)]
    found = ((address, reader.get_even_if_hidden(address.id)) for address in addresses)
    return next(((address, view) for address, view in found if view), (addresses[0], None))


def find_note(reader: ScopedReader, name: str, read_fields: ReadFields) -> NoteView:
    """Find a note in the caller's project, or else a global one, or else the only other that it may read."""
    projects = reader.projects(read_fields)
    own = None if read_fields.is_global or not read_fields.project else read_fields.project.strip()
    nearest = [note_in(reader, name, each) for each in dict.fromkeys([own, None]) if is_among(each, projects)]
    for _, stored in nearest:
        if stored and not is_undone_note(stored):
            return NoteView.of(require_visible(stored))
    others = [
        view for view in reader.look_up(NoteLookup.NAME, casefolded(name)) if is_among(view.project, projects)
    ]
    if len(others) > 1:
        listed = ", ".join(sorted(str(view.project) for view in others)[:10])
        raise HivenodeError("invalid", f"several projects have that note ({listed}); choose with `--project`")
    if others:
        return NoteView.of(others[0])
    if any(address.generation for address, _ in nearest):
        raise HivenodeError("forgotten", "the owner has erased that note; write a new one under its name")
    raise HivenodeError("not_found", f"there is no note {name!r} here; `hivenode note list` shows them")


def every_note(
    reader: ScopedReader, projects: Projects, is_wanted: Callable[[Listing], bool] = lambda _: True
) -> list[bytes]:
    """The ids of the notes in these projects, sorted by the notes' names. A wiki's records are left out."""
    named = (
        each
        for each in reader.listings(NoteLookup.NAME)
        if is_wanted(each) and (not (name := wiki_name(each.name)) or name.is_page)
    )
    in_order = sorted(named, key=lambda each: (each.name, each.memory))
    return [each.memory for each in in_order if is_among(each.project, projects) and reader.get(each.memory)]


def _reach(reader: ScopedReader, project: str | None) -> Projects:
    """The projects that links from a note in `project` can lead to. A global note's can lead anywhere."""
    return reader.with_global([project]) if project else reader.readable


def broken_links(reader: ScopedReader, projects: Projects) -> Iterator[tuple[bytes, str]]:
    """Yield (the note's id, the linked name) for each link that leads to no note.

    A wiki's links are left to `wiki health`.
    """
    homes: dict[str, list[str | None]] = {}
    for name, project, _ in reader.listings(NoteLookup.NAME):
        homes.setdefault(name, []).append(project)
    for name, project, note in reader.listings(NoteLookup.LINK):
        reach = _reach(reader, project)
        is_broken = is_among(project, projects) and not any(
            is_among(home, reach) for home in homes.get(name, ())
        )
        if is_broken and (view := reader.get(note)) and not wiki_name_of(view):
            yield note, name


def summary(reader: ScopedReader, view: NoteView, shape: type[_S], **more: Any) -> _S:
    detail = view.detail
    return shape(
        id=view.id.hex(),
        name=detail.name,
        project=view.project,
        version=version_of(detail.heads),
        characters=len(view.text),
        edits=detail.edits,
        updated=to_iso(detail.last.time_ms),
        updated_by=detail.last.agent,
        hive=reader.scope.hive,
        **more,
    )


def present_note(
    reader: ScopedReader, view: NoteView, projects: Projects, shape: type[_N], **more: Any
) -> _N:
    """Present a note with its text, its links, and the backlinks from notes in `projects`."""
    linking = reader.look_up(NoteLookup.LINK, casefolded(view.detail.name))
    backlinks = [
        NoteView.of(other).detail.name
        for other in linking
        if other.id != view.id
        and is_among(other.project, projects)
        and is_among(view.project, _reach(reader, other.project))
    ]
    return summary(
        reader, view, shape, text=view.text, links=links_in(view.text), backlinks=sorted(backlinks), **more
    )
