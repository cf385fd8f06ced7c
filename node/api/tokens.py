"""Making, listing and revoking scoped tokens."""

from typing import Any

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.views.replica import Replica
from hivenode.node.access import tokens
from hivenode.node.access.redaction import Redactor
from hivenode.node.access.scope import Scope
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.handlers import admin_handler
from hivenode.node.schema.tokens import (
    NewToken,
    Token,
    TokenCreate,
    TokenList,
    TokenRevoke,
    Tokens,
)
from hivenode.node.store.commits import Store


def _fields(scope: Scope) -> dict[str, Any]:
    return {
        "id": scope.id[:8].hex(),
        "agent": scope.agent,
        "projects": list(scope.projects),
        "read_only": scope.read_only,
        "quota": scope.writes_per_hour,
        "created": to_iso(scope.created_ms),
        "expires": None if scope.expires_ms is None else to_iso(scope.expires_ms),
    }


@admin_handler
async def token_create(request: TokenCreate, store: Store) -> NewToken:
    secret, clean = tokens.new_secret(), Redactor().clean
    projects = tuple(dict.fromkeys(clean(project).strip() for project in request.projects))
    scope = Scope(
        tokens.id_of(secret),
        clean(request.agent).strip(),
        projects,
        request.read_only,
        request.quota,
        now_ms(),
        None if request.expires_seconds is None else now_ms() + round(request.expires_seconds * 1_000),
    )
    await store.write(lambda replica: tokens.add(replica, scope))
    return NewToken(**_fields(scope), token=secret)


@admin_handler
async def token_list(request: TokenList, store: Store) -> Tokens:
    with store.read() as replica:
        return Tokens([Token(**_fields(scope)) for scope in tokens.listed(replica)])


@admin_handler
async def token_revoke(request: TokenRevoke, store: Store) -> Token:
    def remove(replica: Replica) -> Scope:
        wanted = request.id.strip()
        found = [
            s for s in tokens.listed(replica) if s.agent == wanted or s.id.hex().startswith(wanted.lower())
        ]
        if not found:
            raise HivenodeError(
                "not_found", "no token has that id or agent; `hivenode token list` shows them"
            )
        if len(found) > 1:
            raise HivenodeError("invalid", "several tokens fit; give an id from `hivenode token list`")
        tokens.remove(replica, found[0])
        return found[0]

    return Token(**_fields(await store.write(remove)))
