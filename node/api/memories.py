"""Handlers for memories."""

import logging
from typing import Any

from hivenode.crdt import bodies
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory import verbs
from hivenode.crdt.memory.text import NORMALISATION
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.replica import Replica
from hivenode.node.api.handlers import handler
from hivenode.node.api.present import Presenter, resolve
from hivenode.node.clock import from_iso, now_ms
from hivenode.node.node import Node
from hivenode.node.schema.memories import (
    Explained,
    Remember,
    Remembered,
    RememberedMany,
    RememberMany,
    Results,
    Retract,
    Search,
    Show,
    Speech,
    Support,
    Written,
)
from hivenode.node.search import query

log = logging.getLogger(__name__)


def _spoken(request: Speech) -> dict[str, Any]:
    return {field: getattr(request, field) for field in Speech.__struct_fields__}


def _write_claim(node: Node, replica: Replica, request: Remember) -> MemoryView:
    old = resolve(replica, request.replaces) if request.replaces is not None else None
    claim = bodies.Claim(
        text=request.text.strip(),
        normalisation=NORMALISATION,
        memory_kind=request.kind,
        project=None if request.is_global else request.project,
        tags=tuple(sorted({tag.strip() for tag in request.tags})),
        volatile=request.volatile,
        replaces=(old.id,) if old else (),
        **_spoken(request),
    )
    return verbs.remember(replica, node.author, claim)


@handler
async def remember(node: Node, request: Remember) -> Remembered:
    view = await node.write_as_member(lambda replica: _write_claim(node, replica, request))
    with node.store.read() as replica:
        try:
            similar = query.similar(replica, node.index.segments, view, now_ms())
        except Exception:
            # The memory is on disk, so the reply must not say that the write failed.
            log.exception("the search index failed, and is being rebuilt")
            node.index.rebuild()
            similar = []
        return Presenter(replica, now_ms()).remembered(view, similar)


@handler
async def remember_many(node: Node, request: RememberMany) -> RememberedMany:
    def write_all(replica: Replica) -> list[Written]:
        ids = []
        for at, item in enumerate(request.items):
            try:
                ids.append(_write_claim(node, replica, item).id)
            except HivenodeError as error:
                raise HivenodeError(
                    error.code, f"nothing was stored, because of items[{at}]: {error}"
                ) from error
        presenter = Presenter(replica, now_ms())
        return [presenter.written(verbs.visible(replica, memory)) for memory in ids]

    return RememberedMany(await node.write_as_member(write_all))


async def _take_stance(
    node: Node, request: Support | Retract, body: type[bodies.Support | bodies.Retract]
) -> Written:
    def write(replica: Replica) -> Written:
        stance = body(memory=resolve(replica, request.id).id, **_spoken(request))
        view = verbs.take_stance(replica, node.author, stance)
        return Presenter(replica, now_ms()).written(view)

    return await node.write_as_member(write)


@handler
async def support(node: Node, request: Support) -> Written:
    return await _take_stance(node, request, bodies.Support)


@handler
async def retract(node: Node, request: Retract) -> Written:
    return await _take_stance(node, request, bodies.Retract)


@handler
async def search(node: Node, request: Search) -> Results:
    try:
        return await _search(node, request)
    except HivenodeError:
        raise
    except Exception:
        log.exception("the search index failed, and is being rebuilt")
        node.index.rebuild()
        return await _search(node, request)


async def _search(node: Node, request: Search) -> Results:
    await node.index.caught_up()
    with node.store.read() as replica:
        found = query.search(replica, node.index.segments, request, now_ms())
        presenter = Presenter(replica, found.at_ms)
        return Results([presenter.memory(view) for view in found.views], found.omitted)


@handler
async def show(node: Node, request: Show) -> Explained:
    with node.store.read() as replica:
        view = verbs.visible(replica, resolve(replica, request.id).id)
        if request.as_of is None:
            return Presenter(replica, now_ms()).explained(view)
        at_ms = from_iso(request.as_of)
        then = replica.memory_as_of(view, at_ms)
        if then is None:
            raise HivenodeError("not_found", f"nobody had said that by {request.as_of}; try a later time")
        return Presenter(replica, at_ms).explained(then)
