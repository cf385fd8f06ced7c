"""Reads of the whole hive, for the few commands that need one. They pause so that other requests go on."""

import asyncio
from collections.abc import AsyncIterator
from itertools import islice

from hivenode.crdt.entry import Entry
from hivenode.crdt.memory.view import MemoryView
from hivenode.node.store.commits import Store

_SLICE = 200


async def every_view(store: Store) -> AsyncIterator[MemoryView]:
    last = None
    while True:
        with store.read() as replica:
            views = list(islice(replica.views.all(last), _SLICE))
        if not views:
            return
        last = views[-1].id
        for view in views:
            yield view
        await asyncio.sleep(0)


async def every_entry(store: Store) -> AsyncIterator[Entry]:
    last = None
    while True:
        with store.read() as replica:
            placed = list(islice(replica.entries.after(last), _SLICE))
        if not placed:
            return
        last = placed[-1][0]
        for _, entry in placed:
            yield entry
        await asyncio.sleep(0)
