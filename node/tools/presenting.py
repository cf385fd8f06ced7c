"""Tools' links as callers see them."""

from collections.abc import Iterator

from hivenode.crdt.notes.view import NoteView
from hivenode.crdt.tools.view import LinkLookup, LinkView
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.schema.kinds import shown_kind
from hivenode.node.schema.tools import LinkEnd, ToolLink

_TEXT_CHARS = 100


def links_about(reader: ScopedReader, memory: bytes) -> Iterator[tuple[LinkView, MemoryView, MemoryView]]:
    """The links from a memory, and then those to it."""
    for lookup in (LinkLookup.FROM, LinkLookup.TO):
        yield from reader.tool_links(lookup, memory.hex())


def present_link(reader: ScopedReader, link: LinkView, source: MemoryView, target: MemoryView) -> ToolLink:
    return ToolLink(
        id=link.subject.hex(),
        kind=link.kind,
        source=_end(source),
        target=_end(target),
        device_name=reader.authority.devices[link.device].name,
        created=to_iso(link.time_ms),
    )


def _end(view: MemoryView) -> LinkEnd:
    text = NoteView.of(view).detail.name if view.kind == "note" else view.text
    text = " ".join(text[: 2 * _TEXT_CHARS].split())
    return LinkEnd(
        id=view.id.hex(),
        kind=shown_kind(view),
        text=text[:_TEXT_CHARS] + "\u2026" * (len(text) > _TEXT_CHARS),
        state=view.state_at(now_ms()),
        project=view.project,
    )
