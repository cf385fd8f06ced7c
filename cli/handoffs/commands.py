"""The `handoff` command, which leaves the state of the work for the next session."""

from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import DestinationOptions, WriteOptions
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

    Its `context` starts with them, on any device.

    \b
    Example:
      hivenode handoff "the migration is written, and not yet run on staging" --to codex
    """
    left = run.call(HandOff(text=text, to=to, **write_options.fields(), **destination.fields()))
    counts = [counted(len(left.tasks), "open task"), counted(len(left.decisions), "decision")]
    line = f"{left.id[:SHORT_ID]}  Left {', '.join(counts)} and {counted(len(left.changed), 'change')}"
    run.reply(left, [f"{line} for {left.to or 'the next session'}.", *left.remarks])
