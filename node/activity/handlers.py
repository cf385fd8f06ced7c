"""Answers `activity` and `used`."""

from hivenode.node.access.activity import Record
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.activity.reading import items_of, records_in
from hivenode.node.context.sources import ContextSources
from hivenode.node.handlers import handler
from hivenode.node.schema.activity import Activity, ActivityItems, Used, UsedMemories
from hivenode.node.schema.fields import bounded
from hivenode.node.sources.scoped import ScopedSources


@handler
async def activity(
    request: Activity, hive: ScopedHive, sources: ContextSources, local: ScopedSources
) -> ActivityItems:
    with hive.reading() as reader:
        projects = reader.projects(request)
    records = [
        record
        for record in records_in(sources)
        if is_among(record.project, projects)
        and (record.session or "").startswith(request.of_session or "")
        and (_has_failed(record) or not request.fails)
    ]
    items = await items_of(records[: bounded(request.limit)], sources, local)
    return ActivityItems(items, len(records) - len(items))


def _has_failed(record: Record) -> bool:
    return bool(record.error_code) or (record.operation == "search" and not record.memories)


@handler
async def used(request: Used, hive: ScopedHive) -> UsedMemories:
    """The API records the reply, and that record is the use."""
    hive.scope.require_agent(request.agent)
    with hive.reading() as reader:
        return UsedMemories(list(dict.fromkeys(reader.find(prefix).id.hex() for prefix in request.ids)))
