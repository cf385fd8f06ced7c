"""Purging: rewriting the files that still hold the bytes of erased bodies, and then telling the peers.

Theory of operation
-------------------

When an `Erase` act is stored, the replica deletes the bodies that it names, and no read can find them. But
LMDB keeps deleted bytes in its free pages, and the index keeps a dead document's terms in its segment.
Someone who reads the files could still recover the text. `erasing.py` describes the earlier stages.

For example, the owner erases a memory on desk while laptop is offline. Desk purges its files and lists the
act in its card, and `status` says that laptop has yet to confirm. When laptop returns, it receives the act,
purges its own files and lists the act in its card. Once that card reaches desk, the warning ends.

The store counts the bodies that it has ever destroyed, and records how many of them the last complete purge
covered. Whenever the two numbers differ, a purge does this:

1. It rewrites the index's segments that hold dead documents (`Index.scrub`).
2. It drops the texts of the activity log. It copies the store's live values to a new file, and swaps that in
   (`Store.compact`).
3. It deletes the snapshots and the abandoned copies of the store that are in the home.
4. It records the count that it read before step 1.

The record comes last, so a purge that a crash or a full disk interrupts starts again from the beginning. A
body that is destroyed during a purge leaves the numbers different, and so causes another purge.

Every purge, whatever the two numbers, first has the sources drop what has been erased (`Sources.scrub`).

Afterwards, or at once if there was nothing to purge, this device's card names the latest `Erase` acts that it
had before step 1. That confirms those acts and all their ancestors.
"""

import asyncio
import logging
from contextlib import suppress

import lmdb

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.limits import LINKS
from hivenode.crdt.log.entry import GOVERNANCE_LOG
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.replica import Arrivals, Replica
from hivenode.node.access.activity import ActivityLog
from hivenode.node.home.layout import Home
from hivenode.node.peers.cards import CardStore
from hivenode.node.search.index import Index
from hivenode.node.sources.sources import Sources
from hivenode.node.store.commits import Store
from hivenode.node.store.erased_texts import destroyed_texts

# Under this key is the number of bodies that had been destroyed when the last complete purge began.
_PURGED = b"purged"
# Under this key are the latest erases for which the activity log has been cleared.
_LOG_CLEARED = b"activity cleared"
_RETRY_SECONDS = 30

log = logging.getLogger(__name__)


class Purger:
    def __init__(
        self,
        home: Home,
        store: Store,
        index: Index,
        card_store: CardStore,
        activity: ActivityLog,
        sources: Sources,
    ) -> None:
        self._home = home
        self._store = store
        self._index = index
        self._card_store = card_store
        self._activity = activity
        self._sources = sources
        # Both `run` and the `sync` operation call `purge`, and they must take turns.
        self._purging = asyncio.Lock()
        # Set when the authority changes, since the change may be an erase.
        self._is_due = asyncio.Event()
        store.listeners.append(self._on_commit)

    def _on_commit(self, arrivals: Arrivals) -> None:
        if arrivals.destroyed:
            self._sources.withheld.note_erased(self._store, destroyed_texts(arrivals))
        if arrivals.authority_changed:
            self._is_due.set()

    async def run(self) -> None:
        """Purge at the start and after each change of authority. A purge that fails is tried again later."""
        while True:
            self._is_due.clear()
            retry_seconds = None
            try:
                await self.purge()
            except HivenodeError as error:
                log.warning("%s", error)
                retry_seconds = _RETRY_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(retry_seconds):
                    await self._is_due.wait()

    async def purge(self) -> None:
        """Return once no file holds what was erased before the call."""
        async with self._purging:
            with self._store.read() as replica:
                erasures, destroyed = replica.authority.last_erasures, replica.entries.destroyed()
                purged = int.from_bytes(replica.storage.get(Table.LOCAL, _PURGED) or b"")
                latest, cleared = b"".join(erasures), replica.storage.get(Table.LOCAL, _LOG_CLEARED) or b""
            try:
                await self._sources.scrub()
                # An erase that destroys no entry may still be meant for what was typed on this device.
                if latest != cleared or destroyed != purged:
                    await self._activity.erase()
                    await self._store.write(lambda r: r.storage.put(Table.LOCAL, _LOG_CLEARED, latest))
                if destroyed != purged:
                    await self._index.scrub()
                    await self._store.compact()
            except (OSError, lmdb.Error) as error:
                raise HivenodeError(
                    "unavailable",
                    f"erased text is hidden but still on disk ({error}); free as much space as the store "
                    "takes, and the node tries again",
                ) from error
            if destroyed != purged:
                self._home.drop_copies_of_store()
                await self._store.write(lambda r: r.storage.put(Table.LOCAL, _PURGED, destroyed.to_bytes(8)))
            await self._card_store.announce(erasures=list(erasures[-LINKS:]))

    def unconfirmed(self, replica: Replica) -> list[bytes]:
        """The members, perhaps this one among them, that have yet to confirm every erase."""
        authority, entries = replica.authority, replica.entries

        def has_confirmed(device: bytes) -> bool:
            done = entries.reach(GOVERNANCE_LOG, self._card_store.card(device).erasures)
            return all(entries.is_within(done, erasure) for erasure in authority.last_erasures[-LINKS:])

        return [key for key in authority.devices if authority.is_member(key) and not has_confirmed(key)]
