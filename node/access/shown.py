"""Which memories each session has been shown, and when, so that an echo can be told from evidence.

An agent that reads "The staging port is 5433" and later saves the same in its own words has learnt nothing
new, and must not add weight. So every reply to a named session is noted here, and the records are kept in the
store, since a session can outlive its node.

The records are bounded. Where they cannot tell, as for a session from before they began, the answer is that
the memory was shown: a missed corroboration costs less than a false one.
"""

import asyncio
import hashlib
import logging
from collections.abc import Iterable, Iterator
from functools import partial

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.replica import Replica
from hivenode.node import limits
from hivenode.node.clock import now_ms
from hivenode.node.schema.context import Injected
from hivenode.node.schema.memories import Memory, Written
from hivenode.node.store.commits import Store

_PREFIX, _SINCE_KEY = b"shown to ", b"shown since"
# A session's record is a run of these: the start of a memory's id, and the time when it was first shown.
_ID_BYTES, _TIME_BYTES = 8, 8
_FULL_BYTES = limits.SHOWN_MEMORIES * (_ID_BYTES + _TIME_BYTES)
# Hooks must not wait for the disk, so records are saved a moment later. A crash can lose that much.
_SAVE_SECONDS = 1

log = logging.getLogger(__name__)


class ShownLog:
    """It is changed only on the event loop. Threads may ask `was_shown`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.read() as replica:
            stored = [
                (key[len(_PREFIX) :], value) for key, value in replica.storage.scan(Table.LOCAL, _PREFIX)
            ]
            since = replica.storage.get(Table.LOCAL, _SINCE_KEY)
        # By the hash of the session's name, with the most recently changed last.
        self._records = dict(sorted(stored, key=lambda pair: pair[1][-_TIME_BYTES:]))
        # The records are complete from this time on.
        self._since_ms = int.from_bytes(since) if since else now_ms()
        self._unsaved: set[bytes] = set()
        self._has_news = asyncio.Event()

    def note(self, session: str | None, memories: Iterable[str]) -> None:
        """Record that a session has just been shown the memories with these ids."""
        if not session:
            return
        key, time = _key(session), now_ms().to_bytes(_TIME_BYTES)
        record = self._records.get(key, b"")
        starts = dict.fromkeys(bytes.fromhex(memory)[:_ID_BYTES] for memory in memories)
        fresh = [start + time for start in starts if start not in record]
        if not fresh or len(record) >= _FULL_BYTES:
            return
        self._records[key] = record + b"".join(fresh)
        self._records[key] = self._records.pop(key)
        self._unsaved.add(key)
        if len(self._records) > limits.SHOWN_SESSIONS:
            idlest = next(iter(self._records))
            self._since_ms = max(self._since_ms, int.from_bytes(self._records.pop(idlest)[-_TIME_BYTES:]))
            self._unsaved.add(idlest)
        self._has_news.set()

    def was_shown(self, session: str | None, memories: Iterable[bytes], by_ms: int) -> bool:
        """Whether a session may have been shown any of the memories before a time."""
        if not session:
            return False
        record = self._records.get(_key(session), b"")
        if by_ms < self._since_ms or len(record) >= _FULL_BYTES:
            return True
        places = (record.find(memory[:_ID_BYTES]) for memory in memories)
        times = (record[at + _ID_BYTES :][:_TIME_BYTES] for at in places if at >= 0)
        return any(int.from_bytes(time) <= by_ms for time in times)

    async def run(self) -> None:
        try:
            while True:
                await self._has_news.wait()
                await asyncio.sleep(_SAVE_SECONDS)
                self._has_news.clear()
                await self._save()
        finally:
            await self._save()

    async def _save(self) -> None:
        changed = {key: self._records.get(key) for key in self._unsaved}
        self._unsaved = set()
        if not changed:
            return
        try:
            await self._store.write(partial(_store, changed, self._since_ms))
        except HivenodeError as error:
            log.warning("what sessions were shown could not be saved: %s", error)
            self._unsaved |= changed.keys()


def _key(session: str) -> bytes:
    return hashlib.sha256(session.strip().encode()).digest()[:16]


def _store(changed: dict[bytes, bytes | None], since_ms: int, replica: Replica) -> None:
    replica.storage.put(Table.LOCAL, _SINCE_KEY, since_ms.to_bytes(_TIME_BYTES))
    for key, record in changed.items():
        if record:
            replica.storage.put(Table.LOCAL, _PREFIX + key, record)
        else:
            replica.storage.delete(Table.LOCAL, _PREFIX + key)


def memories_in(reply: object) -> Iterator[str]:
    """The ids of the memories whose text a reply gives, apart from one that the caller has just written."""
    if isinstance(reply, Injected):
        yield from reply.ids
    elif isinstance(reply, Memory) and not isinstance(reply, Written):
        yield reply.id
    members = msgspec.structs.astuple(reply) if isinstance(reply, msgspec.Struct) else reply
    for member in members if isinstance(members, (tuple, list)) else ():
        if isinstance(member, (msgspec.Struct, list)):
            yield from memories_in(member)
