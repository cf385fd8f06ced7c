"""The `context` command, which prints the block of memories that an agent would be given."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import QueryArgument, ReadOptions
from hivenode.cli.project import worktree_field, worktree_of
from hivenode.cli.terminal import hint
from hivenode.cli.waiting import why_empty
from hivenode.node.schema.context import Context


def context(
    run: Invocation,
    read_options: ReadOptions,
    query: QueryArgument = None,
    budget: Annotated[int, Option(metavar="CHARS", help="The most characters to give.")] = 4_000,
    proposal: Annotated[
        str | None,
        Option(metavar="ID", help="Add the lessons of related proposals, in the room that is left."),
    ] = None,
    unasked: Annotated[
        bool, Option("--unasked", help="Give only what is likely to help, as a hook does.")
    ] = False,
) -> None:
    """Print what belongs in an agent's context.

    With no query it is a briefing: the handoff for this branch, pins, preferences, open tasks, how to build,
    test and deploy, and what waits. With one, what is most relevant follows the pins and preferences.

    \b
    Example:
      hivenode context "migrate the staging database" --budget 2000
    """
    injected = run.call(
        Context(
            query=" ".join(query) if query else None,
            budget=budget,
            proposal=proposal,
            unasked=unasked,
            worktree=worktree_field(),
            branch=worktree_of(Path())[1],
            # Unlike other reads, a context that merely names no project leaves out the further hives.
            all_projects=read_options.all_projects and not read_options.is_global,
            **read_options.fields(),
        )
    )
    run.reply(injected, injected.text.splitlines())
    if not injected.text and not run.as_json:
        hint(
            "The budget has room for nothing."
            if injected.omitted
            else why_empty(run, "Nothing belongs in context.")
        )
