"""Adding, listing, claiming and closing tasks."""

from collections.abc import Callable

from hivenode.crdt.bodies import Close, Lease, Reopen, TaskBody
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.verbs import visible
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.replica import Replica
from hivenode.crdt.work.tasks import holders, is_by
from hivenode.node.access.lens import Lens
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.clock import now_ms
from hivenode.node.guard.pen import Pen
from hivenode.node.node import Node
from hivenode.node.presenting.memories import Presenter, kept_from_context, within_budget
from hivenode.node.presenting.tasks import asker, held_by, losses, present_task, tasks_in
from hivenode.node.schema.fields import Speech, bounded
from hivenode.node.schema.memories import Statement
from hivenode.node.schema.work import Task, TaskAdd, TaskClaim, TaskDone, TaskList, TaskReopen, Tasks

_Step = Callable[[Lens, Pen], tuple[MemoryView, TaskBody | None]]


async def _take(node: Node, request: Speech, scope: Scope, step: _Step) -> Task:
    """A step finds the task, and gives the event to add unless it already stands so."""

    def write(lens: Lens) -> Task:
        pen = Pen(lens, node.author, node.holds, request)
        view, event = step(lens, pen)
        if event:
            node.author.append(lens.replica, view.subject, event)
        view = visible(lens.replica, view.id)
        task = present_task(Presenter(lens, now_ms()), view, asker(lens, node.author.key, request))
        task.remarks += pen.remarks()
        if not view.is_live and view.state != "closed":
            task.remarks.append(f"It is not listed: {kept_from_context(view, now_ms())}.")
        return task

    return await node.write(scope, write)


def _find(lens: Lens, prefix: str) -> MemoryView:
    view = lens.find_writable(prefix)
    if view.kind != "task":
        raise HivenodeError("invalid", f"that is a {view.kind}; `hivenode task list` shows the tasks")
    if not view.is_live and view.state != "closed":
        raise HivenodeError("conflict", f"that task is {view.state}; add it again with `hivenode task add`")
    return view


@handler
async def task_add(node: Node, request: TaskAdd, scope: Scope) -> Task:
    def step(lens: Lens, pen: Pen) -> tuple[MemoryView, TaskBody | None]:
        stated = Statement(
            text=request.text, tags=request.tags, project=request.project, is_global=request.is_global
        )
        view = pen.claim(stated, "task")
        return view, Reopen(memory=view.id, **pen.spoken) if view.state == "closed" else None

    return await _take(node, request, scope, step)


@handler
async def task_claim(node: Node, request: TaskClaim, scope: Scope) -> Task:
    def step(lens: Lens, pen: Pen) -> tuple[MemoryView, TaskBody | None]:
        view = _find(lens, request.id)
        if view.state == "closed":
            raise HivenodeError("conflict", "that task is done; `hivenode task reopen` opens it again")
        holder, _ = holders(view, now_ms())
        if holder and not is_by(holder.by, *asker(lens, node.author.key, request)):
            raise HivenodeError(
                "conflict", f"{held_by(lens, holder)}; take another task, or release it with `task reopen`"
            )
        return view, Lease(memory=view.id, seconds=request.lease_seconds, **pen.spoken)

    return await _take(node, request, scope, step)


@handler
async def task_done(node: Node, request: TaskDone, scope: Scope) -> Task:
    def step(lens: Lens, pen: Pen) -> tuple[MemoryView, TaskBody | None]:
        view = _find(lens, request.id)
        if view.state == "closed":
            pen.remark("It was done already, so nothing was recorded.")
        return view, None if view.state == "closed" else Close(memory=view.id, **pen.spoken)

    return await _take(node, request, scope, step)


@handler
async def task_reopen(node: Node, request: TaskReopen, scope: Scope) -> Task:
    def step(lens: Lens, pen: Pen) -> tuple[MemoryView, TaskBody | None]:
        view = _find(lens, request.id)
        is_free = view.is_live and holders(view, now_ms())[0] is None
        return view, None if is_free else Reopen(memory=view.id, **pen.spoken)

    return await _take(node, request, scope, step)


@handler
async def task_list(node: Node, request: TaskList, scope: Scope) -> Tasks:
    def read(replica: Replica) -> Tasks:
        lens = Lens(replica, scope)
        projects, presenter = lens.projects(request), Presenter(lens, now_ms())
        closed = tasks_in(lens, projects, "closed")[::-1] if request.all else []
        views, own = tasks_in(lens, projects, "open") + closed, asker(lens, node.author.key, request)
        listed = [
            present_task(presenter, view, own) for view in within_budget(views[: bounded(request.limit)])
        ]
        return Tasks(listed, len(views) - len(listed), list(losses(lens, presenter.at_ms, own)))

    return await node.store.read_in_thread(read)
