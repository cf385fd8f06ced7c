"""`review`, `audit` and `feed`."""

from typing import Annotated

from typer import Option

from hivenode.cli import daemon
from hivenode.cli.commands.options import LimitOption, Place
from hivenode.cli.commands.waiting import why_empty
from hivenode.cli.invocation import Invocation
from hivenode.cli.render import memory_line
from hivenode.cli.terminal import hint
from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.upkeep import Audit, Event, Feed, Review

_REASONS = {
    "correction": "A correction that another voice resists",
    "no_reason": "A decision with no reason",
    "vague": "A decision that says nothing",
    "reversal": "A decision that reverses another",
    "resembles_forgotten": "It resembles something forgotten",
}


def _left_out(omitted: int) -> list[str]:
    return [f"{omitted:,} more left out; settle these, or raise --limit."] if omitted else []


def review(
    run: Invocation,
    limit: LimitOption = 100,
    project: Annotated[str | None, Option(metavar="NAME", help="Only this project. By default, all.")] = None,
) -> None:
    """List what waits for the owner: held writes, and corrections that another voice resists.

    \b
    Example:
      hivenode review    # then `hivenode owner approve ID` or `hivenode owner reject ID`
    """
    queue = run.call(Review(limit=limit, project=project))
    lines = []
    for item in queue.items:
        lines += [f"{_REASONS.get(item.reason, item.reason)}:", f"  new  {memory_line(item.memory, project)}"]
        lines += [f"  old  {memory_line(old, project)}" for old in item.against]
    run.reply(queue, lines + _left_out(queue.omitted) or [why_empty(run, "Nothing waits for review.")])
    if queue.items and not run.as_json:
        hint("", "Settle each with `hivenode owner approve ID` or `hivenode owner reject ID`, by its new id.")


def audit(run: Invocation, place: Place, limit: LimitOption = 100) -> None:
    """Report conflicts, broken links, and contested, near-duplicate and stale memories. It changes nothing.

    \b
    Example:
      hivenode audit --all-projects
    """
    where = place.fields()
    report = run.call(Audit(limit=limit, **where))
    lines = []
    for finding in report.findings:
        lines += [f"{finding.problem.replace('_', '-').capitalize()}:"]
        lines += [f"  {memory_line(memory, where['project'])}" for memory in finding.memories]
        lines += [f"  `{finding.command}` {finding.advice}"]
    run.reply(report, lines + _left_out(report.omitted) or ["Nothing needs attention."])


def _event_line(event: Event) -> str:
    return f"{event.change:<9}  {memory_line(event.memory, None) if event.memory else event.id[:SHORT_ID]}"


def feed(
    run: Invocation,
    place: Place,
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
    where = place.fields()
    batch = run.call(Feed(after=after, limit=-1 if follow else limit, **where))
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
                run.home, Feed(after=batch.cursor, limit=-1, wait_seconds=limits.FEED_WAIT_SECONDS, **where)
            )
        except HivenodeError as error:
            raise HivenodeError(error.code, f"{error} (to go on: `--after {batch.cursor}`)") from error
