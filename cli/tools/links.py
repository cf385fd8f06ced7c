"""The `tool` commands that make, withdraw and list a program's own links."""

from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import CallerOptions, LimitOption, ReadOptions
from hivenode.cli.terminal import table
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.tools import AddLink, ListLinks, ToolLink, WithdrawLink

SourceArgument = Annotated[str, Argument(metavar="SOURCE", help="The id of a memory, a task or a note.")]
KindArgument = Annotated[
    str, Argument(metavar="KIND", help="TOOL:NAME, or NAME alone in your own namespace.")
]
TargetArgument = Annotated[str, Argument(metavar="TARGET", help="The id of another.")]

_TEXT_CHARS = 40


def _row(link: ToolLink) -> tuple[str, ...]:
    source, target = (
        f"{end.id[:SHORT_ID]}  {end.text[:_TEXT_CHARS]}{'...' * (len(end.text) > _TEXT_CHARS)}"
        for end in (link.source, link.target)
    )
    return source, link.kind, target


def tool_link(
    run: Invocation, source: SourceArgument, kind: KindArgument, target: TargetArgument, caller: CallerOptions
) -> None:
    """Link two memories, with a kind in a tool's own namespace.

    The link syncs, and shows in `show` and `graph`. It changes no state and no confidence.

    \b
    Example:
      hivenode tool link 3fa85f64 planner:blocks 9c1e07b2 --agent planner
    """
    change = run.call(AddLink(source=source, kind=kind, target=target, **caller.fields()))
    run.reply(change, [*table([_row(change.link)] if change.link else []), *change.remarks])


def tool_unlink(
    run: Invocation, source: SourceArgument, kind: KindArgument, target: TargetArgument, caller: CallerOptions
) -> None:
    """Withdraw one of a tool's links.

    \b
    Example:
      hivenode tool unlink 3fa85f64 planner:blocks 9c1e07b2 --agent planner
    """
    change = run.call(WithdrawLink(source=source, kind=kind, target=target, **caller.fields()))
    run.reply(change, [*([f"Withdrew the {change.link.kind} link."] if change.link else []), *change.remarks])


def tool_links(
    run: Invocation,
    read_options: ReadOptions,
    memory: Annotated[str | None, Argument(metavar="[ID]", help="Only those from or to this memory.")] = None,
    kind: Annotated[
        str | None, Option("--kind", metavar="KIND", help="Only this kind, or with `TOOL:` all of a tool's.")
    ] = None,
    after: Annotated[str | None, Option(metavar="LINK", help="Go on after this link's id.")] = None,
    limit: LimitOption = 100,
) -> None:
    """List tools' links.

    \b
    Examples:
      hivenode tool links 3fa85f64
      hivenode tool links --kind planner:blocks --all-projects
    """
    # A memory's links are wanted whichever repository the command runs in.
    fields = read_options.fields()
    if memory:
        fields["project"] = read_options.project
    found = run.call(ListLinks(memory=memory, kind=kind, after=after, limit=limit, **fields))
    lines = table([_row(link) for link in found.links])
    if found.omitted and found.links:
        lines.append(f"{found.omitted:,} more; go on with --after {found.links[-1].id}")
    run.reply(found, lines or ["No link matches."])
