"""Answers `context`, with a briefing or with what is relevant to a query."""

from msgspec.structs import replace

from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.context.briefing import briefing
from hivenode.node.context.composer import composers_for
from hivenode.node.context.relevant import likely_to_help, relevant_to_query
from hivenode.node.context.sources import ContextSources
from hivenode.node.context.task_lessons import lessons_for_context
from hivenode.node.dispatch.telling import ADVICE, offers_for
from hivenode.node.handlers import handler
from hivenode.node.schema.context import Context, Injected
from hivenode.node.sources.scoped import ScopedSources


@handler
async def context(
    request: Context, sources: ContextSources, checkouts: Checkouts, local: ScopedSources
) -> Injected:
    own = sources.each[0]
    lines = [offer.line for offer in offers_for(request, own.hive, own.presence)]
    sources = sources._replace(local=local, offers=(*lines, ADVICE) if lines else ())
    if local.has_passages:
        await local.caught_up(only_due=True)
    for source in sources.each:
        await source.engine.index.caught_up()
    lessons = lessons_for_context(sources, request)
    if not lessons.ids:
        return await _memories(request, sources, checkouts)
    rest = replace(
        request, budget=request.budget - len(lessons.text) - 1, known=[*request.known, *lessons.ids]
    )
    given = await _memories(rest, sources, checkouts)
    return replace(
        given,
        text="\n".join(filter(None, [lessons.text, given.text])),
        ids=[*lessons.ids, *given.ids],
        reasons=[*lessons.reasons, *given.reasons],
    )


async def _memories(request: Context, sources: ContextSources, checkouts: Checkouts) -> Injected:
    if not (request.query and request.query.strip()):
        warning = f"\nhivenode: {sources.problem}." if sources.problem else ""
        warning *= len(warning) <= request.budget
        rest = replace(request, budget=request.budget - len(warning))
        given = await briefing(composers_for(rest, sources, checkouts))
        return replace(given, text=(given.text + warning).lstrip("\n"))
    composers = composers_for(request, sources, checkouts)
    return await (likely_to_help if request.unasked else relevant_to_query)(composers)
