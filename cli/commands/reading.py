"""`search` and `show`."""

from typing import Annotated, Literal

from typer import Argument, Option

from hivenode.cli.commands.options import AsOfOption, IdArgument, ProjectOption
from hivenode.cli.invocation import Invocation
from hivenode.cli.project import current_project
from hivenode.cli.render import explanation, memory_line
from hivenode.crdt import limits
from hivenode.node.schema.memories import Kind, Search, Show, State


def search(
    run: Invocation,
    query: Annotated[list[str] | None, Argument(metavar="[QUERY]", help="Plain words or a question.")] = None,
    limit: Annotated[int, Option(metavar="N", help=f"At most this many, up to {limits.RESULTS:,}.")] = 10,
    kind: Annotated[Kind | None, Option(help="Only this kind.")] = None,
    tag: Annotated[
        list[str] | None, Option(metavar="TAG", help="Only with this tag. Repeat it for several.")
    ] = None,
    state: Annotated[
        Literal[State, "all"] | None,
        Option(metavar="STATE", help="Only this state, such as superseded or refuted, or `all`."),
    ] = None,
    min_confidence: Annotated[float | None, Option(metavar="X", help="At least this confidence.")] = None,
    as_of: AsOfOption = None,
    project: ProjectOption = None,
    all_projects: Annotated[bool, Option("--all-projects", help="Search every project.")] = False,
    is_global: Annotated[bool, Option("--global", help="Only memories with no project.")] = False,
) -> None:
    """Find memories, best first.

    It sees the current project and global memories. With no query it lists the newest.

    \b
    Examples:
      hivenode search "which port does staging use?"
      hivenode search deploy --tag ci --min-confidence 0.6
      hivenode search "db port" --state all --all-projects
    """
    scope = None if all_projects or is_global else current_project(project)
    found = run.call(
        Search(
            query=" ".join(query) if query else None,
            limit=limit,
            kind=kind,
            tags=tag or [],
            state=state,
            min_confidence=min_confidence,
            as_of=as_of,
            project=scope,
            is_global=is_global,
        )
    )
    lines = [memory_line(memory, scope) for memory in found.results]
    if found.omitted:
        remedy = "narrow the search, or raise --limit" if len(lines) == limit else "narrow the search"
        lines.append(f"{found.omitted:,} more left out; {remedy}.")
    elif not lines:
        lines.append(
            f"Nothing found in {scope}; --all-projects looks further." if scope else "Nothing found."
        )
    run.reply(found, lines)


def show(run: Invocation, id: IdArgument, as_of: AsOfOption = None) -> None:
    """Explain a memory: who said it, how they know, and the arithmetic.

    \b
    Examples:
      hivenode show 3fa85f64
      hivenode show 3fa85f64 --as-of 2026-03-01
    """
    memory = run.call(Show(id=id, as_of=as_of))
    run.reply(memory, explanation(memory))
