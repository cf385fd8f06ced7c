"""Handlers that write memories, and stances on them."""

import logging
from typing import Any, TypeVar

from hivenode.crdt import bodies
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory import verbs
from hivenode.crdt.memory.view import MemoryView
from hivenode.node.access.lens import Lens
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.clock import now_ms
from hivenode.node.guard.pen import Pen
from hivenode.node.node import SHUT_OUT, Node
from hivenode.node.presenting.memories import Presenter
from hivenode.node.schema.memories import (
    Decide,
    Idea,
    Outcome,
    Remember,
    Remembered,
    RememberedMany,
    RememberMany,
    Retract,
    Statement,
    Support,
    Written,
)
from hivenode.node.search.index import BULK_INDEX_SECONDS
from hivenode.node.search.similar import similar

_SIMILAR = (
    "If a similar memory says the same, `support` it. If this corrects it, write again with `replaces`."
)
_LIFTED = "Support has no dates, so this now holds at all times. To keep its dates, state it again with them."

_W = TypeVar("_W", bound=Written)
log = logging.getLogger(__name__)


def _reply(presenter: Presenter, pen: Pen, view: MemoryView, shape: type[_W], **more: Any) -> _W:
    return presenter.judged(view, shape, redacted=pen.redacted, remarks=pen.remarks(), **more)


def _warnings(node: Node) -> list[str]:
    return [f"Warning: {SHUT_OUT}."] if node.mesh.is_shut_out() else []


async def _state(node: Node, request: Statement, kind: str | None, scope: Scope) -> Remembered:
    def write(lens: Lens) -> tuple[MemoryView, Remembered]:
        pen = Pen(lens, node.author, node.holds, request)
        view = pen.claim(request, kind)
        return view, _reply(Presenter(lens, now_ms()), pen, view, Remembered, similar=[])

    view, reply = await node.write(scope, write)
    with node.reading(scope) as lens:
        try:
            reply.similar = Presenter(lens, now_ms()).memories(similar(lens, node.index.catalog, view))
        except Exception:
            # The memory is on disk, so the reply must not say that the write failed.
            log.exception("the search index failed, and is being rebuilt")
            node.index.rebuild()
    reply.remarks += _warnings(node) + ([_SIMILAR] if reply.similar else [])
    return reply


@handler
async def remember(node: Node, request: Remember, scope: Scope) -> Remembered:
    return await _state(node, request, request.kind, scope)


@handler
async def decide(node: Node, request: Decide, scope: Scope) -> Remembered:
    return await _state(node, request, "decision", scope)


@handler
async def idea(node: Node, request: Idea, scope: Scope) -> Remembered:
    return await _state(node, request, "idea", scope)


@handler
async def remember_many(node: Node, request: RememberMany, scope: Scope) -> RememberedMany:
    def write_all(lens: Lens) -> list[Written]:
        written = []
        for at, item in enumerate(request.items):
            try:
                pen = Pen(lens, node.author, node.holds, item)
                written.append((pen, pen.claim(item, item.kind).id))
            except HivenodeError as error:
                raise HivenodeError(
                    error.code, f"nothing was stored, because of items[{at}]: {error}"
                ) from error
        presenter = Presenter(lens, now_ms())
        return [
            _reply(presenter, pen, verbs.visible(lens.replica, memory), Written) for pen, memory in written
        ]

    results = await node.write(scope, write_all, len(request.items))
    await node.index.catch_up_within(BULK_INDEX_SECONDS)
    for result in results[:1]:
        result.remarks += _warnings(node)
    return RememberedMany(results)


def _has_window(view: MemoryView) -> bool:
    return view.valid_from_ms is not None or view.valid_until_ms is not None


async def _take_stance(
    node: Node,
    request: Support | Retract | Outcome,
    scope: Scope,
    body: type[bodies.Support | bodies.Retract | bodies.Outcome],
    **fields: Any,
) -> Written:
    def write(lens: Lens) -> Written:
        pen = Pen(lens, node.author, node.holds, request)
        before = lens.find(request.id)
        view = pen.stance(body, before, **fields)
        if body is bodies.Support and _has_window(before) and not _has_window(view):
            pen.remark(_LIFTED)
        is_weighed = body is bodies.Outcome or view.kind != "decision"
        if is_weighed and request.channel is None:
            pen.remark("With no channel this weighs nothing; say how you know: sense, act or told.")
        return _reply(Presenter(lens, now_ms()), pen, view, Written)

    reply = await node.write(scope, write)
    reply.remarks += _warnings(node)
    return reply


@handler
async def support(node: Node, request: Support, scope: Scope) -> Written:
    return await _take_stance(node, request, scope, bodies.Support)


@handler
async def retract(node: Node, request: Retract, scope: Scope) -> Written:
    return await _take_stance(node, request, scope, bodies.Retract)


@handler
async def outcome(node: Node, request: Outcome, scope: Scope) -> Written:
    return await _take_stance(node, request, scope, bodies.Outcome, good=request.result == "good")
