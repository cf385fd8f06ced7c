"""Notes by name, with their links, as one caller may see them."""

from collections.abc import Iterator
from typing import Any, TypeVar

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.details import NoteDetail
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.text import folded
from hivenode.crdt.memory.verbs import require_visible
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.notes.links import links_in
from hivenode.crdt.notes.verbs import NamedNote, version_of
from hivenode.node.access.lens import Lens, Projects, is_among
from hivenode.node.clock import to_iso
from hivenode.node.schema.fields import Where
from hivenode.node.schema.notes import Note, NoteSummary

_S = TypeVar("_S", bound=NoteSummary)
_N = TypeVar("_N", bound=Note)


def detail_of(view: MemoryView) -> NoteDetail:
    assert isinstance(view.detail, NoteDetail)
    return view.detail


def note_in(lens: Lens, name: str, project: str | None) -> NamedNote:
    """Under one of the project's other names, if that is where it is."""
    aliases = sorted(lens.project_aliases.group(project) - {project}) if project else []
    notes = [NamedNote(lens.replica, name, each) for each in (project, *aliases)]
    return next((note for note in notes if note.view), notes[0])


def find_note(lens: Lens, name: str, where: Where) -> tuple[NamedNote, MemoryView]:
    projects = lens.projects(where)
    own = None if where.is_global or not where.project else where.project.strip()
    nearest = [note_in(lens, name, each) for each in dict.fromkeys([own, None]) if is_among(each, projects)]
    for note in nearest:
        if note.view:
            return note, require_visible(note.view)
    others = [view for view in lens.marked(Mark.NOTE, folded(name)) if is_among(view.project, projects)]
    if len(others) > 1:
        listed = ", ".join(sorted(str(view.project) for view in others)[:10])
        raise HivenodeError("invalid", f"several projects have that note ({listed}); choose with `--project`")
    if others:
        return NamedNote(lens.replica, name, others[0].project), others[0]
    if any(note.generation for note in nearest):
        raise HivenodeError("forgotten", "the owner has erased that note; write a new one under its name")
    raise HivenodeError("not_found", f"there is no note {name!r} here; `hivenode note list` shows them")


def every_note(lens: Lens, projects: Projects) -> list[bytes]:
    """Their ids, by name."""
    named = lens.replica.views.names(Mark.NOTE)
    return [each[2] for each in sorted(named, key=lambda each: each[::2]) if is_among(each[1], projects)]


def _reach(lens: Lens, project: str | None) -> Projects:
    """Where a note's links can lead. A global note's can lead anywhere."""
    return lens.with_global([project]) if project else lens.readable


def broken_links(lens: Lens, projects: Projects) -> Iterator[tuple[bytes, str]]:
    """(note, name) for each link that leads nowhere."""
    homes: dict[str, list[str | None]] = {}
    for name, project, _ in lens.replica.views.names(Mark.NOTE):
        homes.setdefault(name, []).append(project)
    for name, project, note in lens.replica.views.names(Mark.LINK):
        reach = _reach(lens, project)
        if is_among(project, projects) and not any(is_among(home, reach) for home in homes.get(name, ())):
            yield note, name


def summary(view: MemoryView, shape: type[_S], **more: Any) -> _S:
    detail = detail_of(view)
    return shape(
        id=view.id.hex(),
        name=detail.name,
        project=view.project,
        version=version_of(detail.heads),
        characters=len(view.text),
        edits=detail.edits,
        updated=to_iso(detail.last.time_ms),
        updated_by=detail.last.agent,
        **more,
    )


def whole(lens: Lens, view: MemoryView, projects: Projects, shape: type[_N], **more: Any) -> _N:
    linking = lens.marked(Mark.LINK, folded(detail_of(view).name))
    backlinks = [
        detail_of(other).name
        for other in linking
        if other.id != view.id
        and is_among(other.project, projects)
        and is_among(view.project, _reach(lens, other.project))
    ]
    return summary(
        view, shape, text=view.text, links=links_in(view.text), backlinks=sorted(backlinks), **more
    )
