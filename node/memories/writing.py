"""Handlers that write memories, and stances on them."""

import logging
from typing import Any, TypeVar

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories import bodies
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.advice import with_advice
from hivenode.node.clock import now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.claims import write_claim
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.memories.similar import similar
from hivenode.node.memories.stances import take_stance
from hivenode.node.schema.fields import WriteFields
from hivenode.node.schema.memories import (
    Decide,
    Idea,
    NewMemoryFields,
    Outcome,
    Remember,
    Remembered,
    RememberedMany,
    RememberMany,
    Retract,
    Support,
    Written,
)
from hivenode.node.search.engine import SearchEngine
from hivenode.node.search.index import BULK_INDEX_SECONDS

_SIMILAR = (
    "If a similar memory says the same, `support` it. If this corrects it, write again with `replaces`."
)
_LIFTED = "Support has no dates, so this now holds at all times. To keep its dates, state it again with them."

_W = TypeVar("_W", bound=Written)
log = logging.getLogger(__name__)


def _reply(
    presenter: MemoryPresenter, writer: GuardedWriter, view: MemoryView, shape: type[_W], **more: Any
) -> _W:
    return presenter.judged(view, shape, redacted=writer.redacted, remarks=writer.remarks(), **more)


def _warnings(hive: ScopedHive) -> list[str]:
    reason = hive.status.why_writes_reach_nobody()
    return [f"Warning: {reason}."] if reason else []


async def _state_memory(
    request: NewMemoryFields, kind: str | None, hive: ScopedHive, engine: SearchEngine
) -> Remembered:
    """Write a memory, and reply with it and with the memories that are similar to it."""

    def write(writer: GuardedWriter) -> tuple[MemoryView, Remembered]:
        view = write_claim(writer, request, kind)
        return view, _reply(MemoryPresenter(writer.reader, now_ms()), writer, view, Remembered, similar=[])

    view, reply = await hive.write(request, write)
    with hive.reading() as reader:
        try:
            reply.similar = MemoryPresenter(reader, now_ms()).memories(
                similar(reader, engine.index.catalog, view)
            )
        except Exception:
            # The memory is on disk, so the reply must not say that the write failed.
            log.exception("the search index failed, and is being rebuilt")
            engine.index.rebuild()
    reply.remarks += _warnings(hive) + ([_SIMILAR] if reply.similar else [])
    return reply


@handler
async def remember(request: Remember, hive: ScopedHive, engine: SearchEngine) -> Remembered:
    return await _state_memory(request, request.kind, hive, engine)


@handler
async def decide(request: Decide, hive: ScopedHive, engine: SearchEngine) -> Remembered:
    return await _state_memory(request, "decision", hive, engine)


@handler
async def idea(request: Idea, hive: ScopedHive, engine: SearchEngine) -> Remembered:
    return await _state_memory(request, "idea", hive, engine)


@handler
async def remember_many(request: RememberMany, hive: ScopedHive, engine: SearchEngine) -> RememberedMany:
    def write_all(batch: GuardedWriter) -> list[Written]:
        written = []
        for at, item in enumerate(request.items):
            try:
                writer = batch.for_item(item)
                written.append((writer, write_claim(writer, item, item.kind).id))
            except HivenodeError as error:
                raise HivenodeError(
                    error.code, f"nothing was stored, because of items[{at}]: {with_advice(error)}"
                ) from error
        presenter = MemoryPresenter(batch.reader, now_ms())
        return [
            _reply(presenter, writer, batch.reader.require(memory), Written) for writer, memory in written
        ]

    results = await hive.write(WriteFields(), write_all, len(request.items))
    await engine.index.catch_up_within(BULK_INDEX_SECONDS)
    for result in results[:1]:
        result.remarks += _warnings(hive)
    return RememberedMany(results)


def _has_window(view: MemoryView) -> bool:
    return view.valid_from_ms is not None or view.valid_until_ms is not None


async def _take_stance(
    request: Support | Retract | Outcome,
    hive: ScopedHive,
    body: type[bodies.Support | bodies.Retract | bodies.Outcome],
    **fields: Any,
) -> Written:
    def write(writer: GuardedWriter) -> Written:
        before = writer.reader.find(request.id)
        view = take_stance(writer, body, before, **fields)
        if body is bodies.Support and _has_window(before) and not _has_window(view):
            writer.remark(_LIFTED)
        is_weighed = body is bodies.Outcome or view.kind != "decision"
        if is_weighed and request.channel is None:
            writer.remark("With no channel this weighs nothing; say how you know: sense, act or told.")
        return _reply(MemoryPresenter(writer.reader, now_ms()), writer, view, Written)

    reply = await hive.write(request, write)
    reply.remarks += _warnings(hive)
    return reply


@handler
async def support(request: Support, hive: ScopedHive) -> Written:
    return await _take_stance(request, hive, bodies.Support)


@handler
async def retract(request: Retract, hive: ScopedHive) -> Written:
    return await _take_stance(request, hive, bodies.Retract)


@handler
async def outcome(request: Outcome, hive: ScopedHive) -> Written:
    return await _take_stance(request, hive, bodies.Outcome, good=request.result == "good")
