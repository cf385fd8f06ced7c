"""Following the links between memories."""

from collections.abc import Callable

from hivenode.crdt.memories.lookups import MemoryLookup, slot_name
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader

_Getter = Callable[[bytes], MemoryView | None]


def successors(view: MemoryView, get: _Getter) -> list[MemoryView]:
    """The memories that replaced this one, those that replaced them, and so on, nearest first."""
    return _walk(view, get, lambda each: each.replaced_by, limits.CHAIN)


def predecessors(view: MemoryView, get: _Getter, most: int) -> list[MemoryView]:
    return _walk(view, get, lambda each: each.replaces, most)


def _walk(
    start: MemoryView, get: _Getter, step: Callable[[MemoryView], tuple[bytes, ...]], most: int
) -> list[MemoryView]:
    """Follow links breadth first, and return at most `most` memories, without `start`."""
    found, seen = [start], {start.id}
    for view in found:
        for memory in step(view):
            if memory not in seen and len(found) <= most:
                seen.add(memory)
                if linked := get(memory):
                    found.append(linked)
    return found[1:]


def in_slot(reader: ScopedReader, key: str, project: str | None) -> list[MemoryView]:
    """The live memories under a key. Each project has its own slots."""
    names = reader.project_aliases.group(project) if project else {None}
    found = (view for name in names for view in reader.look_up(MemoryLookup.SLOT, slot_name(key, name)))
    return sorted(found, key=lambda view: view.id)


def rivals(reader: ScopedReader, view: MemoryView, at_ms: int) -> list[MemoryView]:
    """The live memories that conflict with this one: they replaced the same memory, or fill the same slot."""
    if not (view.replaces or view.key) or view.replaced_by or view.state_at(at_ms) not in LIVE_STATES:
        return []
    ids = [new for old in reader.each(view.replaces) if view.id in old.replaced_by for new in old.replaced_by]
    found = reader.each(ids) + (in_slot(reader, view.key, view.project) if view.key else [])
    distinct = {
        rival.id: rival for rival in found if rival.state_at(at_ms) in LIVE_STATES and not rival.replaced_by
    }
    return [rival for memory, rival in sorted(distinct.items()) if memory != view.id]
