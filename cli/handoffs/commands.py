"""The `handoff` command, which leaves the state of the work for the next session."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import DestinationOptions, WriteOptions
from hivenode.cli.project import worktree_of
from hivenode.cli.terminal import counted
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.handoffs import HandOff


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
