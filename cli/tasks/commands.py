"""The `task` commands, and `route`, which advises on who should take a task."""

from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import DestinationOptions, LimitOption, ReadOptions, WriteOptions, required_span
from hivenode.cli.render import local_time, more, number, preview
from hivenode.cli.waiting import why_empty
from hivenode.crdt import limits
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.tasks import Route, Task, TaskAdd, TaskClaim, TaskDone, TaskList, TaskReopen

TaskArgument = Annotated[str, Argument(metavar="ID", help="A task's id, or the start of it.")]


def _lines(task: Task) -> list[str]:
    who = task.holder or task.done_by
    until = f" until {local_time(task.holder.until)}" if task.holder else ""
    note = f"  [{who.agent} on {who.device_name}{until}]" if who else ""
    return [f"{task.id[:SHORT_ID]}  {task.status:<7}  {preview(task.text)}{note}", *task.remarks]


def _change(run: Invocation, request: TaskAdd | TaskClaim | TaskDone | TaskReopen) -> None:
    task = run.call(request)
    run.reply(task, _lines(task))


def task_add(
    run: Invocation,
    text: Annotated[str, Argument(metavar="TEXT", help="What is to be done.")],
    write_options: WriteOptions,
    destination: DestinationOptions,
    tag: Annotated[list[str] | None, Option(metavar="TAG", help="A label. Repeat it for several.")] = None,
) -> None:
    """Add a task. The same text is the same task.

    \b
    Example:
      hivenode task add "move the cron jobs to the new queue"
    """
    _change(run, TaskAdd(text=text, tags=tag or [], **write_options.fields(), **destination.fields()))


def task_list(
    run: Invocation,
    read_options: ReadOptions,
    with_done: Annotated[bool, Option("--all", help="Also those that are done.")] = False,
    limit: LimitOption = 100,
) -> None:
    """List the open tasks, and who holds them.

    \b
    Example:
      hivenode task list --all
    """
    found = run.call(TaskList(all=with_done, limit=limit, **read_options.fields()))
    lines = [_lines(task)[0] for task in found.tasks] + more(found.omitted) + found.remarks
    run.reply(found, lines or [why_empty(run, "No task is open. `hivenode task add TEXT` adds one.")])


def task_claim(
    run: Invocation,
    id: TaskArgument,
    write_options: WriteOptions,
    lease: Annotated[str, Option(metavar="SPAN", help="How long it is yours, such as 30m or 2d.")] = "1h",
) -> None:
    """Take a task for a while. Claim it again to renew.

    If another device claimed it at the same time, one of you loses, and `context` and `task list` say so.

    \b
    Example:
      hivenode task claim 3fa85f64 --agent codex --lease 2h
    """
    _change(
        run,
        TaskClaim(
            id=id,
            lease_seconds=required_span(lease, "--lease", limits.LEASE_SECONDS),
            **write_options.fields(),
        ),
    )


def task_done(run: Invocation, id: TaskArgument, write_options: WriteOptions) -> None:
    """Close a task.

    \b
    Example:
      hivenode task done 3fa85f64 --why "merged in 9c1e07b"
    """
    _change(run, TaskDone(id=id, **write_options.fields()))


def task_reopen(run: Invocation, id: TaskArgument, write_options: WriteOptions) -> None:
    """Open a task that is done, or release its claim.

    \b
    Example:
      hivenode task reopen 3fa85f64
    """
    _change(run, TaskReopen(id=id, **write_options.fields()))


def route(
    run: Invocation,
    text: Annotated[str, Argument(metavar="TEXT", help="What is to be done.")],
    read_options: ReadOptions,
    limit: LimitOption = 10,
) -> None:
    """Rank the agents by what they know about a task, and whether they are present. It only advises.

    \b
    Example:
      hivenode route "speed up the postgres backups"
    """
    found = run.call(Route(text=text, limit=limit, **read_options.fields()))
    lines = []
    for each in found.agents:
        lines += [f"{number(each.score):>6}  {each.agent} on {', '.join(each.devices)}"]
        lines += [f"        {reason}" for reason in each.reasons]
    run.reply(found, lines or ["No agent is present, or has said anything about that."])
