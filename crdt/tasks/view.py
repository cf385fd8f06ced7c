"""What a task has besides being a memory, and what it can be looked up by."""

from collections.abc import Iterator
from enum import IntEnum

import msgspec

from hivenode.crdt.views.lookups import LookupKey
from hivenode.crdt.views.plain_view import Authorship
from hivenode.crdt.views.view import MemoryView


class HeldLease(msgspec.Struct, frozen=True, array_like=True):
    by: Authorship
    until_ms: int


class TaskDetail(msgspec.Struct, frozen=True, array_like=True, tag="task"):
    # The leases that stand, which are concurrent if there are several. The best ranked comes first.
    leases: tuple[HeldLease, ...] = ()
    # The leases that another event cut short.
    overridden: tuple[HeldLease, ...] = ()
    # Who closed the task, and the `why` that they gave.
    closed: Authorship | None = None
    result: str | None = None


_decode_detail = msgspec.msgpack.Decoder[TaskDetail | None](TaskDetail | None).decode


def task_detail(view: MemoryView) -> TaskDetail:
    """A task's detail. It is empty if nobody has claimed or closed the task, or the view is no task."""
    return (_decode_detail(view.detail) if view.kind == "task" else None) or TaskDetail()


class TaskLookup(IntEnum):
    # `open` or `closed`, and also `contended` if somebody's lease has lost to another event.
    STATUS = 12


def lookup_keys(view: MemoryView) -> Iterator[LookupKey]:
    if view.is_live or view.state == "closed":
        yield TaskLookup.STATUS, "open" if view.is_live else "closed"
        detail = task_detail(view)
        if detail.leases[1:] or detail.overridden:
            yield TaskLookup.STATUS, "contended"
