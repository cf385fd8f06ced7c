"""Handlers that find and explain memories."""

import logging

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.lens import Lens
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler, reader
from hivenode.node.clock import from_iso, now_ms
from hivenode.node.node import Node
from hivenode.node.presenting.explanation import explain
from hivenode.node.presenting.memories import Presenter
from hivenode.node.schema.memories import Explained, Results, Search, Show
from hivenode.node.search import query

log = logging.getLogger(__name__)


def why_memories_are_missing(node: Node) -> str | None:
    """A device that awaits admission or a refill proves nothing by finding nothing."""
    with node.store.read() as replica:
        if node.is_ready(replica) or node.author.key in replica.authority.revokes:
            return None
        return f"this device does not have the hive's memories, because {node.why_not_a_member(replica)}"


@handler
async def search(node: Node, request: Search, scope: Scope) -> Results:
    async def attempt() -> Results:
        await node.index.caught_up()
        found = await query.search(
            node.store, node.index.catalog, node.embedder.vectors, request, scope, now_ms()
        )
        if not found.results and (reason := why_memories_are_missing(node)):
            found.remarks.append(f"Warning: {reason}.")
        return found

    try:
        return await attempt()
    except HivenodeError:
        raise
    except Exception:
        log.exception("the search index failed, and is being rebuilt")
        node.index.rebuild()
        return await attempt()


@reader
def show(lens: Lens, request: Show) -> Explained:
    view = lens.find(request.id)
    if request.as_of is None:
        return explain(Presenter(lens, now_ms()), view)
    at_ms = from_iso(request.as_of)
    then = lens.as_of(view, at_ms)
    if then is None:
        raise HivenodeError("not_found", "nobody had written that memory by then; try a later time")
    return explain(Presenter(lens, at_ms), then)
