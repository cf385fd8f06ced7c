"""The `activity`, `sessions`, `usage` and `used` commands."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import CallerOptions, LimitOption, ReadOptions
from hivenode.cli.render import SESSION_CHARS, local_time, more, preview
from hivenode.cli.terminal import counted, table
from hivenode.node.schema.activity import Activity, ActivityItem, LogSpan, SessionList, Usage, Used
from hivenode.node.schema.fields import SHORT_ID

_LISTED_RESULTS = 3


def activity(
    run: Invocation,
    read_options: ReadOptions,
    fails: Annotated[
        bool, Option("--fails", help="Only refusals, held writes and searches that found nothing.")
    ] = False,
    of_session: Annotated[
        str | None, Option(metavar="ID", help="Only the sessions whose ids start so.")
    ] = None,
    limit: LimitOption = 30,
) -> None:
    """Show what agents wrote, searched for and were given on this device, and why.

    The newest is first. The log stays on this device.

    \b
    Examples:
      hivenode activity
      hivenode activity --fails --all-projects
    """
    found = run.call(Activity(fails=fails, of_session=of_session, limit=limit, **read_options.fields()))
    lines = [line for item in found.items for line in _lines(item)]
    run.reply(
        found, [*lines, *more(found.omitted)] or ["Nothing has failed." if fails else "No activity yet."]
    )


def _lines(item: ActivityItem) -> Iterator[str]:
    who = " ".join(filter(None, (item.agent, (item.session or "")[:SESSION_CHARS], item.subagent)))
    asked = f'  "{item.text}"' if item.text else ""
    nothing = "" if item.memories or item.error else "  (nothing)"
    yield f"{local_time(item.time)}  {who}  {item.operation}{asked}{nothing}"
    if item.error:
        yield f"    {item.error.code}: {item.error.message or '(erased)'}"
    listed = [each for at, each in enumerate(item.memories) if each.why or at < _LISTED_RESULTS]
    for memory in listed:
        why = f"[{memory.why}]  " if memory.why else ""
        yield f"    {memory.id[:SHORT_ID]}  {why}{' '.join((memory.text or '(gone)').split())}"
    if unlisted := len(item.memories) - len(listed):
        yield f"    and {unlisted} more"


def sessions(run: Invocation, read_options: ReadOptions, limit: LimitOption = 30) -> None:
    """List the agents' sessions on this device, with how much each was given and saved.

    `hivenode activity --of-session ID` shows one of them.

    \b
    Example:
      hivenode sessions --all-projects
    """
    found = run.call(SessionList(limit=limit, **read_options.fields()))
    rows = [
        (
            local_time(each.last),
            each.agent,
            (each.session or "(no session)")[:SESSION_CHARS],
            f"given {each.given}, saved {each.saved}, used {each.used}",
            preview(each.first_prompt or ""),
        )
        for each in found.sessions
    ]
    run.reply(found, [*(table(rows) if rows else ()), *more(found.omitted)] or ["No sessions yet."])


def _reach(log: LogSpan) -> str:
    return f"on {log.device_name}" + (f" since {local_time(log.since)}" if log.since else "")


def usage(
    run: Invocation,
    read_options: ReadOptions,
    never: Annotated[bool, Option("--never", help="Those that were never used, oldest first.")] = False,
    limit: LimitOption = 30,
) -> None:
    """Show which memories agents use most on this device, or never use.

    A memory counts if a session was given it, found it by searching, or reported it with `used`. Each number
    is of sessions, and goes back as far as the activity log does.

    \b
    Examples:
      hivenode usage
      hivenode usage --never --all-projects
    """
    found = run.call(Usage(never=never, limit=limit, **read_options.fields()))
    rows = [
        (
            each.memory.id[:SHORT_ID],
            local_time(each.memory.created)
            if never
            else f"used {each.used}, given {each.given}, found {each.found}",
            preview(each.memory.text),
        )
        for each in found.memories
    ]
    live = counted(found.read + found.never, "live memory", "live memories")
    heading = f"Of {live}, {found.never:,} had no use {_reach(found.log)}."
    run.reply(found, [heading, *(table(rows) if rows else ()), *more(found.omitted)])


def used(
    run: Invocation, caller: CallerOptions, ids: Annotated[list[str], Argument(metavar="ID...")]
) -> None:
    """Say which memories helped with the work.

    They rank a little higher on this device. It adds no confidence: `support` does that.

    \b
    Example:
      hivenode used 3fa85f64 9c1b07e2
    """
    reply = run.call(Used(ids=ids, **caller.fields()))
    run.reply(reply, [f"Recorded the use of {counted(len(reply.ids), 'memory', 'memories')}."])
