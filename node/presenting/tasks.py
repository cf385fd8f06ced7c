"""Tasks as replies: who holds each one now, and who must be told that they do not."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from hivenode.crdt.memory.details import Holding, Signed, TaskDetail
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.work.tasks import holders, is_by
from hivenode.node.access.lens import Lens, Projects, is_among
from hivenode.node.clock import to_iso
from hivenode.node.presenting.block import quoted
from hivenode.node.presenting.memories import Presenter
from hivenode.node.schema.fields import DEFAULT_AGENT, SHORT_ID, Caller
from hivenode.node.schema.work import Claimant, Task, Worker

_W = TypeVar("_W", bound=Worker)


class Asker(NamedTuple):
    """A caller, as its entries would name it."""

    device: bytes
    agent: str
    session: str | None


def asker(lens: Lens, device: bytes, caller: Caller) -> Asker:
    agent = lens.scope.agent or (caller.agent or DEFAULT_AGENT).strip()
    return Asker(lens.replica.authority.seat(device).device, agent, caller.session and caller.session.strip())


def worker(lens: Lens, signed: Signed, shape: type[_W], **more: Any) -> _W:
    return shape(
        agent=signed.agent,
        session=signed.session,
        device=signed.device.hex(),
        device_name=lens.replica.authority.devices[signed.device].name,
        time=to_iso(signed.time_ms),
        **more,
    )


def called(lens: Lens, signed: Signed) -> str:
    return f"{quoted(signed.agent)} on {quoted(lens.replica.authority.devices[signed.device].name)}"


def held_by(lens: Lens, holder: Holding) -> str:
    return f"{called(lens, holder.by)} holds it until {to_iso(holder.until_ms)[:16]}Z"


def _loss(lens: Lens, view: MemoryView, at_ms: int, own: Asker) -> list[str]:
    holder, lost = holders(view, at_ms)
    if not any(is_by(lease.by, *own) for lease in lost) or (holder and is_by(holder.by, *own)):
        return []
    closer = view.detail.closed if isinstance(view.detail, TaskDetail) else None
    reason = (
        held_by(lens, holder)
        if holder
        else f"{called(lens, closer)} has done it"
        if closer
        else "it was released"
    )
    return [f"You lost your claim on task {view.id.hex()[:SHORT_ID]}: {reason}."]


def losses(lens: Lens, at_ms: int, own: Asker) -> Iterator[str]:
    for view in lens.marked(Mark.TASK, "contended"):
        yield from _loss(lens, view, at_ms, own)


def tasks_in(lens: Lens, projects: Projects, mark: str) -> list[MemoryView]:
    """Oldest first."""
    views = (view for view in lens.marked(Mark.TASK, mark) if is_among(view.project, projects))
    return sorted(views, key=lambda view: view.created_ms)


def present_task(presenter: Presenter, view: MemoryView, own: Asker) -> Task:
    lens = presenter.lens
    detail = view.detail if isinstance(view.detail, TaskDetail) else TaskDetail()
    holder, lost = holders(view, presenter.at_ms)

    def claimant(lease: Holding) -> Claimant:
        return worker(lens, lease.by, Claimant, until=to_iso(lease.until_ms))

    return presenter.present(
        view,
        Task,
        status="done" if detail.closed else "claimed" if holder else "open",
        holder=holder and claimant(holder),
        lost=list(map(claimant, lost)),
        done_by=detail.closed and worker(lens, detail.closed, Worker),
        result=detail.result,
        remarks=_loss(lens, view, presenter.at_ms, own),
    )
