"""The hive as one caller may use it. This is what a handler gets in place of the store."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Protocol, TypeVar

from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.activity import ActivityLog, Record
from hivenode.node.access.holds import Holds
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Scope
from hivenode.node.access.shown import ShownLog
from hivenode.node.access.tokens import Quotas
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.schema.fields import WriteFields
from hivenode.node.store.commits import Store
from hivenode.node.store.scans import visit_in_slices

T = TypeVar("T")


class Commit(Protocol):
    async def __call__(self, job: Callable[[Replica], T]) -> T:
        """Commit a job, unless the device is not admitted or is still refilling a lost store."""


class DeviceStatus(NamedTuple):
    """What every caller may be told if this device cannot take part. `Membership` explains each function."""

    require_ready: Callable[[], None]
    why_memories_are_missing: Callable[[], str | None]
    why_writes_reach_nobody: Callable[[], str | None]
    days_of_silence: Callable[[], list[tuple[str, int]]]
    count_requests_to_join: Callable[[], int]


class ScopedHive:
    def __init__(
        self,
        scope: Scope,
        store: Store,
        commit: Commit,
        author: Author,
        holds: Holds,
        shown: ShownLog,
        activity: ActivityLog,
        quotas: Quotas,
        status: DeviceStatus,
    ) -> None:
        self._scope = scope
        self.device = author.key
        self.status = status
        self._store = store
        self._commit = commit
        self._author = author
        self._holds = holds
        self._shown = shown
        self._activity = activity
        self._quotas = quotas

    @property
    def scope(self) -> Scope:
        return self._scope

    @contextmanager
    def reading(self) -> Iterator[ScopedReader]:
        """A reader for a short read on the event loop. The block must not span an `await`."""
        with self._store.read() as replica:
            yield ScopedReader(replica, self.scope, is_snapshot=True)

    async def read_in_thread(self, job: Callable[[ScopedReader], T]) -> T:
        """Run `job` with a reader, in a thread.

        Use this for any read whose cost grows with what users have stored or with what the caller asks for.
        """
        return await self._store.read_in_thread(
            lambda replica: job(ScopedReader(replica, self.scope, is_snapshot=True))
        )

    async def visit_views(self, visit: Callable[[MemoryView], object]) -> None:
        """Pass each view that the caller can see to a function, in a thread."""

        def after(replica: Replica, last: MemoryView | None) -> Iterator[MemoryView]:
            return ScopedReader(replica, self.scope).all(last.id if last else None)

        await visit_in_slices(self._store, after, lambda replica, view: visit(view))

    async def write(self, fields: WriteFields, job: Callable[[GuardedWriter], T], writes: int = 1) -> T:
        """Commit all that a job writes, or nothing if it raises. It spends `writes` of the token's quota."""

        def guarded(replica: Replica) -> T:
            reader = ScopedReader(replica, self.scope)
            return job(GuardedWriter(replica, reader, self._author, self._holds, self._shown, fields))

        self.scope.require_writing()
        with self._quotas.spending(self.scope, writes):
            return await self._commit(guarded)

    def note_shown(self, session: str | None, memories: Iterable[str]) -> None:
        """Record memories that a session is given as text. The API does it for those in a reply's fields."""
        self._shown.note(session, memories)

    def record_activity(self, record: Record) -> None:
        record.token = self.scope.id
        self._activity.add(record)

    @property
    def is_activity_withheld(self) -> bool:
        """A browser on another machine has no records of its own, and other callers' stay on this one."""
        return self.scope.is_remote and not self.scope.id

    def activity(self) -> Iterator[Record]:
        """The activity log, newest first. A scoped token gets only its own records."""
        if self.is_activity_withheld:
            return iter(())
        return (each for each in self._activity.newest_first() if self.scope.id in (b"", each.token))

    def use_counts(self) -> Mapping[bytes, int]:
        """How many sessions on this device have used each memory. The ids may be outside the scope."""
        return self._activity.use_counts()

    def commit_signal(self) -> asyncio.Event:
        """An event that is set by the next commit that adds something."""
        return self._store.commit_signal()
