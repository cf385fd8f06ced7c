"""The `task` commands, and `route`, which advises on who should take a task."""

from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import DestinationOptions, LimitOption, ReadOptions, WriteOptions, required_span
from hivenode.cli.render import local_time, more, number, preview
from hivenode.cli.terminal import counted
from hivenode.cli.waiting import why_empty
from hivenode.crdt import limits
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.operation import Request
from hivenode.node.schema.tasks import (
    Route,
    Task,
    TaskAdd,
    TaskClaim,
    TaskDecline,
    TaskDone,
    TaskList,
    TaskReopen,
)

TaskArgument = Annotated[str, Argument(metavar="ID", help="A task's id, or the start of it.")]


ParentOption = Annotated[str | None, Option(metavar="ID", help="The task that it is a part of.")]
PersonOption = Annotated[str | None, Option(metavar="NAME", help="It is for this person, and not an agent.")]
TagOption = Annotated[list[str] | None, Option(metavar="TAG", help="A label. Repeat it for several.")]

_PROGRESS = {"waiting": "waits for a suitable agent", "unwanted": "nobody took it; dispatch it again"}


def task_line(task: Task, depth: int | None = None) -> str:
    """With a `depth`, indentation shows what the task is a part of."""
    notes = [f"for {task.person}"] if task.person else []
    if task.holder:
        notes.append(
            f"{task.holder.agent} on {task.holder.device_name} until {local_time(task.holder.until)}"
        )
    elif task.done_by:
        notes.append(f"{task.done_by.agent} on {task.done_by.device_name}")
    elif to := task.assignee:
        notes.append(f"offered to {to.agent} on {to.device_name} until {local_time(to.until or '')}")
    elif task.dispatch in _PROGRESS:
        notes.append(_PROGRESS[task.dispatch])
    notes += [f"part of {task.parent[:SHORT_ID]}"] if task.parent and not depth else []
    note = f"  [{'; '.join(notes)}]" if notes else ""
    status = task.state if task.state in ("held", "refuted", "superseded") else task.status
    return f"{task.id[:SHORT_ID]}  {status:<7}  {'  ' * (depth or 0)}{preview(task.text)}{note}"


def _change(run: Invocation, request: Request[Task]) -> None:
    task = run.call(request)
    run.reply(task, [task_line(task), *task.remarks])


def task_add(
    run: Invocation,
    text: Annotated[str, Argument(metavar="TEXT", help="What is to be done.")],
    write_options: WriteOptions,
    destination: DestinationOptions,
    tag: TagOption = None,
    parent: ParentOption = None,
    person: PersonOption = None,
) -> None:
    """Add a task. The same text is the same task.

    \b
    Example:
      hivenode task add "move the cron jobs to the new queue"
      hivenode task add "approve the new queue's budget" --parent 3fa85f64 --person owner
    """
    fields = {**write_options.fields(), **destination.fields()}
    _change(run, TaskAdd(text=text, tags=tag or [], parent=parent, person=person, **fields))


def task_list(
    run: Invocation,
    read_options: ReadOptions,
    with_done: Annotated[bool, Option("--all", help="Also those that are done.")] = False,
    for_people: Annotated[bool, Option("--for-people", help="Only those that are for a person.")] = False,
    limit: LimitOption = 100,
) -> None:
    """List the open tasks, and who holds them.

    \b
    Example:
      hivenode task list --all
    """
    found = run.call(TaskList(all=with_done, for_people=for_people, limit=limit, **read_options.fields()))
    lines = [task_line(task) for task in found.tasks] + more(found.omitted) + found.remarks
    lines = lines or [why_empty(run, "No task is open. `hivenode task add TEXT` adds one.")]
    if found.held:
        lines.append(f"Not listed: {counted(found.held, 'task')} held for review. See `hivenode review`.")
    run.reply(found, lines)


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


def task_decline(run: Invocation, id: TaskArgument, write_options: WriteOptions) -> None:
    """Turn down an offer, so that the task goes to the next agent at once.

    Without --agent, it passes on the offer of whoever has it.

    \b
    Example:
      hivenode task decline 3fa85f64 --agent codex --why "no access to staging"
    """
    _change(run, TaskDecline(id=id, **write_options.fields()))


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
