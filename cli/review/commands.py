"""The `review` and `audit` commands, which list the memories that need a person's attention."""

from typing import Annotated

from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.memories.render import memory_line
from hivenode.cli.options import LimitOption, ReadOptions
from hivenode.cli.project import named_project, worktree_field
from hivenode.cli.render import preview
from hivenode.cli.review.fixing import finding_lines, settle_each
from hivenode.cli.review.stats import stats_lines
from hivenode.cli.terminal import hint, is_interactive, say
from hivenode.cli.waiting import why_empty
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.review import Audit, Review, ReviewStats

_REASONS = {
    "correction": "A correction that another voice resists",
    "no_reason": "A decision with no reason",
    "vague": "A decision or a task that says nothing",
    "reversal": "A decision that reverses another",
    "capsule": "It came from outside the hive, in a capsule",
    "resembles_forgotten": "It resembles something forgotten",
    "for_review": "Its writer asked for review",
    "taught": "A person taught it through an agent",
    "mined": "A failure that recurs among events",
}


def _left_out(omitted: int) -> list[str]:
    return [f"{omitted:,} more left out; settle these, or raise --limit."] if omitted else []


def review(
    run: Invocation,
    limit: LimitOption = 100,
    project: Annotated[str | None, Option(metavar="NAME", help="Only this project. By default, all.")] = None,
    stats: Annotated[
        bool, Option("--stats", help="Count the verdicts by reason, and show what `owner tune` would do.")
    ] = False,
    rejected: Annotated[bool, Option("--rejected", help="List what the owner's policies rejected.")] = False,
) -> None:
    """List what waits for the owner.

    That is held writes, and corrections that another voice resists.

    \b
    Examples:
      hivenode review    # then `hivenode owner approve ID` or `hivenode owner reject ID`
      hivenode review --stats
    """
    if stats and rejected:
        raise HivenodeError("invalid", "--stats and --rejected are different reports; give one")
    project = named_project(project)
    if stats:
        statistics = run.call(ReviewStats(project=project))
        run.reply(statistics, stats_lines(statistics))
        return
    queue = run.call(Review(limit=limit, project=project, rejected=rejected))
    lines = []
    for item in queue.items:
        lines += [f"{_REASONS.get(item.reason, item.reason)}:", f"  new  {memory_line(item.memory, project)}"]
        lines += [f"  old  {memory_line(old, project)}" for old in item.against]
        lines += [f"  why  {preview(item.memory.why)}"] if item.reason == "mined" and item.memory.why else []
        if taught := item.conversation:
            held = "" if taught.messages else ", whose conversation is not archived here"
            lines.append(
                f"  from {taught.agent} on {taught.device_name}, in the session {taught.session}{held}"
            )
            lines += [f"       {each.role}: {preview(each.text)}" for each in taught.messages]
    nothing = "No policy has rejected anything." if rejected else "Nothing waits for review."
    run.reply(queue, lines + _left_out(queue.omitted) or [why_empty(run, nothing)])
    if queue.items and not run.as_json:
        settling = (
            "Settle each with `hivenode owner approve ID` or `hivenode owner reject ID`, by its new id."
        )
        hint("", "`hivenode owner approve ID` releases one, by its new id." if rejected else settling)


def audit(
    run: Invocation,
    read_options: ReadOptions,
    limit: LimitOption = 100,
    fix: Annotated[
        bool, Option("--fix", help="At a terminal, settle them one by one, with a key each.")
    ] = False,
) -> None:
    """Report the memories that conflict, repeat, or may be out of date.

    It lists conflicts, corrections that link nothing, memories whose code has changed in this checkout,
    volatile facts that nobody has seen for a day, stale memories, old decisions and broken links. Without
    --fix it changes nothing.

    \b
    Examples:
      hivenode audit --all-projects
      hivenode audit --fix
    """
    if fix and (run.as_json or not is_interactive()):
        raise HivenodeError(
            "invalid",
            "--fix asks questions, so it needs a terminal and no --json; leave it out to list the commands",
        )
    read_fields = read_options.fields()
    report = run.call(Audit(limit=limit, worktree=worktree_field(), **read_fields))
    if fix and report.findings:
        settle_each(run, report.findings, read_fields)
        say(*_left_out(report.omitted))
        return
    lines = []
    for finding in report.findings:
        lines += [*finding_lines(finding, read_fields["project"]), f"  `{finding.command}` {finding.advice}"]
    run.reply(report, lines + _left_out(report.omitted) or ["Nothing needs attention."])
