"""One ranking from the searches of several hives.

Each hive scores by its own words and its own confidence.
"""

from collections.abc import Callable
from heapq import merge
from typing import Any

from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.hives.reach import Target
from hivenode.node.memories.finding import Searched, find_in_each, require_hive_among
from hivenode.node.memories.paging import find_page
from hivenode.node.routing.call import Call, covers_all
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.memories import Memory, Results, Search

# For a search that is not sorted by relevance, what its results are merged by, the greatest first.
_SORT_KEYS: dict[str, Callable[[Memory], Any]] = {
    "recency": lambda memory: memory.created,
    "confidence": lambda memory: -2 if memory.confidence is None else memory.confidence,
    "importance": lambda memory: memory.importance,
    "utility": lambda memory: memory.utility,
}


async def search(call: Call, request: Search) -> Results:
    require_hive_among(request, [target.scope.hive for target in call.reach.everywhere()])
    targets = [target for target in call.reading(request) if request.hive in (None, target.scope.hive)]
    if not targets:
        return Results([], 0, ["That hive has none of this project's memories."])
    merged, replies = await (_best if request.offset is None else _page)(call, request, targets)
    # A hive that is too young for the question's date reads it as plain words, unlike the others.
    fullest = max(replies, key=_has_a_time)
    remarks = [
        remark for each in replies if _has_a_time(each) == _has_a_time(fullest) for remark in each.remarks
    ]
    problem = call.reach.why_incomplete(request.project, covers_all=covers_all(request))
    if problem and not any(problem in remark for remark in remarks):
        remarks.append(f"Warning: {problem}.")
    merged.remarks, merged.read_as = list(dict.fromkeys(remarks)), fullest.read_as
    for target in targets:
        call.note_shown(target, request, merged)
    return merged


async def _page(call: Call, request: Search, targets: list[Target]) -> tuple[Results, list[Results]]:
    return await find_page(
        request,
        [_searched(call, target, request) for target in targets],
        lambda at, view: call.reach.has_moved(targets[at], view.id.hex(), view.project),
    )


async def _best(call: Call, request: Search, targets: list[Target]) -> tuple[Results, list[Results]]:
    """The best of all the hives' results, and each hive's own."""
    hives, limit = [_searched(call, target, request) for target in targets], bounded(request.limit)
    has_words = bool((request.query or "").strip())
    sort_key = _SORT_KEYS.get(request.sort, None if has_words else _SORT_KEYS["recency"])
    # The indexes' best may turn out to be too few, as when some have moved. The search is then made in full.
    for takes_only_the_best in (has_words, False):
        found, bar = await find_in_each(request, hives, takes_only_the_best=takes_only_the_best)
        lists = (
            [
                (sort_key(memory) if sort_key else rank, memory)
                for rank, memory in zip(ranks, own.results, strict=True)
                if not call.reach.has_moved(target, memory.id, memory.project)
            ]
            for target, (own, ranks) in zip(targets, found, strict=True)
        )
        best = list(merge(*lists, key=lambda pair: pair[0], reverse=True))
        if not bar or sum(rank >= bar for rank, _ in best) >= limit:
            break
    replies = [each.results for each in found]
    omitted = sum(each.omitted for each in replies) + len(best[limit:])
    return Results([memory for _, memory in best[:limit]], omitted), replies


def _searched(call: Call, target: Target, request: Search) -> Searched:
    hive = target.hive.scoped(target.scope)
    anchors = AnchorStatuses(call.node.checkouts, hive, request.worktree, request.project)
    return Searched(hive, target.hive.search, anchors if anchors.has_checkout else None)


def _has_a_time(results: Results) -> bool:
    return bool(results.read_as and (results.read_as.as_of or results.read_as.until))
