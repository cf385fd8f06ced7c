"""Exporting memories and notes, a page at a time."""

from collections.abc import Iterable

from hivenode.crdt.memories.bodies import CLAIM_KINDS
from hivenode.crdt.notes.view import NoteView
from hivenode.crdt.views.view import MemoryView
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.clock import to_iso
from hivenode.node.handlers import read_handler
from hivenode.node.home.layout import LOCAL
from hivenode.node.memories.presenter import size_of
from hivenode.node.schema.exchange import (
    BATCH_PREFIX,
    Export,
    ExportPage,
    Portable,
)

_PAGE = 1_000


@read_handler
def export(reader: ScopedReader, request: Export) -> ExportPage:
    if request.ids:
        views = [view for view in map(reader.find, request.ids) if is_exported(view)]
        return ExportPage([portable(reader, view) for view in views], None)
    projects, room = reader.projects(request), 20 * limits.RESULT_CHARS
    listed: list[Portable] = []
    for view in reader.all(bytes.fromhex(request.after) if request.after else None):
        if is_among(view.project, projects) and is_exported(view):
            listed.append(portable(reader, view))
            if (room := room - size_of(view) - len(view.text)) < 0 or len(listed) == _PAGE:
                break
    # The cursor and the page's length come from what is listed alone, so they show nothing beyond a scope.
    return ExportPage(listed, listed[-1].id if listed else None)


def is_exported(view: MemoryView) -> bool:
    return view.kind in (*CLAIM_KINDS, "note") and (view.is_live or view.state in ("superseded", "closed"))


def portable(reader: ScopedReader, view: MemoryView) -> Portable:
    def ids(memories: Iterable[bytes]) -> list[str]:
        return [each.id.hex() for each in reader.each(memories) if is_exported(each)]

    first = min(view.belief.voices, key=lambda voice: voice.time_ms, default=None)
    note, origin = NoteView.of(view).detail if view.kind == "note" else None, view.origin
    return Portable(
        id=view.id.hex(),
        kind=view.kind,
        text=view.text,
        name=note.name if note else None,
        project=view.project,
        tags=[tag for tag in view.tags if not tag.startswith(BATCH_PREFIX)],
        entities=list(view.entities),
        key=view.key,
        why=view.why,
        state=view.state,
        volatile=view.volatile,
        valid_from=None if view.valid_from_ms is None else to_iso(view.valid_from_ms),
        valid_until=None if view.valid_until_ms is None else to_iso(view.valid_until_ms),
        # A value that has come back no longer counts as replaced, so there are no cycles.
        replaces=ids(old.id for old in reader.each(view.replaces) if view.id in old.replaced_by),
        informed=ids(sorted({memory for voice in view.informed for memory in voice.memories})),
        instead=next(iter(ids([view.instead] if view.instead else [])), None),
        author=origin.author if origin else first.agent if first else None,
        created=to_iso(origin.time_ms if origin and origin.time_ms is not None else view.created_ms),
        source=origin.source if origin else None,
        local=reader.scope.hive == LOCAL,
    )
