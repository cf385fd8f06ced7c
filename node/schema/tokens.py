"""The requests and replies for scoped tokens, and for signing in to the dashboard."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits as format_limits
from hivenode.node import limits
from hivenode.node.schema.fields import Name, Project
from hivenode.node.schema.operation import Request, operation


class Token(Struct, kw_only=True):
    id: str
    agent: str
    projects: list[str]
    read_only: bool
    quota: int | None
    created: str
    expires: str | None = None


class NewToken(Token, kw_only=True):
    token: Annotated[str, Meta(description="The secret. It is shown only now.")]


class Tokens(Struct):
    tokens: list[Token]


@operation("token_create", NewToken, writes=True)
class TokenCreate(Request[NewToken], kw_only=True):
    """Make a token for a tool, on this machine or another."""

    agent: Annotated[Name, Meta(description="The only name that it writes under.")]
    projects: Annotated[
        list[Project],
        Meta(
            max_length=format_limits.LINKS,
            description="What it reads and writes. It also reads global memories.",
        ),
    ] = []
    read_only: bool = False
    quota: Annotated[int, Meta(ge=1, le=10**9, description="Writes an hour.")] = limits.TOKEN_WRITES_PER_HOUR
    expires_seconds: Annotated[float, Meta(gt=0, le=limits.TOKEN_SECONDS)] | None = None


@operation("token_list", Tokens, writes=False)
class TokenList(Request[Tokens]):
    """This node's scoped tokens, without their secrets."""


@operation("token_revoke", Token, writes=True)
class TokenRevoke(Request[Token]):
    """End a token at once. What it wrote stays."""

    id: Annotated[Name, Meta(description="The start of its id, or its agent's name.")]


class DashboardCode(Struct):
    code: Annotated[str, Meta(description="Open the node's URL with `/#code=CODE`. It works once.")]


@operation("ui", DashboardCode, writes=True)
class Ui(Request[DashboardCode]):
    """Make a code that signs one browser in to the dashboard."""

    remote: Annotated[bool, Meta(description="The browser is on another machine.")] = False
