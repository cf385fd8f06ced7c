"""Answers `context`, with a briefing or with what is relevant to a query."""

from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.context.briefing import briefing
from hivenode.node.context.composer import Composer
from hivenode.node.context.relevant import likely_to_help, relevant_to_query
from hivenode.node.handlers import handler
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.context import Context, Injected
from hivenode.node.search.engine import SearchEngine


@handler
async def context(
    request: Context, hive: ScopedHive, engine: SearchEngine, presence: PresenceTracker, checkouts: Checkouts
) -> Injected:
    await engine.index.caught_up()
    anchors = AnchorStatuses(checkouts, hive, request.worktree, request.project)
    composer = Composer(request, hive, engine, presence, anchors)
    if not (request.query and request.query.strip()):
        return await briefing(composer)
    return await (likely_to_help if request.unasked else relevant_to_query)(composer)
