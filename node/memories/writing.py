"""Handlers that write memories, and stances on them."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from hivenode.crdt.anchors.view import AnchorSet, anchor_sets
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories import bodies
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.advice import with_advice
from hivenode.node.anchors.access import CallersCheckout
from hivenode.node.anchors.anchoring import SEARCH_SECONDS, Wanted, anchors_for, sign_anchors
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.claims import write_claim
from hivenode.node.memories.neighbours import named_neighbours, remarks_on
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.memories.stances import WEIGHTLESS, retract_with_restatements, take_stance, warnings
from hivenode.node.relations.corroboration import Outcome as Corroboration
from hivenode.node.relations.corroboration import has_window
from hivenode.node.relations.matcher import Matcher
from hivenode.node.relations.matching import Finding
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

_LIFTED = "Support has no dates, so this now holds at all times. To keep its dates, state it again with them."
# A batch spends this long in all on looking for the code that its texts name.
_BULK_SEARCH_SECONDS = 20

_W = TypeVar("_W", bound=Written)
log = logging.getLogger(__name__)


def _reply(writer: GuardedWriter, view: MemoryView, shape: type[_W], **more: Any) -> _W:
    presenter = MemoryPresenter(writer.reader, now_ms())
    return presenter.judged(view, shape, redacted=writer.redacted, remarks=writer.remarks(), **more)


async def _anchors_for_claim(
    request: NewMemoryFields, kind: str | None, hive: ScopedHive, checkouts: Checkouts, deadline: float
) -> AnchorSet | None:
    if not (request.worktree or request.files):
        return None
    with hive.reading() as reader:
        old = reader.find(request.replaces) if request.replaces is not None else None
        has_project = bool(request.project or (old and old.project) or reader.scope.projects)
    # What holds in every project, or is a matter of taste, is not about this checkout unless its writer says
    # so.
    reads_text = has_project and not request.is_global and kind != "preference"
    wanted = Wanted(request.files, request.text, reads_text, old)
    return await anchors_for(CallersCheckout(checkouts, hive, request.worktree), wanted, deadline)


def _write_anchored(
    writer: GuardedWriter, request: NewMemoryFields, kind: str | None, anchor_set: AnchorSet | None
) -> MemoryView:
    """A correction that was made away from the code keeps the old anchors as they are."""
    view = write_claim(writer, request, kind)
    if anchor_set is None and request.replaces is not None and not anchor_sets(view):
        replaced = [*writer.reader.each(view.replaces), writer.reader.find(request.replaces)]
        anchor_set = next((each for old in replaced for each in anchor_sets(old)), None)
    return sign_anchors(writer, view, anchor_set)


async def _state_memory(
    request: NewMemoryFields, kind: str | None, hive: ScopedHive, matcher: Matcher, checkouts: Checkouts
) -> Remembered:
    """Write a memory, judge it against its neighbours, and reply with it and with them."""
    anchor_set = await _anchors_for_claim(request, kind, hive, checkouts, time.monotonic() + SEARCH_SECONDS)

    def write(writer: GuardedWriter) -> tuple[MemoryView, list[str], list[str]]:
        return _write_anchored(writer, request, kind, anchor_set), writer.redacted, writer.remarks()

    view, redacted, remarks = await hive.write(request, write)

    async def reply(
        findings: list[Finding], outcome: Corroboration, statuses: AnchorStatuses | None
    ) -> Remembered:
        with hive.reading() as reader:
            presenter, now = MemoryPresenter(reader, now_ms(), anchors=statuses), reader.get(view.id) or view
            similar = named_neighbours(presenter, now, findings) if findings else []
            said = remarks + remarks_on(now, similar, outcome) + warnings(hive)
            return presenter.judged(now, Remembered, redacted=redacted, remarks=said, similar=similar)

    try:
        findings, outcome = await matcher.judge_now(hive, view)
        statuses = AnchorStatuses(checkouts, hive, request.worktree, view.project)
        return await statuses.applied_to(partial(reply, findings, outcome, statuses))
    except Exception:
        # The memory is on disk, so the reply must not say that the write failed.
        log.exception("a new memory could not be judged, and is left to the background pass")
        return await reply([], "nothing", None)


@handler
async def remember(request: Remember, hive: ScopedHive, matcher: Matcher, checkouts: Checkouts) -> Remembered:
    return await _state_memory(request, request.kind, hive, matcher, checkouts)


@handler
async def decide(request: Decide, hive: ScopedHive, matcher: Matcher, checkouts: Checkouts) -> Remembered:
    return await _state_memory(request, "decision", hive, matcher, checkouts)


@handler
async def idea(request: Idea, hive: ScopedHive, matcher: Matcher, checkouts: Checkouts) -> Remembered:
    return await _state_memory(request, "idea", hive, matcher, checkouts)


def _failure_of(at: int, error: HivenodeError) -> HivenodeError:
    return HivenodeError(error.code, f"nothing was stored, because of items[{at}]: {with_advice(error)}")


@handler
async def remember_many(
    request: RememberMany, hive: ScopedHive, engine: SearchEngine, checkouts: Checkouts
) -> RememberedMany:
    anchored: list[AnchorSet | None] = []
    deadline = time.monotonic() + _BULK_SEARCH_SECONDS
    for at, item in enumerate(request.items):
        try:
            anchored.append(await _anchors_for_claim(item, item.kind, hive, checkouts, deadline))
        except HivenodeError as error:
            raise _failure_of(at, error) from error

    def write_all(batch: GuardedWriter) -> list[Written]:
        written = []
        for at, item in enumerate(request.items):
            try:
                writer = batch.for_item(item)
                view = _write_anchored(writer, item, item.kind, anchored[at])
                written.append((writer, view.id))
            except HivenodeError as error:
                raise _failure_of(at, error) from error
        presenter = MemoryPresenter(batch.reader, now_ms())
        return [
            presenter.judged(
                batch.reader.require(memory), Written, redacted=writer.redacted, remarks=writer.remarks()
            )
            for writer, memory in written
        ]

    results = await hive.write(WriteFields(), write_all, len(request.items))
    await engine.index.catch_up_within(BULK_INDEX_SECONDS)
    for result in results[:1]:
        result.remarks += warnings(hive)
    return RememberedMany(results)


async def _take_stance(
    request: Support | Retract | Outcome,
    hive: ScopedHive,
    take: Callable[[GuardedWriter, MemoryView], MemoryView],
) -> tuple[MemoryView, Written]:
    def write(writer: GuardedWriter) -> tuple[MemoryView, Written]:
        view = take(writer, writer.reader.find(request.id))
        is_weighed = isinstance(request, Outcome) or view.kind != "decision"
        if is_weighed and request.channel is None:
            writer.remark(WEIGHTLESS)
        return view, _reply(writer, view, Written)

    view, reply = await hive.write(request, write)
    reply.remarks += warnings(hive)
    return view, reply


@handler
async def support(request: Support, hive: ScopedHive, checkouts: Checkouts) -> Written:
    with hive.reading() as reader:
        supported = reader.find(request.id)
    anchor_set = await anchors_for(
        CallersCheckout(checkouts, hive, request.worktree),
        Wanted(request.files, supported.text, False, supported),
        time.monotonic() + SEARCH_SECONDS,
    )

    def take(writer: GuardedWriter, before: MemoryView) -> MemoryView:
        view = take_stance(writer, bodies.Support, before)
        if has_window(before) and not has_window(view):
            writer.remark(_LIFTED)
        return sign_anchors(writer, view, anchor_set)

    view, reply = await _take_stance(request, hive, take)
    statuses = AnchorStatuses(checkouts, hive, request.worktree)
    if await statuses.check([view]):
        reply.anchors = statuses.of(view)
    return reply


@handler
async def retract(request: Retract, hive: ScopedHive) -> Written:
    return (await _take_stance(request, hive, retract_with_restatements))[1]


@handler
async def outcome(request: Outcome, hive: ScopedHive) -> Written:
    def take(writer: GuardedWriter, view: MemoryView) -> MemoryView:
        return take_stance(writer, bodies.Outcome, view, good=request.result == "good")

    return (await _take_stance(request, hive, take))[1]
