"""Presents tasks: who holds each one, and whether the caller has lost a claim on it."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from hivenode.crdt.tasks.bodies import WorkerName
from hivenode.crdt.tasks.holders import (
    awaiting_offer,
    current_offer,
    holders,
    is_by,
    running_offer,
    unclaimed_dispatch,
)
from hivenode.crdt.tasks.view import HeldLease, MadeOffer, TaskLookup, task_detail
from hivenode.crdt.views.plain_view import Authorship
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.clock import to_iso
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.schema.fields import DEFAULT_AGENT, SHORT_ID, Caller
from hivenode.node.schema.tasks import Assignee, Claimant, Task, Worker
from hivenode.node.text.quoting import quoted

_W = TypeVar("_W", bound=Worker)


class CallerName(NamedTuple):
    """A caller, as its entries would name it."""

    device: bytes
    agent: str
    session: str | None


def caller_name(reader: ScopedReader, device: bytes, caller: Caller) -> CallerName:
    agent = reader.scope.agent or (caller.agent or DEFAULT_AGENT).strip()
    return CallerName(reader.authority.seat(device).device, agent, caller.session and caller.session.strip())


def worker(reader: ScopedReader, author: Authorship, shape: type[_W], **more: Any) -> _W:
    return shape(
        agent=author.agent,
        session=author.session,
        device=author.device.hex(),
        device_name=reader.authority.devices[author.device].name,
        time=to_iso(author.time_ms),
        **more,
    )


def device_name(reader: ScopedReader, device: bytes) -> str:
    """An offer may name a device whose admission has not arrived, or never happened."""
    admitted = reader.authority.devices.get(device)
    return admitted.name if admitted else device.hex()[:12]


def quoted_author(reader: ScopedReader, author: Authorship | WorkerName) -> str:
    """An author's agent and device, quoted for a message that a model will read."""
    return f"{quoted(author.agent)} on {quoted(device_name(reader, author.device))}"


def assignee(
    reader: ScopedReader, to: Authorship | WorkerName, until_ms: int | None, reasons: Iterable[str]
) -> Assignee:
    return Assignee(
        agent=to.agent,
        session=to.session,
        device=to.device.hex(),
        device_name=device_name(reader, to.device),
        until=None if until_ms is None else to_iso(until_ms),
        reasons=list(reasons),
    )


def task_labels(reader: ScopedReader, view: MemoryView, at_ms: int) -> list[str]:
    """What an agent that is shown a task must know, so as not to take another's work."""
    detail, (holder, _), offer = task_detail(view), holders(view, at_ms), running_offer(view, at_ms)
    return [
        *([held_by(reader, holder)] if holder else []),
        *([f"offered to {quoted_author(reader, offer.to)}"] if offer else []),
        *([f"for the person {quoted(detail.person)}, and not for an agent"] if detail.person else []),
        *([f"part of {parent.id.hex()[:SHORT_ID]}"] if (parent := parent_of(reader, view)) else []),
    ]


def parent_of(reader: ScopedReader, view: MemoryView) -> MemoryView | None:
    parent = task_detail(view).parent
    return reader.get(parent) if parent else None


def subtasks_of(reader: ScopedReader, view: MemoryView) -> list[MemoryView]:
    return sorted(reader.look_up(TaskLookup.PARENT, view.id.hex()), key=lambda each: each.created_ms)


def held_by(reader: ScopedReader, holder: HeldLease) -> str:
    return f"{quoted_author(reader, holder.by)} holds it until {to_iso(holder.until_ms)[:16]}Z"


def _loss(reader: ScopedReader, view: MemoryView, at_ms: int, own: CallerName) -> list[str]:
    """A message if the caller's claim on this task was cut short, and otherwise an empty list."""
    holder, lost = holders(view, at_ms)
    if not any(is_by(lease.by, *own) for lease in lost) or (holder and is_by(holder.by, *own)):
        return []
    closer = task_detail(view).closed
    reason = (
        held_by(reader, holder)
        if holder
        else f"{quoted_author(reader, closer)} has done it"
        if closer
        else "it was released"
    )
    return [f"You lost your claim on task {view.id.hex()[:SHORT_ID]}: {reason}."]


def losses(reader: ScopedReader, at_ms: int, own: CallerName) -> Iterator[str]:
    """Yield a message for each task on which the caller has lost its claim."""
    for view in reader.look_up(TaskLookup.STATUS, "contended"):
        yield from _loss(reader, view, at_ms, own)


def offers_to(reader: ScopedReader, own: CallerName, at_ms: int) -> list[tuple[MemoryView, MadeOffer]]:
    """The unclaimed tasks whose current offer went to a worker, the oldest offer first."""
    views = reader.look_up(TaskLookup.DISPATCHED, own.device.hex())
    found = [
        (view, offer) for view in views if (offer := current_offer(view, at_ms)) and is_by(offer.to, *own)
    ]
    return sorted(found, key=lambda pair: pair[1].by.time_ms)


def tasks_in(reader: ScopedReader, projects: Projects, status: str) -> list[MemoryView]:
    """The tasks in these projects that have this status, oldest first."""
    views = (view for view in reader.look_up(TaskLookup.STATUS, status) if is_among(view.project, projects))
    return sorted(views, key=lambda view: view.created_ms)


def present_task(presenter: MemoryPresenter, view: MemoryView, own: CallerName) -> Task:
    reader = presenter.reader
    detail = task_detail(view)
    holder, lost = holders(view, presenter.at_ms)

    offer, parent = running_offer(view, presenter.at_ms), parent_of(reader, view)

    def claimant(lease: HeldLease) -> Claimant:
        return worker(reader, lease.by, Claimant, until=to_iso(lease.until_ms))

    return presenter.present(
        view,
        Task,
        status="done" if detail.closed else "claimed" if holder else "open",
        holder=holder and claimant(holder),
        lost=list(map(claimant, lost)),
        done_by=detail.closed and worker(reader, detail.closed, Worker),
        result=detail.result,
        remarks=_loss(reader, view, presenter.at_ms, own),
        assignee=offer and assignee(reader, offer.to, offer.until_ms, offer.reasons),
        dispatch=_progress(view, presenter.at_ms),
        parent=parent and parent.id.hex(),
        person=detail.person,
    )


def _progress(view: MemoryView, at_ms: int) -> str | None:
    if unclaimed_dispatch(view, at_ms) is None:
        return None
    return (
        "offered" if running_offer(view, at_ms) else "waiting" if awaiting_offer(view, at_ms) else "unwanted"
    )
