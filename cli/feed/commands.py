"""The `feed` command, which lists changes to memories and can keep waiting for more."""

from typing import Annotated

from typer import Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.memories.render import memory_line
from hivenode.cli.options import LimitOption, ReadOptions
from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.schema.feed import Event, Feed
from hivenode.node.schema.fields import SHORT_ID


def _event_line(event: Event) -> str:
    return f"{event.change:<9}  {memory_line(event.memory, None) if event.memory else event.id[:SHORT_ID]}"


def feed(
    run: Invocation,
    read_options: ReadOptions,
    after: Annotated[
        str, Option(metavar="CURSOR", help="From an earlier reply; `0` or `now` also do.")
    ] = "0",
    follow: Annotated[
        bool, Option("--follow", help="Keep waiting for more. With --json, each line is one event.")
    ] = False,
    limit: LimitOption = 100,
) -> None:
    """List each change to a memory once, in the order in which it reached this node.

    If you keep copies, drop those that it reports as forgotten, erased or removed.

    \b
    Examples:
      hivenode feed --after 0 --json
      hivenode feed --after now --follow
    """
    read_fields = read_options.fields()
    batch = run.call(Feed(after=after, limit=-1 if follow else limit, **read_fields))
    if not follow:
        run.reply(
            batch,
            [*map(_event_line, batch.events), f"{'More' if batch.more else 'Next'}: --after {batch.cursor}"],
        )
        return
    while True:
        for event in batch.events:
            run.reply(event, [_event_line(event)])
        try:
            batch = daemon.call(
                run.home,
                Feed(after=batch.cursor, limit=-1, wait_seconds=limits.FEED_WAIT_SECONDS, **read_fields),
            )
        except HivenodeError as error:
            raise HivenodeError(error.code, f"{error} (to go on: `--after {batch.cursor}`)") from error
