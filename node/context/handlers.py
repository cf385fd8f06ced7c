"""Answers `context`, with a briefing or with what is relevant to a query."""

from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.context.briefing import briefing
from hivenode.node.context.composer import composers_for
from hivenode.node.context.relevant import likely_to_help, relevant_to_query
from hivenode.node.context.sources import ContextSources
from hivenode.node.handlers import handler
from hivenode.node.schema.context import Context, Injected


@handler
async def context(request: Context, sources: ContextSources, checkouts: Checkouts) -> Injected:
    for source in sources.each:
        await source.engine.index.caught_up()
    composers = composers_for(request, sources, checkouts)
    if not (request.query and request.query.strip()):
        return await briefing(composers)
    return await (likely_to_help if request.unasked else relevant_to_query)(composers)
