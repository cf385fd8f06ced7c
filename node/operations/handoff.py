"""`handoff`: what the next session should start with."""

from collections.abc import Iterator
from itertools import islice

from hivenode.crdt import limits
from hivenode.crdt.bodies import Handoff
from hivenode.crdt.memory.details import NoteDetail, TaskDetail
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.work.handoffs import handoff_subject
from hivenode.node.access.lens import Lens, Projects, is_among
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.clock import now_ms
from hivenode.node.guard.pen import Pen
from hivenode.node.node import Node
from hivenode.node.operations.reading import search
from hivenode.node.presenting.handoffs import detail_of, latest_handoff
from hivenode.node.presenting.memories import Presenter, kept_from_context, within_budget
from hivenode.node.presenting.tasks import asker, present_task, tasks_in, worker
from hivenode.node.schema.memories import Search
from hivenode.node.schema.work import HandedOver, HandOff, Worker

_DECISIONS = 20
_CHANGES_READ = 5_000


def _touched_ms(view: MemoryView) -> int:
    detail = view.detail
    last = (
        detail.last
        if isinstance(detail, NoteDetail)
        else detail.closed
        if isinstance(detail, TaskDetail)
        else None
    )
    return max([last.time_ms if last else view.created_ms, *(voice.time_ms for voice in view.belief.voices)])


def _changed(lens: Lens, projects: Projects, previous: MemoryView | None) -> Iterator[MemoryView]:
    """What was said after the previous handoff, or reached this node after it. Newest first."""
    views, at_ms = lens.replica.views, now_ms()
    last, since = views.totals().last_change, views.last_change_of(previous.id) if previous else 0
    for number in range(last, max(last - _CHANGES_READ, 0), -1):
        view = (change := views.change(number)) and views.left_by(change)
        if (
            not view
            or view.is_hidden
            or view.kind in ("handoff", "proposal")
            or not is_among(view.project, projects)
        ):
            continue
        is_new = number > since or (previous and _touched_ms(view) > previous.created_ms)
        if is_new and (view.state == "closed" or kept_from_context(view, at_ms) is None):
            yield view


@handler
async def handoff(node: Node, request: HandOff, scope: Scope) -> HandedOver:
    with node.reading(scope) as lens:
        project = Pen(lens, node.author, node.holds, request).project(request)
    newest = Search(kind="decision", sort="recency", limit=_DECISIONS, project=project, is_global=not project)
    decided = [bytes.fromhex(memory.id) for memory in (await search(node, newest, scope)).results]

    def write(lens: Lens) -> HandedOver:
        pen, presenter = Pen(lens, node.author, node.holds, request), Presenter(lens, now_ms())
        projects = lens.with_global([project] if project else [])
        names = lens.project_aliases.group(project) if project else {None}
        previous = latest_handoff(lens, presenter.at_ms, lambda view: view.project in names)
        open_tasks = tasks_in(lens, projects, "open")
        tasks, changed = (
            open_tasks[: limits.LINKS],
            list(islice(_changed(lens, projects, previous), limits.LINKS)),
        )
        if left_out := len(open_tasks) - len(tasks):
            pen.remark(f"{left_out:,} more tasks are open; `hivenode task list` has them all.")
        body = Handoff(
            nonce=node.author.random(16),
            text=pen.clean(request.text) or "",
            project=project,
            to=pen.clean(request.to),
            follows=previous.id if previous else None,
            tasks=tuple(view.id for view in tasks),
            decisions=tuple(decided),
            changed=tuple(view.id for view in changed),
            **pen.spoken,
        )
        pen.require_unforgotten(body.text.splitlines())
        subject = handoff_subject(lens.replica.hive.id, node.author.key, body.nonce)
        node.author.append(lens.replica, subject, body)
        (view,), own = lens.replica.views.under(subject), asker(lens, node.author.key, request)
        return HandedOver(
            id=view.id.hex(),
            text=body.text,
            project=project,
            by=worker(lens, detail_of(view).by, Worker),
            to=body.to,
            tasks=[present_task(presenter, task, own) for task in within_budget(tasks)],
            decisions=presenter.memories(lens.each(decided)),
            changed=presenter.memories(changed),
            remarks=pen.remarks(),
        )

    return await node.write(scope, write)
