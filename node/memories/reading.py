"""Handlers that find and explain memories."""

import asyncio

from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.anchors.known import KnownCheckouts
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import from_iso, now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.explanation import explain
from hivenode.node.memories.finding import Searched, find_memories, require_hive_among
from hivenode.node.memories.paging import find_page
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.memories.stances import withdrawable_from
from hivenode.node.schema.memories import Explained, Results, Search, Show
from hivenode.node.search.engine import SearchEngine


@handler
async def search(request: Search, hive: ScopedHive, engine: SearchEngine, checkouts: Checkouts) -> Results:
    statuses = AnchorStatuses(checkouts, hive, request.worktree, request.project)
    anchors = statuses if statuses.has_checkout else None
    require_hive_among(request, [hive.scope.hive])
    if request.offset is None:
        return await find_memories(request, hive, engine, anchors)
    page, (own,) = await find_page(request, [Searched(hive, engine, anchors)])
    return replace(page, remarks=own.remarks, read_as=own.read_as)


@handler
async def show(request: Show, hive: ScopedHive, known: KnownCheckouts) -> Explained:
    explained = await _explained(request, hive, AnchorStatuses(known.checkouts, hive, request.worktree))
    if not (request.any_checkout and explained.anchors and request.worktree is None):
        return explained
    places = await asyncio.to_thread(lambda: [(str(c.top), c.name) for c in known.one_of_each_repository()])
    for top, repository in places:
        there = await _explained(
            request, hive, AnchorStatuses(known.checkouts, hive, top, repository or explained.project)
        )
        if any(anchor.status != "unknown" for anchor in there.anchors):
            return replace(there, checked_in=top)
    return explained


async def _explained(request: Show, hive: ScopedHive, statuses: AnchorStatuses) -> Explained:
    def read(reader: ScopedReader) -> Explained:
        view = reader.find(request.id)
        if request.as_of is None:
            explained = explain(MemoryPresenter(reader, now_ms(), anchors=statuses), view)
            devices = {device.hex() for device in withdrawable_from(reader.authority, hive.device)}
            for voice in explained.evidence:
                voice.withdrawable = voice.stance == "for" and voice.device in devices
            return explained
        at_ms = from_iso(request.as_of)
        then = reader.as_of(view, at_ms)
        if then is None:
            raise HivenodeError("not_found", "nobody had written that memory by then; try a later time")
        return explain(MemoryPresenter(reader, at_ms, is_of_the_past=True), then)

    return await statuses.applied_to(lambda: hive.read_in_thread(read))
