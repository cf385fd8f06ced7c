"""Presents tasks: who holds each one, and whether the caller has lost a claim on it."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from hivenode.crdt.tasks.holders import holders, is_by
from hivenode.crdt.tasks.view import HeldLease, TaskLookup, task_detail
from hivenode.crdt.views.plain_view import Authorship
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.clock import to_iso
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.schema.fields import DEFAULT_AGENT, SHORT_ID, Caller
from hivenode.node.schema.tasks import Claimant, Task, Worker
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


def quoted_author(reader: ScopedReader, author: Authorship) -> str:
    """An author's agent and device, quoted for a message that a model will read."""
    return f"{quoted(author.agent)} on {quoted(reader.authority.devices[author.device].name)}"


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


def tasks_in(reader: ScopedReader, projects: Projects, status: str) -> list[MemoryView]:
    """The tasks in these projects that have this status, oldest first."""
    views = (view for view in reader.look_up(TaskLookup.STATUS, status) if is_among(view.project, projects))
    return sorted(views, key=lambda view: view.created_ms)


def present_task(presenter: MemoryPresenter, view: MemoryView, own: CallerName) -> Task:
    reader = presenter.reader
    detail = task_detail(view)
    holder, lost = holders(view, presenter.at_ms)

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
    )
