"""One of several hives, from the opening of its store to its closing."""

import asyncio
import shutil
import subprocess
import sys
from contextlib import suppress

from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.node.hive import Hive, SharedParts, prepare_store
from hivenode.node.home.layout import Home, Identity
from hivenode.node.store import probe
from hivenode.node.store.anchored_store import AnchoredStore

_LOOK_SECONDS = 1


class StoreReplaced(Exception):
    """The store's file was moved, deleted or replaced. Opening the hive again finds what is there now."""


async def _open_store(home: Home, identity: Identity) -> AnchoredStore:
    """Open and prepare a store in such a way that no damage to it can end this process."""
    if probe.may_be_cut_short(home.store_folder):
        command = [sys.executable, "-P", "-m", probe.__name__, str(home.store_folder)]
        if await asyncio.to_thread(subprocess.call, command, stderr=subprocess.DEVNULL):
            raise home.store_is_cut_short()
    store = AnchoredStore(home.store_folder, identity.hive)
    try:
        await prepare_store(store, identity)
    except BaseException:
        await store.close()
        raise
    return store


async def open_hive(home: Home, shared: SharedParts) -> Hive:
    identity = home.identity()
    home.drop_copies_of_store()
    store = await _open_store(home, identity)
    try:
        return Hive(home, identity, store, shared)
    except BaseException:
        await store.close()
        raise


async def store_or_stand_in(home: Home, identity: Identity) -> tuple[AnchoredStore, str | None]:
    """The first hive's store; or an empty one and the reason, so that the other hives can be served.

    The stand-in admits nobody, so it takes no writes. The damaged store is left as it is.
    """
    shutil.rmtree(home.stand_in_folder, ignore_errors=True)
    try:
        return await _open_store(home, identity), None
    except HivenodeError as error:
        stand_in = Home(home.stand_in_folder)
        stand_in.create()
        store = await _open_store(stand_in, replace(identity, founding=[]))
        return store, f"{error.message}. Run `hivenode stop` before you repair it"


async def run_hive(hive: Hive) -> None:
    """Run the hive's jobs until one fails or this is cancelled."""
    tasks = [asyncio.ensure_future(job) for job in (*hive.background_jobs(), _watch(hive))]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def close_hive(hive: Hive) -> None:
    # A link that a peer dialled ends in the listener's task, which still needs the store.
    await hive.mesh.until(hive.mesh.is_idle, _LOOK_SECONDS)
    with suppress(HivenodeError):
        await hive.mesh.progress.save()
    hive.presence.close()
    await hive.store.close()


async def _watch(hive: Hive) -> None:
    store = hive.store
    assert isinstance(store, AnchoredStore)
    while store.is_in_place() and not store.was_overwritten():
        await asyncio.sleep(_LOOK_SECONDS)
    raise StoreReplaced
