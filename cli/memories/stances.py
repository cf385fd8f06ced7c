"""The `support`, `retract`, `outcome` and `relate` commands, which take a stance on an existing memory."""

from typing import Annotated, Literal, get_args

import msgspec
from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.memories.render import listing, written_lines
from hivenode.cli.options import FilesOption, IdArgument, WriteOptions
from hivenode.cli.project import current_project, worktree_field
from hivenode.cli.terminal import confirm, counted, is_interactive, say
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.memories import Outcome, Relate, Relation, Retract, RetractMany, Support


def support(run: Invocation, id: IdArgument, write_options: WriteOptions, file: FilesOption = None) -> None:
    """Stand for a memory that you have found to hold.

    If it is about code, this anchors it to that code as it now is in your checkout.

    \b
    Example:
      hivenode support 3fa85f64 --channel sense --why "connected just now"
    """
    memory = run.call(Support(id=id, files=file or [], worktree=worktree_field(), **write_options.fields()))
    run.reply(memory, written_lines(memory))


def relate(
    run: Invocation,
    new: Annotated[str, Argument(metavar="NEW", help="A memory's id, or the start of it.")],
    old: Annotated[str, Argument(metavar="OLD", help="The memory that it bears on.")],
    relation: Annotated[
        Relation, Argument(metavar="RELATION", help=f"One of {', '.join(get_args(Relation))}.")
    ],
    write_options: WriteOptions,
) -> None:
    """Say how one memory bears on another.

    `same` makes them one result, and counts the writer of NEW for OLD. `replaces` corrects OLD. `distinct`
    undoes a wrong match, or dismisses a suspected conflict. `supports`, `contradicts` and `extends` only link
    the two, and change no confidence.

    \b
    Examples:
      hivenode relate 9c1e07b2 3fa85f64 same
      hivenode relate 9c1e07b2 3fa85f64 replaces --channel sense
    """
    fields = write_options.fields()
    # Calling two texts the same is no testimony that they are true, so a terminal gives it no channel.
    fields["channel"] = fields["channel"] if relation == "replaces" else write_options.channel
    memory = run.call(Relate(new=new, old=old, relation=relation, **fields))
    run.reply(memory, written_lines(memory))


def outcome(
    run: Invocation,
    id: Annotated[str, Argument(metavar="DECISION", help="Its id, or the start of it.")],
    result: Annotated[Literal["good", "bad"], Argument(metavar="good|bad", help="How it turned out.")],
    write_options: WriteOptions,
) -> None:
    """Say how a decision turned out.

    Outcomes are scored like confidence. A good one raises the utility of the memories that informed it.

    \b
    Example:
      hivenode outcome 9c1e07b2 good --channel sense --why "p95 halved"
    """
    memory = run.call(Outcome(id=id, result=result, **write_options.fields()))
    run.reply(memory, written_lines(memory))


def retract(
    run: Invocation,
    write_options: WriteOptions,
    id: Annotated[str | None, Argument(metavar="[ID]", help="A memory's id, or the start of it.")] = None,
    by: Annotated[str | None, Option(metavar="AGENT", help="In bulk: what this agent has said.")] = None,
    tag: Annotated[list[str] | None, Option(metavar="TAG", help="In bulk: what has this tag.")] = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="In bulk: what was created from then on.")
    ] = None,
    until: Annotated[
        str | None, Option(metavar="TIME", help="In bulk: what was created before then.")
    ] = None,
    project: Annotated[
        str | None, Option(metavar="NAME", help="In bulk: this project, not the current one.")
    ] = None,
    all_projects: Annotated[bool, Option("--all-projects", help="In bulk: every project.")] = False,
    yes: Annotated[bool, Option("--yes", help="In bulk: do it, rather than preview it.")] = False,
) -> None:
    """Stand against a memory, or against all that pass some filters.

    It withdraws this device's support. What other devices saw still counts, so the memory may end up
    contested. Given an id, it also reaches what says the same in other words. If you know the right value,
    use `remember --replaces` instead.

    \b
    Examples:
      hivenode retract 3fa85f64 --channel sense --why "connection refused"
      hivenode retract --by nightly-bot --since 2026-03-01          # a preview
      hivenode retract --by nightly-bot --since 2026-03-01 --yes
    """
    has_filter = any(value is not None for value in (by, tag or None, since, until))
    if (id is not None) == has_filter:
        raise HivenodeError(
            "invalid", "give an id or, to retract in bulk, some of --by, --tag, --since and --until"
        )
    if id is not None:
        memory = run.call(Retract(id=id, **write_options.fields()))
        run.reply(memory, written_lines(memory))
        return
    scope = None if all_projects else current_project(project)
    request = RetractMany(
        by=by, tags=tag or [], since=since, until=until, project=scope, yes=yes, **write_options.fields()
    )
    done = run.call(request)
    lines, matched = listing(done, scope), counted(done.matched, "memory", "memories")
    if done.matched and not yes and is_interactive() and not run.as_json:
        say(*lines)
        lines = []
        if yes := confirm(f"Retract {matched}?"):
            done = run.call(msgspec.structs.replace(request, yes=True))
    if yes or not done.matched:
        lines.append(f"Retracted {counted(done.retracted, 'memory', 'memories')}.")
    else:
        lines.append(f"Nothing has changed. With --yes, this retracts {matched}.")
    run.reply(done, lines)
