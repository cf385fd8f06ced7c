"""What a task has besides being a memory, and what it can be looked up by."""

from collections.abc import Iterator
from enum import IntEnum

import msgspec

from hivenode.crdt.tasks.bodies import Wanted, WorkerName
from hivenode.crdt.views.lookups import LookupKey
from hivenode.crdt.views.plain_view import Authorship
from hivenode.crdt.views.view import MemoryView


class HeldLease(msgspec.Struct, frozen=True, array_like=True):
    by: Authorship
    until_ms: int


class MadeOffer(msgspec.Struct, frozen=True, array_like=True):
    by: Authorship
    to: WorkerName
    until_ms: int
    reasons: tuple[str, ...]
    is_declined: bool


class Dispatch(msgspec.Struct, frozen=True, array_like=True):
    """A request that the task be offered to agents, and how far that has got."""

    by: Authorship
    wanted: Wanted
    # The latest offers, which are concurrent if there are several. The best ranked comes first.
    offers: tuple[MadeOffer, ...] = ()
    # The workers who have had their turn, or have it now.
    passed: tuple[WorkerName, ...] = ()


class TaskDetail(msgspec.Struct, frozen=True, array_like=True, tag="task"):
    # The leases that stand, which are concurrent if there are several. The best ranked comes first.
    leases: tuple[HeldLease, ...] = ()
    # The leases that another event cut short.
    overridden: tuple[HeldLease, ...] = ()
    # Who closed the task, and the `why` that they gave.
    closed: Authorship | None = None
    result: str | None = None
    parent: bytes | None = None
    person: str | None = None
    dispatch: Dispatch | None = None
    # Once the task is closed, the others who had claimed it.
    unfinished: tuple[WorkerName, ...] = ()


_decode_detail = msgspec.msgpack.Decoder[TaskDetail | None](TaskDetail | None).decode


def task_detail(view: MemoryView) -> TaskDetail:
    """A task's detail. It is empty if the task has only been added, or the view is no task."""
    return (_decode_detail(view.detail) if view.kind == "task" else None) or TaskDetail()


class TaskLookup(IntEnum):
    # `open` or `closed`. Also `contended` if somebody's lease has lost to another event, and for an open task
    # `leased` and `person`.
    STATUS = 12
    # Open tasks that are dispatched: all of them, and by the seat that an offer goes to.
    DISPATCHED = 21
    # Subtasks, by their parent's id.
    PARENT = 22
    # Closed tasks, by `record_key`.
    RECORD = 23


def record_key(device: bytes, agent: str, *, has_finished: bool) -> str:
    return f"{device.hex()} {has_finished:d} {agent}"


def lookup_keys(view: MemoryView) -> Iterator[LookupKey]:
    if not (view.is_live or view.state == "closed"):
        return
    detail = task_detail(view)
    yield TaskLookup.STATUS, "open" if view.is_live else "closed"
    if detail.leases[1:] or detail.overridden:
        yield TaskLookup.STATUS, "contended"
    if detail.parent:
        yield TaskLookup.PARENT, detail.parent.hex()
    if detail.closed:
        yield TaskLookup.RECORD, record_key(detail.closed.device, detail.closed.agent, has_finished=True)
        for worker in detail.unfinished:
            yield TaskLookup.RECORD, record_key(worker.device, worker.agent, has_finished=False)
        return
    if detail.leases:
        yield TaskLookup.STATUS, "leased"
    if detail.person:
        yield TaskLookup.STATUS, "person"
    if detail.dispatch:
        yield TaskLookup.DISPATCHED, ""
        yield from ((TaskLookup.DISPATCHED, offer.to.device.hex()) for offer in detail.dispatch.offers)
