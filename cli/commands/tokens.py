"""The `token` commands, which make, list and revoke scoped tokens."""

from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import required_span
from hivenode.cli.project import named_project
from hivenode.cli.render import local_time
from hivenode.cli.terminal import hint, table
from hivenode.node import limits
from hivenode.node.schema.tokens import Token, TokenCreate, TokenList, TokenRevoke


def token_create(
    run: Invocation,
    agent: Annotated[str, Option(metavar="NAME", help="The only name that it writes under.")],
    project: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only this project. Repeat it for several. By default, all."),
    ] = None,
    read_only: Annotated[bool, Option("--read-only", help="It cannot write.")] = False,
    quota: Annotated[int, Option(metavar="N", help="Writes an hour.")] = limits.TOKEN_WRITES_PER_HOUR,
    expires: Annotated[
        str | None, Option(metavar="SPAN", help="How long it works, such as 2h or 90d.")
    ] = None,
) -> None:
    """Make a token for a tool, a CI job or a container.

    With chosen projects it reads those and global memories, and writes only to those.

    \b
    Example:
      hivenode token create --agent review-bot --project example.com/team/shop --quota 50
    """
    seconds = None if expires is None else required_span(expires, "--expires", limits.TOKEN_SECONDS)
    made = run.call(
        TokenCreate(
            agent=agent,
            projects=[named_project(each) or each for each in project or []],
            read_only=read_only,
            quota=quota,
            expires_seconds=seconds,
        )
    )
    run.reply(made, [made.token])
    hint(f"Token {made.id} is shown only now. Send it as `Authorization: Bearer`, or set HIVENODE_TOKEN.")


def _row(token: Token) -> tuple[str, ...]:
    writes = "none" if token.read_only else f"{token.quota:,} an hour"
    times = local_time(token.created), local_time(token.expires) if token.expires else "never"
    return token.id, token.agent, ", ".join(token.projects) or "all", writes, *times


def token_list(run: Invocation) -> None:
    """List this node's scoped tokens.

    \b
    Example:
      hivenode token list
    """
    found = run.call(TokenList())
    rows = [("ID", "AGENT", "PROJECTS", "WRITES", "CREATED", "EXPIRES"), *map(_row, found.tokens)]
    run.reply(found, table(rows) if found.tokens else ["None yet; see `hivenode token create --help`."])


def token_revoke(
    run: Invocation, id: Annotated[str, Argument(metavar="TOKEN", help="Its id, or its agent's name.")]
) -> None:
    """End a token at once. What it wrote stays; `retract --by` takes that back.

    The tool's settings stay too, for its next token. `hivenode tool clear` deletes them.

    \b
    Example:
      hivenode token revoke review-bot
    """
    token = run.call(TokenRevoke(id))
    run.reply(token, [f"Revoked {token.agent}'s token {token.id}."])
