"""One-time links, and the browsers that have used one. A restart of the node signs them all out.

A browser holds a token and no cookie, since cookies are shared with every other port of the machine.
"""

import secrets

from hivenode.node import limits
from hivenode.node.access.tokens import NoValidToken, id_of
from hivenode.node.clock import steady_ms


class DashboardLogins:
    """A link for this machine works only on loopback, and one for another machine only on the remote API."""

    def __init__(self) -> None:
        # When each secret expires, by its hash and whether it is for another machine.
        self._codes: dict[tuple[bytes, bool], int] = {}
        self._tokens: dict[tuple[bytes, bool], int] = {}

    def new_code(self, *, is_remote: bool) -> str:
        return _issue(self._codes, limits.DASHBOARD_LINK_SECONDS, is_remote)

    def sign_in(self, code: str, *, is_remote: bool) -> str:
        if self._codes.pop((id_of(code), is_remote), 0) <= steady_ms():
            raise NoValidToken(
                "unauthorized", "this link has been used or has expired; run `hivenode ui` again"
            )
        return _issue(self._tokens, limits.DASHBOARD_LOGIN_SECONDS, is_remote)

    def knows(self, token: str, *, is_remote: bool) -> bool:
        return self._tokens.get((id_of(token), is_remote), 0) > steady_ms()


def _issue(held: dict[tuple[bytes, bool], int], seconds: int, is_remote: bool) -> str:
    secret = secrets.token_urlsafe(32)
    held[id_of(secret), is_remote] = steady_ms() + seconds * 1_000
    if len(held) > limits.TOKENS:
        del held[next(iter(held))]
    return secret
