"""`remember`, `support` and `retract`."""

import sys
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.commands.options import (
    AgentOption,
    ChannelOption,
    IdArgument,
    ProjectOption,
    RoleOption,
    SessionOption,
    WhyOption,
)
from hivenode.cli.invocation import Invocation
from hivenode.cli.project import current_project
from hivenode.cli.render import memory_line, written_lines
from hivenode.cli.terminal import is_interactive
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.memories import Channel, Remember, Retract, Support, WritableKind


def _how_known(channel: Channel | None) -> Channel | None:
    return channel or ("told" if is_interactive() and sys.stdout.isatty() else None)


def remember(
    run: Invocation,
    text: Annotated[str, Argument(metavar="TEXT", help="One statement that makes sense by itself.")],
    channel: ChannelOption = None,
    kind: Annotated[WritableKind, Option(help="What sort of memory it is.")] = "fact",
    tag: Annotated[list[str] | None, Option(metavar="TAG", help="A label. Repeat it for several.")] = None,
    why: WhyOption = None,
    replaces: Annotated[str | None, Option(metavar="ID", help="The memory that this one corrects.")] = None,
    volatile: Annotated[bool, Option("--volatile", help="It soon goes out of date.")] = False,
    project: ProjectOption = None,
    is_global: Annotated[bool, Option("--global", help="Belong to no project, and be seen in all.")] = False,
    agent: AgentOption = "cli",
    role: RoleOption = "primary",
    session: SessionOption = None,
) -> None:
    """Store a memory.

    Saying it again adds no weight. Another agent or device saying it does.

    \b
    Examples:
      hivenode remember "staging db port is 5433" --channel sense
      hivenode remember "staging db port is 6543" --channel sense --replaces 3fa85f64
      hivenode remember --channel told -- "-Werror stays on in CI"
    """
    if is_global and project is not None:
        raise HivenodeError("invalid", "--global and --project contradict each other; give one")
    memory = run.call(
        Remember(
            text=text,
            channel=_how_known(channel),
            kind=kind,
            tags=tag or [],
            why=why,
            replaces=replaces,
            volatile=volatile,
            project=None if is_global else current_project(project),
            agent=agent,
            role=role,
            session=session,
        )
    )
    lines = list(written_lines(memory))
    if memory.similar:
        lines += ["Similar, in case you meant `support ID` or `--replaces ID`:"]
        lines += [memory_line(other, memory.project) for other in memory.similar]
    run.reply(memory, lines)


def support(
    run: Invocation,
    id: IdArgument,
    channel: ChannelOption = None,
    why: WhyOption = None,
    agent: AgentOption = "cli",
    role: RoleOption = "primary",
    session: SessionOption = None,
) -> None:
    """Stand for a memory that you have found to hold.

    \b
    Example:
      hivenode support 3fa85f64 --channel sense --why "connected just now"
    """
    memory = run.call(
        Support(id=id, channel=_how_known(channel), why=why, agent=agent, role=role, session=session)
    )
    run.reply(memory, written_lines(memory))


def retract(
    run: Invocation,
    id: IdArgument,
    channel: ChannelOption = None,
    why: WhyOption = None,
    agent: AgentOption = "cli",
    role: RoleOption = "primary",
    session: SessionOption = None,
) -> None:
    """Stand against a memory.

    It withdraws this device's support. What other devices saw still counts, so the memory may end up
    contested. If you know the right value, use `remember --replaces` instead.

    \b
    Example:
      hivenode retract 3fa85f64 --channel sense --why "connection refused"
    """
    memory = run.call(
        Retract(id=id, channel=_how_known(channel), why=why, agent=agent, role=role, session=session)
    )
    run.reply(memory, written_lines(memory))
