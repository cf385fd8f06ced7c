"""Adding, listing, claiming, declining and closing tasks."""

from collections.abc import Callable, Iterator

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.lookups import MemoryLookup
from hivenode.crdt.memories.verdicts import verdict_on_hold
from hivenode.crdt.tasks.bodies import Close, Decline, Lease, Reopen, TaskBody
from hivenode.crdt.tasks.holders import current_offer, holders, is_by, running_offer
from hivenode.crdt.tasks.view import task_detail
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.moves import Moves
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.clock import now_ms
from hivenode.node.events.automatic import of_finished_task
from hivenode.node.handlers import handler
from hivenode.node.memories.presenter import MemoryPresenter, kept_from_context, within_budget
from hivenode.node.schema.fields import DEFAULT_AGENT, SHORT_ID, WriteFields, bounded
from hivenode.node.schema.tasks import (
    Task,
    TaskAdd,
    TaskClaim,
    TaskDecline,
    TaskDone,
    TaskList,
    TaskReopen,
    Tasks,
)
from hivenode.node.sources.scoped import ScopedSources
from hivenode.node.tasks.adding import add_task, find_task, set_terms
from hivenode.node.tasks.replies import (
    CallerName,
    caller_name,
    held_by,
    losses,
    offers_to,
    parent_of,
    present_task,
    quoted_author,
    subtasks_of,
    tasks_in,
)

_NAMED = 5
_Step = Callable[[GuardedWriter], tuple[MemoryView, TaskBody | None]]


async def _change_task(request: WriteFields, hive: ScopedHive, step: _Step) -> Task:
    """Run one step on a task in a write, and reply with the task.

    The step returns the task and the event to append, or None for the event if nothing needs to change.
    """

    def write(writer: GuardedWriter) -> Task:
        reader = writer.reader
        view, event = step(writer)
        if event:
            writer.append(view.subject, event)
        view = reader.require(view.id)
        task = present_task(
            MemoryPresenter(reader, now_ms()), view, caller_name(reader, hive.device, request)
        )
        task.remarks += writer.remarks()
        if not view.is_live and view.state != "closed":
            task.remarks.append(f"It is not listed: {kept_from_context(view, now_ms())}.")
        return task

    return await hive.write(request, write)


def _find(reader: ScopedReader, prefix: str) -> MemoryView:
    view = find_task(reader, prefix)
    reader.require_writable(view.project)
    # Adding a task again in the words that the owner rejected would change nothing.
    verdict = verdict_on_hold(reader.entries_of(view.id)) if view.state == "refuted" else None
    if view.is_unreleased or (verdict and not verdict.approves):
        fate = "is held for review" if view.state == "held" else "was rejected"
        raise HivenodeError(
            "conflict",
            f"that task {fate}; add it again in words that say what is to be done, or have it "
            f"released with `hivenode owner approve {view.id.hex()[:SHORT_ID]}`",
        )
    if not view.is_live and view.state != "closed":
        raise HivenodeError("conflict", f"that task is {view.state}; add it again with `hivenode task add`")
    return view


@handler
async def task_add(request: TaskAdd, hive: ScopedHive) -> Task:
    def step(writer: GuardedWriter) -> tuple[MemoryView, TaskBody | None]:
        return set_terms(writer, add_task(writer, request), request, None), None

    return await _change_task(request, hive, step)


@handler
async def task_claim(request: TaskClaim, hive: ScopedHive) -> Task:
    def step(writer: GuardedWriter) -> tuple[MemoryView, TaskBody | None]:
        view = _find(writer.reader, request.id)
        if view.state == "closed":
            raise HivenodeError("conflict", "that task is done; `hivenode task reopen` opens it again")
        holder, _ = holders(view, now_ms())
        own = caller_name(writer.reader, hive.device, request)
        if holder and not is_by(holder.by, *own):
            raise HivenodeError(
                "conflict",
                f"{held_by(writer.reader, holder)}; take another task, or release it with `task reopen`",
            )
        if (offer := running_offer(view, now_ms())) and not is_by(offer.to, *own):
            writer.remark(
                f"It was offered to {quoted_author(writer.reader, offer.to)}, and that offer has ended."
            )
        return view, Lease(memory=view.id, seconds=request.lease_seconds, **writer.common_fields)

    return await _change_task(request, hive, step)


@handler
async def task_done(request: TaskDone, hive: ScopedHive, sources: ScopedSources) -> Task:
    was_open = False

    def step(writer: GuardedWriter) -> tuple[MemoryView, TaskBody | None]:
        nonlocal was_open
        view = _find(writer.reader, request.id)
        if not (was_open := view.state != "closed"):
            writer.remark("It was done already, so nothing was recorded.")
            return view, None
        for remark in _what_is_left(writer.reader, view, caller_name(writer.reader, hive.device, request)):
            writer.remark(remark)
        return view, Close(memory=view.id, **writer.common_fields)

    task = await _change_task(request, hive, step)
    if was_open:
        agent = hive.scope.agent or request.agent or DEFAULT_AGENT
        sources.add_event_later(of_finished_task(task, agent, request.session))
    return task


def _what_is_left(reader: ScopedReader, done: MemoryView, own: CallerName) -> Iterator[str]:
    """What the worker who finishes a task should know of the others."""

    def listed(views: list[MemoryView]) -> str:
        more = f" and {len(views) - _NAMED:,} more" if views[_NAMED:] else ""
        return ", ".join(view.id.hex()[:SHORT_ID] for view in views[:_NAMED]) + more

    if parts := [each for each in subtasks_of(reader, done) if each.is_live]:
        yield f"Some of its subtasks are still open: {listed(parts)}."
    parent = parent_of(reader, done)
    if parent and parent.is_live and [done.id] == [v.id for v in subtasks_of(reader, parent) if v.is_live]:
        yield f"That was the last open subtask of {listed([parent])}, which is still open itself."
    if others := [view for view, _ in offers_to(reader, own, now_ms()) if view.id != done.id]:
        yield f"Also offered to you, and unclaimed: {listed(others)}."


@handler
async def task_decline(request: TaskDecline, hive: ScopedHive) -> Task:
    def step(writer: GuardedWriter) -> tuple[MemoryView, TaskBody | None]:
        reader, at_ms = writer.reader, now_ms()
        view, own = _find(reader, request.id), caller_name(reader, hive.device, request)
        if (holder := holders(view, at_ms)[0]) and is_by(holder.by, *own):
            raise HivenodeError("conflict", "you have claimed it; release it with `hivenode task reopen`")
        offer = current_offer(view, at_ms)
        # A person, who names no agent, can pass any offer on. An agent must not end its successor's.
        if offer and (own.agent == DEFAULT_AGENT or is_by(offer.to, *own)):
            return view, Decline(memory=view.id, **writer.common_fields)
        writer.remark("It is not offered to you, so nothing was recorded.")
        return view, None

    return await _change_task(request, hive, step)


@handler
async def task_reopen(request: TaskReopen, hive: ScopedHive) -> Task:
    def step(writer: GuardedWriter) -> tuple[MemoryView, TaskBody | None]:
        view = _find(writer.reader, request.id)
        is_free = view.is_live and holders(view, now_ms())[0] is None
        return view, None if is_free else Reopen(memory=view.id, **writer.common_fields)

    return await _change_task(request, hive, step)


@handler
async def task_list(request: TaskList, hive: ScopedHive, moves: Moves) -> Tasks:
    def is_wanted(view: MemoryView) -> bool:
        return (not request.for_people or bool(task_detail(view).person)) and moves.stays(view)

    def read(reader: ScopedReader) -> Tasks:
        projects, presenter = reader.projects(request), MemoryPresenter(reader, now_ms())
        closed = tasks_in(reader, projects, "closed")[::-1] if request.all else []
        views, own = tasks_in(reader, projects, "open") + closed, caller_name(reader, hive.device, request)
        views = list(filter(is_wanted, views))
        listed = [
            present_task(presenter, view, own) for view in within_budget(views[: bounded(request.limit)])
        ]
        held = sum(
            (view.kind, view.state) == ("task", "held")
            and is_among(view.project, projects)
            and is_wanted(view)
            for view in reader.look_up(MemoryLookup.AWAITS_REVIEW)
        )
        return Tasks(listed, len(views) - len(listed), list(losses(reader, presenter.at_ms, own)), held)

    return await hive.read_in_thread(read)
