"""Scoped tokens for tools. They belong to this node alone, and only their hashes are stored."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import digest
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.replica import Replica
from hivenode.node import limits
from hivenode.node.access.scope import Scope
from hivenode.node.clock import now_ms

PREFIX = b"token "
_HOUR_SECONDS = 3_600


class NoValidToken(HivenodeError):
    """The caller has not shown who it is, as against asking for more than it may have."""


def new_secret() -> str:
    return "hvn_" + secrets.token_urlsafe(32)


def id_of(secret: str) -> bytes:
    return digest("token", secret.encode(errors="replace"))


def find(replica: Replica, token_id: bytes) -> Scope | None:
    stored = replica.storage.get(Table.LOCAL, PREFIX + token_id)
    scope = msgspec.msgpack.decode(stored, type=Scope) if stored else None
    return None if scope is None or _has_expired(scope) else scope


def _has_expired(scope: Scope) -> bool:
    return scope.expires_ms is not None and scope.expires_ms <= now_ms()


def listed(replica: Replica) -> list[Scope]:
    scopes = [
        msgspec.msgpack.decode(value, type=Scope) for _, value in replica.storage.scan(Table.LOCAL, PREFIX)
    ]
    return sorted(scopes, key=lambda scope: scope.created_ms)


def add(replica: Replica, scope: Scope) -> None:
    for expired in filter(_has_expired, listed(replica)):
        remove(replica, expired)
    if len(listed(replica)) >= limits.TOKENS:
        raise HivenodeError("quota", f"there are {limits.TOKENS} tokens already; revoke one first")
    replica.storage.put(Table.LOCAL, PREFIX + scope.id, msgspec.msgpack.encode(scope))


def remove(replica: Replica, scope: Scope) -> None:
    replica.storage.delete(Table.LOCAL, PREFIX + scope.id)


class Quotas:
    """How much of its hourly quota of writes each token has used.

    A token can spend a whole hour's writes at once, and earns them back at an even rate. Nothing is stored,
    so restarting the node gives every token its full quota.
    """

    def __init__(self) -> None:
        # For each token, the writes spent and when that was counted. The latest to be counted is last.
        self._spent: dict[bytes, tuple[float, float]] = {}

    @contextmanager
    def spending(self, scope: Scope, writes: int) -> Iterator[None]:
        """Charge a token for the writes in the block, or refuse them. A write that is refused is refunded."""
        quota = scope.writes_per_hour
        if quota is None:
            yield
            return
        if writes > quota:
            raise HivenodeError("quota", f"this token may write {quota:,} times an hour; send fewer at once")
        if (excess := self._add(scope.id, quota, 0) + writes - quota) > 0:
            seconds = excess * _HOUR_SECONDS / quota + 1
            raise HivenodeError(
                "quota", f"this token has used its {quota:,} writes an hour; try again in {seconds:.0f} s"
            )
        self._add(scope.id, quota, writes)
        try:
            yield
        except HivenodeError:
            self._add(scope.id, quota, -writes)
            raise

    def _add(self, token_id: bytes, quota: int, writes: int) -> float:
        now = time.monotonic()
        spent, since = self._spent.pop(token_id, (0.0, now))
        spent = max(max(spent - (now - since) * quota / _HOUR_SECONDS, 0) + writes, 0)
        self._spent[token_id] = spent, now
        # Any token that has been idle for an hour has its whole quota again, and may well be gone.
        while now - self._spent[idlest := next(iter(self._spent))][1] > _HOUR_SECONDS:
            del self._spent[idlest]
        return spent
