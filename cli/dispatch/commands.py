"""The commands `dispatch`, `task show`, `task board` and `task policy`."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import (
    CallerOptions,
    DestinationOptions,
    LimitOption,
    OffsetOption,
    ProjectOption,
    ReadOptions,
    WriteOptions,
    chosen_project,
    required_span,
)
from hivenode.cli.render import SESSION_CHARS, local_time, more, number, preview
from hivenode.cli.tasks.commands import ParentOption, PersonOption, TagOption, TaskArgument, task_line
from hivenode.cli.terminal import table
from hivenode.cli.waiting import why_empty
from hivenode.crdt import limits
from hivenode.node.schema.dispatch import (
    Board,
    Considered,
    Dispatch,
    Dispatched,
    Receipt,
    RoutingPolicy,
    TaskBoard,
    TaskPolicy,
    Workload,
)
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.lanes import TaskShow
from hivenode.node.schema.presence import System


def dispatch(
    run: Invocation,
    text: Annotated[str, Argument(metavar="TEXT", help="What is to be done.")],
    write_options: WriteOptions,
    destination: DestinationOptions,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say who would get it, and why.")] = False,
    device: Annotated[str | None, Option(metavar="NAME", help="Only on this device.")] = None,
    to: Annotated[str | None, Option(metavar="AGENT", help="Only to an agent of this name.")] = None,
    work_class: Annotated[str | None, Option("--class", metavar="CLASS", help="Only to this class.")] = None,
    system: Annotated[System | None, Option(case_sensitive=False, help="Only on this system.")] = None,
    offer: Annotated[
        str | None, Option(metavar="SPAN", help="How long each agent has to claim it. By default 5m.")
    ] = None,
    tag: TagOption = None,
    parent: ParentOption = None,
    person: PersonOption = None,
) -> None:
    """Offer a task to the best agent that is present, and say why.

    The agent hears at its next hook. If it does not claim the task, the next best is asked. With nobody
    suitable, the task waits until someone comes. Nothing is launched.

    \b
    Example:
      hivenode dispatch "find out why the checkout tests are flaky"
      hivenode dispatch "renew the certificates on desk" --dry-run
    """
    done = run.call(
        Dispatch(
            text=text,
            dry_run=dry_run,
            device=device,
            to=to,
            work_class=work_class,
            system=system,
            offer_seconds=None if offer is None else required_span(offer, "--offer", limits.LEASE_SECONDS),
            tags=tag or [],
            parent=parent,
            person=person,
            **write_options.fields(),
            **destination.fields(),
        )
    )
    run.reply(done, _explanation(done))


def _explanation(done: Dispatched) -> Iterator[str]:
    if done.task:
        yield task_line(done.task)
    if (to := done.assignee) is None:
        yield from (f"{reason[0].upper()}{reason[1:]}." for reason in done.reasons)
    else:
        verb = (
            "It stays with"
            if done.task and done.task.holder
            else "It would go to"
            if done.dry_run
            else "Offered to"
        )
        yield f"{verb} {to.agent} on {to.device_name}:"
        yield from (f"  - {reason}" for reason in done.reasons)
    if done.candidates and (done.dry_run or to is None):
        yield "Present:"
        yield from map(_candidate_line, done.candidates)
    yield from done.remarks


def _candidate_line(each: Considered) -> str:
    score = "no" if each.score is None else number(each.score)
    return f"{score:>7}  {each.agent} on {each.device_name}: {'; '.join(each.reasons)}"


def task_show(
    run: Invocation,
    id: TaskArgument,
    caller: CallerOptions,
    offset: OffsetOption = 0,
    limit: LimitOption = 100,
) -> None:
    """Show a task, who would be offered it next, and its receipts.

    \b
    Example:
      hivenode task show 3fa85f64
    """
    shown = run.call(TaskShow(id=id, offset=offset, limit=limit, **caller.fields()))
    task, receipts = shown.task, [_receipt_line(each, with_reasons=True) for each in shown.receipts]
    sections = {
        "Subtasks": [f"{task.subtasks_done:,} of {task.subtasks:,} are done."] if task.subtasks else [],
        "For the next offer, best first": list(map(_candidate_line, shown.candidates)),
        "Receipts, newest first": receipts + more(shown.omitted),
    }
    lines = [line for title, own in sections.items() if own for line in ("", f"{title}:", *own)]
    run.reply(shown, [task_line(task), *task.remarks, *lines])


def task_board(
    run: Invocation,
    read_options: ReadOptions,
    id: Annotated[str | None, Argument(metavar="[ID]", help="Only this task and its subtasks.")] = None,
    limit: LimitOption = 100,
) -> None:
    """Show who holds what, what waits, the routing policy and the latest receipts.

    \b
    Example:
      hivenode task board
      hivenode task board 3fa85f64
    """
    board = run.call(TaskBoard(id=id, limit=limit, **read_options.fields()))
    heading = ("AGENT", "SESSION", "DEVICE", "CLASS", "SYSTEM", "HOLDS", "OFFERED")
    sections = {
        "Tasks": [*_tree(board), *more(board.omitted)],
        "Agents": table([heading, *map(_row, board.workers)]) if board.workers else [],
        "Policy": list(map(_policy_line, board.policies)),
        "Receipts, newest first": [_receipt_line(each, with_reasons=bool(id)) for each in board.receipts],
    }
    lines = [line for title, own in sections.items() if own for line in ("", f"{title}:", *own)]
    run.reply(board, lines[1:] or [why_empty(run, "No task is open, and no agent is present.")])


def _tree(board: Board) -> Iterator[str]:
    depths: dict[str | None, int] = {}
    for task in board.tasks:
        depths[task.id] = depths.get(task.parent, -1) + 1
        yield task_line(task, depths[task.id])


def _row(worker: Workload) -> tuple[str, ...]:
    tasks = (" ".join(each[:SHORT_ID] for each in own) or "-" for own in (worker.holds, worker.offered))
    name = worker.agent if worker.is_present else f"{worker.agent} (absent)"
    session = (worker.session or "-")[:SESSION_CHARS]
    return name, session, worker.device_name, worker.work_class or "-", worker.system or "-", *tasks


def _receipt_line(receipt: Receipt, *, with_reasons: bool) -> str:
    by, to = receipt.by, receipt.to
    who = f"to {to.agent} on {to.device_name}" if to else f"by {by.agent} on {by.device_name}"
    why = "; ".join(to.reasons) if to and with_reasons else receipt.why
    line = f"{local_time(by.time)}  {receipt.task[:SHORT_ID]}  {receipt.action} {who}"
    return f"{line}: {preview(why)}" if why else line


def _policy_line(policy: RoutingPolicy) -> str:
    device = (
        f"prefers the device {policy.preferred_device}" if policy.preferred_device else "prefers no device"
    )
    agents = f"only {', '.join(policy.allowed_agents)}" if policy.allowed_agents else "any agent"
    return f"{policy.project} {device}, and allows {agents}."


def task_policy(
    run: Invocation,
    prefer: Annotated[
        str | None, Option(metavar="DEVICE", help="The device whose agents come first.")
    ] = None,
    allow: Annotated[
        list[str] | None,
        Option(metavar="AGENT", help="Offer tasks only to this agent. Repeat it for several."),
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Start from no policy.")] = False,
    project: ProjectOption = None,
) -> None:
    """Show or set who is offered a project's tasks, on every device. What you leave out stays.

    \b
    Example:
      hivenode task policy --prefer desk --allow claude --allow codex
    """
    policy = run.call(
        TaskPolicy(
            project=chosen_project(project), preferred_device=prefer, allowed_agents=allow, clear=clear
        )
    )
    run.reply(policy, [_policy_line(policy), *policy.remarks])
