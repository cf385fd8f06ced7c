"""The activity log as one caller may read it. The node has one log, whose memories may be in any hive."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from msgspec.structs import replace

from hivenode.crdt.notes.view import NoteView
from hivenode.crdt.views.lookups import RulingLookup
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.activity import USED, Record
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import to_iso
from hivenode.node.context.sources import ContextSources
from hivenode.node.schema.activity import ActivityItem, ActivityMemory, CallSort, LogSpan
from hivenode.node.schema.hooks import HookEvent
from hivenode.node.schema.kinds import shown_kind
from hivenode.node.schema.operation import Problem
from hivenode.node.sources.presenting import KIND as PASSAGE
from hivenode.node.sources.presenting import PassagePresenter
from hivenode.node.sources.scoped import ScopedSources
from hivenode.node.tasks.replies import device_name

_PREVIEW_CHARS = 200
_GIVING = frozenset([*get_args(HookEvent), "context"])


def sort_of(record: Record) -> CallSort:
    if record.error_code and not record.memories:
        return "refused"
    if record.operation in _GIVING:
        return "given"
    return "searched" if record.operation == "search" else "used" if record.operation == USED else "saved"


def records_in(sources: ContextSources) -> list[Record]:
    """The caller's records, newest first."""
    forgotten: set[str] = set()
    for source in sources.each:
        with source.hive.reading() as reader:
            forgotten.update(each.memory.hex() for each in reader.listings(RulingLookup.FORGOTTEN))
    with (first := sources.each[0].hive).reading() as reader:
        records = [each for each in first.activity() if is_among(each.project, reader.readable)]
    return list(_without_words_about(forgotten, records)) if forgotten else records


def _without_words_about(forgotten: set[str], newest_first: Iterable[Record]) -> Iterator[Record]:
    """Hides the query or prompt that found a forgotten memory or led to its saving, which may quote it."""
    saving_sessions: set[str | None] = set()
    for record in newest_first:
        is_about_one = not forgotten.isdisjoint(record.memories)
        if is_about_one and sort_of(record) == "saved":
            saving_sessions.add(record.session)
        elif record.operation == "prompt" and record.session in saving_sessions:
            saving_sessions.remove(record.session)
            is_about_one = True
        yield replace(record, text=None, error_message=None) if is_about_one else record


def span_of(hive: ScopedHive, newest_first: Sequence[Record]) -> LogSpan:
    def oldest(*, is_use: bool) -> str | None:
        times = (each.time_ms for each in reversed(newest_first) if (sort_of(each) == "used") == is_use)
        return next(map(to_iso, times), None)

    with hive.reading() as reader:
        name = device_name(reader, hive.device)
    return LogSpan(
        device_name=name,
        since=oldest(is_use=False),
        uses_since=oldest(is_use=True),
        is_withheld=hive.is_activity_withheld,
    )


async def items_of(
    records: Sequence[Record], sources: ContextSources, local: ScopedSources
) -> list[ActivityItem]:
    """The records, with their memories as they are now."""
    missing = {memory for record in records for memory in record.memories}
    known: dict[str, ActivityMemory] = {}

    def read(reader: ScopedReader) -> dict[str, ActivityMemory]:
        return {view.id.hex(): _memory(view) for view in reader.each(map(bytes.fromhex, missing))}

    for source in sources.each:
        known |= await source.hive.read_in_thread(read)
        missing -= known.keys()
    if missing:
        known |= {each.id: each for each in _passages(PassagePresenter(local), missing)}
    return [_item(record, known) for record in records]


def _start_of(text: str) -> str | None:
    return text[:_PREVIEW_CHARS] + "\u2026" * (len(text) > _PREVIEW_CHARS) or None


def _memory(view: MemoryView) -> ActivityMemory:
    return ActivityMemory(
        id=view.id.hex(),
        why=None,
        text=_start_of(view.text),
        kind=shown_kind(view),
        state=view.state,
        project=view.project,
        name=NoteView.of(view).detail.name if view.kind == "note" else None,
    )


def _passages(presenter: PassagePresenter, ids: Iterable[str]) -> Iterator[ActivityMemory]:
    for each in ids:
        if (number := presenter.find(each)) is not None:
            (text,) = presenter.lines(range(number, number + 1))
            yield ActivityMemory(id=each, why=None, text=_start_of(text), kind=PASSAGE, state="active")


def _item(record: Record, known: dict[str, ActivityMemory]) -> ActivityItem:
    return ActivityItem(
        time=to_iso(record.time_ms),
        operation=record.operation,
        sort=sort_of(record),
        agent=record.agent,
        session=record.session,
        subagent=record.subagent,
        project=record.project,
        text=record.text,
        memories=[
            replace(known.get(memory) or ActivityMemory(id=memory, why=None, text=None), why=why or None)
            for memory, why in record.memories.items()
        ],
        error=Problem(record.error_code, record.error_message or "") if record.error_code else None,
    )
