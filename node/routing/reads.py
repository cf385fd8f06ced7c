"""Routes reads, and merges the answers of several hives. Confidence stays each hive's own."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.graph.summary import joined
from hivenode.node.hives.reach import Target
from hivenode.node.routing.call import Call
from hivenode.node.schema.dispatch import Board, TaskBoard
from hivenode.node.schema.exchange import Export, ExportPage
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.graph import Graph, GraphData
from hivenode.node.schema.names import NameSummary
from hivenode.node.schema.review import Review
from hivenode.node.schema.tools import Links, ListLinks, ToolLink

_SUMMED = ("omitted", "held", "matched", "retracted", "global_memories")


async def about_memory(call: Call, request: Any) -> Any:
    call.keep_present(request)
    return await call.to(call.reach.holding(request.id), request)


async def _answers(call: Call, request: Any, targets: list[Target]) -> list[tuple[Target, Any]]:
    """Each hive's answer. That one of them finds nothing is an error only if all do."""
    answers, errors = [], []
    for target in targets:
        try:
            answers.append((target, await call.to(target, request)))
        except HivenodeError as error:
            if error.code != "not_found":
                raise
            errors.append(error)
    if not answers:
        raise errors[0]
    return answers


async def first_found(call: Call, request: Any) -> Any:
    """A note, or the ledger's files, from the project's own hive if that has them."""
    answers = await _answers(call, request, list(call.reading_whole(request)))
    return next((reply for target, reply in answers if not _has_moved(call, target, reply)), answers[0][1])


def listed(main: str, order: Callable[[Any], Any] | None = None, *, reverse: bool = False) -> Any:
    """A route that joins the lists of every hive's reply, and adds up its counts.

    The list in the field `main` is then sorted by `order`, and cut to the request's offset and limit.
    """

    async def route(call: Call, request: Any) -> Any:
        is_read = hasattr(request, "all_projects")
        targets = (
            call.reading_whole(request) if is_read else _covered(call, getattr(request, "project", None))
        )
        offset = getattr(request, "offset", 0)
        answers = await _answers(call, replace(request, offset=0) if offset else request, list(targets))
        for target, reply in answers if offset else ():
            await _read_on(call, target, request, reply, main)
        merged = answers[0][1]
        for name, value in msgspec.structs.asdict(merged).items():
            if isinstance(value, list):
                items = [
                    item
                    for target, reply in answers
                    for item in getattr(reply, name)
                    if not _has_moved(call, target, item)
                ]
                setattr(merged, name, _combined(items))
            elif name in _SUMMED:
                setattr(merged, name, sum(getattr(reply, name) for _, reply in answers))
        items = sorted(getattr(merged, main), key=order, reverse=reverse) if order else getattr(merged, main)
        limit = bounded(request.limit) if hasattr(request, "limit") else len(items)
        setattr(merged, main, items[offset : offset + limit])
        if hasattr(merged, "omitted"):
            merged.omitted += len(items[offset + limit :])
        return merged

    return route


async def _read_on(call: Call, target: Target, request: Any, reply: Any, main: str) -> None:
    """Extend one hive's first page as far as the merged page ends, since any of its items may be on that."""
    items, wanted = getattr(reply, main), request.offset + bounded(request.limit)
    while reply.omitted and len(items) < wanted:
        page = await call.to(target, replace(request, offset=len(items), limit=wanted - len(items)))
        if not getattr(page, main):
            return
        items += getattr(page, main)
        reply.omitted = page.omitted


async def board(call: Call, request: TaskBoard) -> Board:
    if request.id:
        return await call.to(call.reach.holding(request.id), replace(request, project=None, is_global=False))
    merged: Board = await listed("tasks")(call, request)
    merged.receipts = sorted(merged.receipts, key=lambda each: each.by.time, reverse=True)[: limits.RECEIPTS]
    return merged


async def review(call: Call, request: Review) -> Any:
    return await listed("items", lambda item: item.memory.created, reverse=request.rejected)(call, request)


async def tool_links(call: Call, request: ListLinks) -> Links:
    if request.memory is not None:
        memory = call.reach.current_id(request.memory)
        return await call.to(call.reach.holding(memory), replace(request, memory=memory))
    pages = [await _unmoved_links(call, target, request) for target in call.reading_whole(request)]
    merged = sorted((each for page in pages for each in page.links), key=lambda link: link.id)
    listing = merged[: bounded(request.limit)]
    return Links(listing, sum(page.omitted for page in pages) + len(merged) - len(listing))


async def _unmoved_links(call: Call, target: Target, request: ListLinks) -> Links:
    """A full page of one hive's links, without those whose source has a copy in another hive."""
    links: list[ToolLink] = []
    while True:
        page = await call.to(target, request)
        links += [each for each in page.links if not call.reach.has_moved(target, each.source.id)]
        if len(links) >= bounded(request.limit) or not page.omitted:
            return Links(links, page.omitted)
        request = replace(request, after=page.links[-1].id)


def _covered(call: Call, project: str | None) -> list[Target]:
    return call.reach.for_reading(project) if project else call.reach.everywhere()


def _has_moved(call: Call, target: Target, item: object) -> bool:
    return hasattr(item, "hive") and hasattr(item, "id") and call.reach.has_moved(target, item.id)


def _combined(items: list[Any]) -> list[Any]:
    """The items without repeats. A name that several hives have is listed once, with all its memories."""
    if items and isinstance(items[0], str):
        return list(dict.fromkeys(items))
    if not (items and isinstance(items[0], NameSummary)):
        return items
    by_name: dict[str, NameSummary] = {}
    for item in items:
        if (known := by_name.setdefault(item.name, item)) is not item:
            known.memories += item.memories
            known.aliases = sorted({*known.aliases, *item.aliases})
    return list(by_name.values())


async def export(call: Call, request: Export) -> ExportPage:
    """Every hive lists by id, so their pages merge up to the point that all of them have reached."""
    if request.ids:
        pages = [
            await call.to(call.reach.holding(each), replace(request, ids=[each])) for each in request.ids
        ]
        return ExportPage([item for page in pages for item in page.memories], None)
    while True:
        answers = await _answers(call, request, list(call.reading_whole(request)))
        reached = min((page.after for _, page in answers if page.after), default=None)
        items = [
            item
            for target, page in answers
            for item in page.memories
            if item.id <= reached and not call.reach.has_moved(target, item.id)
        ]
        if items or reached is None:
            return ExportPage(sorted(items, key=lambda item: item.id or ""), reached)
        request = replace(request, after=reached)


async def graph(call: Call, request: Graph) -> GraphData:
    answers = await _answers(call, request, list(call.reading_whole(request)))
    for target, part in answers:
        part.nodes = [
            node for node in part.nodes if ":" in node.id or not call.reach.has_moved(target, node.id)
        ]
    return joined([part for _, part in answers], request.limit)


async def activity(call: Call, request: Any) -> Any:
    """The node has one log, which may name the memories of any hive."""
    return await call.to(call.reach.with_context_from(call.reach.everywhere(), None), request)


async def together(call: Call, request: Any) -> Any:
    """For a handler that reads the hives side by side itself."""
    return await call.to(call.reach.with_context_from(call.reading_whole(request), request.project), request)
