"""An item of the inbox before it is shown: only what is needed to count, sort and find it again."""

from collections.abc import Sequence
from typing import NamedTuple

from hivenode.crdt.views.view import MemoryView
from hivenode.node.schema.inbox import Group
from hivenode.node.schema.peers import Device


class Entry(NamedTuple):
    id: str
    group: Group
    reason: str
    since_ms: int
    memories: tuple[bytes, ...] = ()
    # That of its first memory.
    project: str | None = None
    worktree: str | None = None
    device: Device | None = None


def entry_about(group: Group, reason: str, views: Sequence[MemoryView]) -> Entry:
    """A memory can be in several conflicts, so a conflict's id has those of two of its sides."""
    first = views[0]
    name = "-".join(view.id.hex() for view in views[: 2 if group == "conflicts" else 1])
    return Entry(name, group, reason, first.created_ms, tuple(view.id for view in views), first.project)
