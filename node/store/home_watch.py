"""What a running node does when its home is changed from outside.

| Change | The node |
|---|---|
| `node.lock` or `api.json` is deleted, replaced or damaged | Makes it again |
| The home or the store is moved or replaced | Stops. The next command starts a node on what is there. |
| The store is deleted, and `device.json` is not | Writes the store again from its open file, and stops |
| A killed `backup` or `restore` left its folder | Deletes it |
"""

import asyncio
import logging
import os
from contextlib import suppress

import lmdb

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import is_full_disk
from hivenode.node.home.layout import Endpoint, Home
from hivenode.node.home.node_lock import NodeLock
from hivenode.node.home.scratch import RESTORING, remove_abandoned_scratch, scratch_folder, scratch_folders
from hivenode.node.store.anchored_store import AnchoredStore

_LOOK_SECONDS = 0.25
# A missing file may be the start of `rm -r` on the whole home, which making the file again would hinder.
_SECOND_LOOK_SECONDS = 0.05

log = logging.getLogger(__name__)


class HomeWatch:
    def __init__(self, home: Home, lock: NodeLock, store: AnchoredStore) -> None:
        self._home = home
        self._lock = lock
        self._store = store
        # What `api.json` must say, while the node serves.
        self._endpoint: Endpoint | None = None
        self._clearing: asyncio.Task[None] | None = None

    def publish(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        try:
            self._home.write(self._home.endpoint_file, endpoint)
        except OSError as error:
            if not is_full_disk(error):
                raise
            # Nobody can call a node without this file, so the log gives up its room.
            os.truncate(self._home.log_file, 0)
            self._home.write(self._home.endpoint_file, endpoint)
            log.warning("the disk is full, so this log was emptied to let the node start")

    def withdraw(self) -> None:
        self._endpoint = None
        self._lock.remove_endpoint_file()

    async def run(self) -> None:
        """Look at the home several times a second, and raise HivenodeError once the node must stop."""
        has_failed = False
        while True:
            try:
                await self._look()
                has_failed = False
            except OSError as error:
                # A full disk or a change of permissions may pass, and the node can serve reads meanwhile.
                if not has_failed:
                    log.warning("the home's files cannot be kept in order: %s", error)
                has_failed = True
            await asyncio.sleep(_LOOK_SECONDS)

    async def _look(self) -> None:
        self._require_own_home()
        if not (self._lock.has_its_file() and self._is_published()):
            await asyncio.sleep(_SECOND_LOOK_SECONDS)
            self._require_own_home()
            self._repair()
        if scratch_folders(self._home.path) and (self._clearing is None or self._clearing.done()):
            self._clearing = asyncio.create_task(asyncio.to_thread(remove_abandoned_scratch, self._home.path))

    def _require_own_home(self) -> None:
        home = self._home
        if not self._lock.has_its_folder():
            reason = f"{home.path} was moved, deleted or replaced"
        elif not self._store.is_in_place() or self._store.was_overwritten():
            reason = f"the store in {home.store_folder} was moved, deleted or replaced"
        elif self._lock.has_a_rival():
            reason = f"another node has taken {home.node_lock_file}"
        else:
            return
        self._store.refuse_writes(reason)
        log.warning("stopping, because %s", reason)
        raise HivenodeError("unavailable", f"the node stopped, because {reason}; start it again")

    def _is_published(self) -> bool:
        if self._endpoint is None:
            return True
        with suppress(HivenodeError):
            if found := self._home.read(self._home.endpoint_file, Endpoint):
                return (found.url, found.token) == (self._endpoint.url, self._endpoint.token)
        return False

    def _repair(self) -> None:
        if not self._lock.has_its_file():
            self._lock.take_file_again()
        if self._endpoint and self._lock.has_its_file() and not self._is_published():
            self.publish(self._endpoint)

    async def save_deleted_store(self) -> None:
        """Write the store again if its file was deleted. Call this before the store is closed.

        If `device.json` has gone too, the user meant to delete the hive, and nothing is written.
        """
        home = self._home
        try:
            if self._store.is_the_last_copy() and self._lock.has_its_folder() and home.identity_file.exists():
                with scratch_folder(home.path, RESTORING) as scratch:
                    await self._store.put_back(scratch / "store")
                log.warning("the deleted store was written again; to discard a store, stop its node first")
        except (OSError, lmdb.Error) as error:
            log.error("the deleted store could not be written again: %s", error)
