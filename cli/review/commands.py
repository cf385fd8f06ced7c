"""The `review` and `audit` commands, which list the memories that need a person's attention."""

from typing import Annotated

from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.memories.render import memory_line
from hivenode.cli.options import LimitOption, ReadOptions
from hivenode.cli.terminal import hint
from hivenode.cli.waiting import why_empty
from hivenode.node.schema.review import Audit, Review

_REASONS = {
    "correction": "A correction that another voice resists",
    "no_reason": "A decision with no reason",
    "vague": "A decision that says nothing",
    "reversal": "A decision that reverses another",
    "capsule": "It came from outside the hive, in a capsule",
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


def audit(run: Invocation, read_options: ReadOptions, limit: LimitOption = 100) -> None:
    """Report conflicts, broken links, and contested, near-duplicate and stale memories. It changes nothing.

    \b
    Example:
      hivenode audit --all-projects
    """
    read_fields = read_options.fields()
    report = run.call(Audit(limit=limit, **read_fields))
    lines = []
    for finding in report.findings:
        lines += [f"{finding.problem.replace('_', '-').capitalize()}:"]
        lines += [f"  {memory_line(memory, read_fields['project'])}" for memory in finding.memories]
        lines += [f"  `{finding.command}` {finding.advice}"]
    run.reply(report, lines + _left_out(report.omitted) or ["Nothing needs attention."])
