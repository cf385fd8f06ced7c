"""Answers `activity` and `used`."""

from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.activity import Record
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import to_iso
from hivenode.node.handlers import handler
from hivenode.node.schema.activity import (
    Activity,
    ActivityItem,
    ActivityItems,
    ActivityMemory,
    Used,
    UsedMemories,
)
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.operation import Problem

_PREVIEW_CHARS = 120


@handler
async def activity(request: Activity, hive: ScopedHive) -> ActivityItems:
    with hive.reading() as reader:
        projects = reader.projects(request)
    records = [
        record
        for record in hive.activity()
        if is_among(record.project, projects)
        and (record.session or "").startswith(request.of_session or "")
        and (_has_failed(record) or not request.fails)
    ]
    listed = records[: bounded(request.limit)]
    items = await hive.read_in_thread(lambda reader: [_item(reader, record) for record in listed])
    return ActivityItems(items, len(records) - len(items))


def _has_failed(record: Record) -> bool:
    return bool(record.error_code) or (record.operation == "search" and not record.memories)


def preview_of(view: MemoryView | None) -> str | None:
    return view.text[:_PREVIEW_CHARS] or None if view else None


def _item(reader: ScopedReader, record: Record) -> ActivityItem:
    return ActivityItem(
        time=to_iso(record.time_ms),
        operation=record.operation,
        agent=record.agent,
        session=record.session,
        subagent=record.subagent,
        project=record.project,
        text=record.text,
        memories=[
            ActivityMemory(id=memory, why=why or None, text=preview_of(reader.get(bytes.fromhex(memory))))
            for memory, why in record.memories.items()
        ],
        error=Problem(record.error_code, record.error_message or "") if record.error_code else None,
    )


@handler
async def used(request: Used, hive: ScopedHive) -> UsedMemories:
    """The API records the reply, and that record is the use."""
    hive.scope.require_agent(request.agent)
    with hive.reading() as reader:
        return UsedMemories(list(dict.fromkeys(reader.find(prefix).id.hex() for prefix in request.ids)))
