"""The commands `handoff`, which leaves the state of the work for the next session, and `handoffs`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import DestinationOptions, LimitOption, OffsetOption, ReadOptions, WriteOptions
from hivenode.cli.project import worktree_of
from hivenode.cli.render import local_time, more, preview
from hivenode.cli.terminal import counted
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.handoffs import HandOff, HandoffList, ListedHandoff


def handoff(
    run: Invocation,
    write_options: WriteOptions,
    destination: DestinationOptions,
    text: Annotated[str, Argument(metavar="[TEXT]", help="Where you left off.")] = "",
    to: Annotated[str | None, Option(metavar="AGENT", help="Other agents are then not shown it.")] = None,
) -> None:
    """Leave the open tasks, current decisions and recent changes for the next session.

    Its `context` starts with them, on any device that is on this branch. Tasks that you hold are released.

    \b
    Example:
      hivenode handoff "the migration is written, and not yet run on staging" --to codex
    """
    branch = worktree_of(Path())[1]
    left = run.call(
        HandOff(text=text, to=to, branch=branch, **write_options.fields(), **destination.fields())
    )
    counts = [counted(len(left.tasks), "open task"), counted(len(left.decisions), "decision")]
    line = f"{left.id[:SHORT_ID]}  Left {', '.join(counts)} and {counted(len(left.changed), 'change')}"
    place = f" on {left.branch}" if left.branch else ""
    released = [f"Released {counted(len(left.released), 'claim')}."] if left.released else []
    run.reply(left, [f"{line} for {left.to or 'the next session'}{place}.", *released, *left.remarks])


def handoffs(
    run: Invocation,
    read_options: ReadOptions,
    with_old: Annotated[bool, Option("--all", help="Also those that are replaced or expired.")] = False,
    offset: OffsetOption = 0,
    limit: LimitOption = 20,
) -> None:
    """List the handoffs that sessions start with, newest first.

    \b
    Example:
      hivenode handoffs --all
    """
    found = run.call(HandoffList(all=with_old, offset=offset, limit=limit, **read_options.fields()))
    lines = [line for each in found.handoffs for line in _listed_lines(each)] + more(found.omitted)
    run.reply(found, lines or ["No handoff is waiting. `hivenode handoff TEXT` leaves one."])


def _listed_lines(left: ListedHandoff) -> list[str]:
    people = f"from {left.by.agent} on {left.by.device_name}" + (f" to {left.to}" if left.to else "")
    place = (left.project or "global") + (f" on {left.branch}" if left.branch else "")
    return [
        f"{left.id[:SHORT_ID]}  {left.standing:<8}  {local_time(left.by.time)}  {people}, {place}",
        f"    {preview(left.text)}",
    ]
