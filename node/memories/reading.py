"""Handlers that find and explain memories."""

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import from_iso, now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.explanation import explain
from hivenode.node.memories.finding import find_memories
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.schema.memories import Explained, Results, Search, Show
from hivenode.node.search.engine import SearchEngine


@handler
async def search(request: Search, hive: ScopedHive, engine: SearchEngine, checkouts: Checkouts) -> Results:
    statuses = AnchorStatuses(checkouts, hive, request.worktree, request.project)
    return await find_memories(request, hive, engine, statuses if statuses.has_checkout else None)


@handler
async def show(request: Show, hive: ScopedHive, checkouts: Checkouts) -> Explained:
    statuses = AnchorStatuses(checkouts, hive, request.worktree)

    def read(reader: ScopedReader) -> Explained:
        view = reader.find(request.id)
        if request.as_of is None:
            return explain(MemoryPresenter(reader, now_ms(), anchors=statuses), view)
        at_ms = from_iso(request.as_of)
        then = reader.as_of(view, at_ms)
        if then is None:
            raise HivenodeError("not_found", "nobody had written that memory by then; try a later time")
        return explain(MemoryPresenter(reader, at_ms, is_of_the_past=True), then)

    return await statuses.applied_to(lambda: hive.read_in_thread(read))
