"""The `search` and `show` commands, which find memories and explain one."""

from typing import Annotated, Literal

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.memories.render import explanation, memory_line, passage_lines, score_lines
from hivenode.cli.options import AsOfOption, CallerOptions, IdArgument, LimitOption, ReadOptions
from hivenode.cli.project import worktree_field
from hivenode.node.schema.fields import Kind, Sort, State
from hivenode.node.schema.memories import Search, SearchScope, Show


def search(
    run: Invocation,
    read_options: ReadOptions,
    query: Annotated[
        list[str] | None, Argument(metavar="[QUERY]", help='Words, a "phrase" or a -word to exclude.')
    ] = None,
    where: Annotated[
        str | None,
        Option(
            metavar="EXPRESSION",
            help="A filter on tag, kind, entity, key, agent, path or created, with AND, OR, NOT and prefix*.",
        ),
    ] = None,
    scope: Annotated[
        SearchScope | None,
        Option(
            case_sensitive=False, help="By default, folders and conversations join if no memory fits well."
        ),
    ] = None,
    collection: Annotated[
        str | None, Option(metavar="NAME", help="Only notes in this top-level folder.")
    ] = None,
    path: Annotated[
        str | None, Option("--path", metavar="PATH", help="Only notes at or under this path.")
    ] = None,
    limit: LimitOption = 10,
    offset: Annotated[
        int | None, Option(metavar="N", min=0, help="Skip this many. To page, give it each time, from 0.")
    ] = None,
    sort: Annotated[Sort, Option(help="What puts a memory first.")] = "relevance",
    kind: Annotated[Kind | None, Option(help="Only this kind.")] = None,
    tag: Annotated[
        list[str] | None, Option(metavar="TAG", help="Only with this tag. Repeat it for several.")
    ] = None,
    entity: Annotated[list[str] | None, Option(metavar="NAME", help="Only about this entity.")] = None,
    key: Annotated[str | None, Option(metavar="SLOT", help="Only in this slot.")] = None,
    state: Annotated[
        Literal[State, "all"] | None,
        Option(metavar="STATE", help="Only this state, such as held or superseded, or `all`."),
    ] = None,
    min_confidence: Annotated[float | None, Option(metavar="X", help="At least this confidence.")] = None,
    as_of: AsOfOption = None,
    valid_at: Annotated[str | None, Option(metavar="TIME", help="What held, or will hold, then.")] = None,
    explain: Annotated[bool, Option("--explain", help="Show the parts of each score.")] = False,
) -> None:
    """Find memories, best first.

    It sees the current project and global memories. With no query it lists the newest. A question can say
    "previously", "last month" or "as of 1 March".

    \b
    Examples:
      hivenode search "which port does staging use?"
      hivenode search '"connection pool" -redis' --explain
      hivenode search "what did we try for the login loop last week?"
      hivenode search rollback --scope sources --collection runbooks
      hivenode search deploy --tag ci --min-confidence 0.6
      hivenode search "db port" --state all --all-projects
      hivenode search --where "(tag:db OR path:src/db) AND created:[2026-01 TO 2026-03]"
    """
    read_fields = read_options.fields()
    project = read_fields["project"]
    found = run.call(
        Search(
            query=" ".join(query) if query else None,
            limit=limit,
            offset=offset,
            kind=kind,
            tags=tag or [],
            state=state,
            min_confidence=min_confidence,
            as_of=as_of,
            valid_at=valid_at,
            explain=explain,
            sort=sort,
            entities=entity or [],
            key=key,
            where=where,
            scope=scope,
            collection=collection,
            path=path,
            passages=True,
            worktree=worktree_field(),
            **read_fields,
        )
    )
    lines = [
        line for memory in found.results for line in (memory_line(memory, project), *score_lines(memory))
    ]
    if found.omitted:
        remedy = "narrow the search, or raise --limit" if len(found.results) == limit else "narrow the search"
        if offset is not None:
            remedy = f"go on with --offset {offset + len(found.results)}"
        # Only reading a candidate shows whether it has a phrase.
        is_bound = found.total is None and '"' in " ".join(query or ())
        lines.append(f"{'At most ' * is_bound}{found.omitted:,} more left out; {remedy}.")
    elif not lines and not any(remark.startswith("Warning") for remark in found.remarks):
        lines.append(
            f"Nothing found in {project}; --all-projects looks further." if project else "Nothing found."
        )
    run.reply(found, [*lines, *found.remarks])


def show(run: Invocation, caller: CallerOptions, id: IdArgument, as_of: AsOfOption = None) -> None:
    """Explain a memory: who said it, and what it is linked to. A passage comes with those around it.

    \b
    Examples:
      hivenode show 3fa85f64
      hivenode show 3fa85f64 --as-of 2026-03-01
    """
    memory = run.call(Show(id=id, as_of=as_of, worktree=worktree_field(), **caller.fields()))
    run.reply(memory, passage_lines(memory) if memory.source else explanation(memory))
