"""The activity log by session: `session_list` and `session_show`."""

from collections import defaultdict
from collections.abc import Sequence

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.activity import Record
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.activity.reading import items_of, records_in, sort_of, span_of
from hivenode.node.clock import to_iso
from hivenode.node.context.sources import ContextSources
from hivenode.node.handlers import handler
from hivenode.node.schema.activity import (
    CallSort,
    SessionCalls,
    SessionList,
    SessionShow,
    SessionSummaries,
    SessionSummary,
)
from hivenode.node.schema.fields import omitted_after, page_of
from hivenode.node.sources.scoped import ScopedSources


def _key(session: str | None, agent: str | None) -> tuple[str | None, str | None]:
    """A session may call under several agents' names. Calls that name no session are kept by agent."""
    return session, None if session else agent


def _summary(newest_first: Sequence[Record]) -> SessionSummary:
    records = newest_first[::-1]
    by_sort: dict[CallSort, list[Record]] = defaultdict(list)
    for record in records:
        by_sort[sort_of(record)].append(record)
    prompts = [each for each in by_sort["given"] if each.operation == "prompt"]

    def memories(sort: CallSort) -> int:
        return len(set[str]().union(*(each.memories for each in by_sort[sort])))

    return SessionSummary(
        session=records[0].session,
        agent=records[0].agent,
        projects=list(dict.fromkeys(each.project for each in records if each.project)),
        started=to_iso(records[0].time_ms),
        last=to_iso(records[-1].time_ms),
        first_prompt=next((each.text for each in prompts if each.text), None),
        prompts=len(prompts),
        given=memories("given"),
        searched=len(by_sort["searched"]),
        saved=memories("saved"),
        used=memories("used"),
        refused=len(by_sort["refused"]),
    )


@handler
async def session_list(request: SessionList, hive: ScopedHive, sources: ContextSources) -> SessionSummaries:
    with hive.reading() as reader:
        projects = reader.projects(request)
    records = records_in(sources)
    sessions: dict[object, list[Record]] = defaultdict(list)
    for record in records:
        sessions[_key(record.session, record.agent)].append(record)
    # Many calls name no project, so a session belongs to the projects that any of its calls names.
    covered = [
        own
        for own in sessions.values()
        if any(is_among(each, projects) for each in {record.project for record in own} - {None} or {None})
    ]
    chosen = [own for own in covered if request.of_agent in (None, own[-1].agent)]
    page = page_of(chosen, request.offset, request.limit)
    return SessionSummaries(
        sessions=list(map(_summary, page)),
        omitted=omitted_after(len(chosen), request.offset, len(page)),
        agents=sorted({own[-1].agent for own in covered}),
        log=span_of(hive, records),
    )


@handler
async def session_show(request: SessionShow, sources: ContextSources, local: ScopedSources) -> SessionCalls:
    if not (request.of_session or request.of_agent):
        raise HivenodeError("invalid", "name a session, or an agent for its calls outside any session")
    key = _key(request.of_session, request.of_agent)
    records = [each for each in records_in(sources) if _key(each.session, each.agent) == key]
    if not records:
        raise HivenodeError(
            "not_found",
            "the activity log has no such session; it keeps only recent ones, and is read only on the device "
            "where the agent ran. `hivenode sessions` lists them",
        )
    chosen = [each for each in records if request.only in (None, sort_of(each))]
    page = page_of(chosen[::-1] if request.oldest_first else chosen, request.offset, request.limit)
    return SessionCalls(
        summary=_summary(records),
        items=await items_of(page, sources, local),
        omitted=omitted_after(len(chosen), request.offset, len(page)),
    )
