"""Joins the sources' passages to the replies of the hives."""

from collections.abc import Awaitable, Callable
from typing import Any

from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.node.routing.call import Call
from hivenode.node.schema.activity import Used, UsedMemories
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.memories import Memory, Results, Search, Show
from hivenode.node.search.passages import matching_passage
from hivenode.node.sources.presenting import PassagePresenter
from hivenode.node.sources.scoped import ScopedSources
from hivenode.node.sources.searching import FoundPassages, coverage, find_passages, read_query
from hivenode.node.text.analyser import terms
from hivenode.node.text.english import FRAME_WORDS

FromHives = Callable[[Any], Awaitable[Any]]

# A memory that has this share of the query's terms is not weak.
_STRONG = 0.6
# A passage goes ahead of a weak memory only if it has this many times its share.
_CLEARLY_BETTER = 1.4
# Passages that join get at least this share of the places, if there are so many.
_SHARE_OF_PLACES = 0.3
_FRAME_TERMS = frozenset(terms(" ".join(FRAME_WORDS)))
_FILTERS_OF_MEMORIES = (
    "kind",
    "tag",
    "tags",
    "entities",
    "key",
    "state",
    "min_confidence",
    "as_of",
    "valid_at",
    "where",
    "hive",
)


def concerns_sources(call: Call, request: object) -> bool:
    if isinstance(request, Search) and (request.scope == "sources" or request.collection or request.path):
        return True
    return call.node.sources.has_passages and (isinstance(request, (Search, Used)) or hasattr(request, "id"))


async def with_passages(call: Call, request: Any, from_hives: FromHives) -> Any:
    sources = call.node.sources_for(call.scope)
    if isinstance(request, Search):
        return await _search(sources, request, from_hives)
    if isinstance(request, Used):
        # Use does not move a passage's rank, but an agent cannot be expected to know that.
        ids = [each for each in request.ids if PassagePresenter(sources).find(each) is None]
        return await from_hives(replace(request, ids=ids)) if ids else UsedMemories([])
    try:
        return await from_hives(request)
    except HivenodeError as error:
        await sources.caught_up(only_due=True)
        presenter = PassagePresenter(sources)
        if error.code != "not_found" or (number := presenter.find(request.id)) is None:
            raise
        if isinstance(request, Show):
            return presenter.explained(number)
        raise HivenodeError(
            "invalid", "that is a passage from a source, and not a memory; to keep what it says, remember it"
        ) from None


async def _search(sources: ScopedSources, request: Search, from_hives: FromHives) -> Results:
    is_only_sources = request.scope == "sources" or bool(request.collection or request.path)
    filters = [name for name in _FILTERS_OF_MEMORIES if getattr(request, name) not in (None, [])]
    if is_only_sources and (filters or request.scope == "memory"):
        named = filters[0] if filters else "scope memory"
        raise HivenodeError(
            "invalid", f"`{named}` is for memories, and this searches only sources; leave it out"
        )
    if request.offset is not None and request.scope == "all" and not is_only_sources:
        raise HivenodeError("invalid", "`offset` pages through memories or through sources; choose one scope")
    found: Results = Results([], 0) if is_only_sources else await from_hives(request)
    query = (request.query or "").strip()
    if not is_only_sources and (
        filters
        or request.scope == "memory"
        or not query
        or request.sort != "relevance"
        or request.offset is not None
    ):
        return found
    await sources.caught_up(only_due=True)
    asked = read_query(query, sources.catalog)
    is_wanted = is_only_sources or request.scope == "all" or asked.recalls_earlier_work
    if not is_wanted and any(_share_of(asked.question.words, each) >= _STRONG for each in found.results[:3]):
        return found
    passages = find_passages(sources, request, asked)
    if request.passages and passages.plan:
        for each in passages.results:
            each.passage = matching_passage(each.text, passages.plan.terms())
    if passages.results and asked.question.period and not (found.read_as and found.read_as.until):
        found.remarks = [remark for remark in found.remarks if "read as plain words" not in remark]
        found.remarks, found.read_as = [*found.remarks, asked.question.remark or ""], asked.question.read_as()
    if is_only_sources and not sources.has_passages:
        found.remarks.append("There are no sources yet: `hivenode source add DIR` follows a folder.")
    merged = _merged(found.results, passages, bounded(request.limit))
    omitted = found.omitted + passages.omitted + len(found.results) + len(passages.results) - len(merged)
    return replace(found, results=merged, omitted=omitted, total=passages.total)


def _text_of(memory: Memory) -> str:
    return " ".join(
        [memory.text, memory.why or "", memory.key or "", memory.name or "", *memory.tags, *memory.entities]
    )


def _share_of(query: str, memory: Memory) -> float:
    wanted = set(terms(query, is_query=True))
    wanted = wanted - _FRAME_TERMS or wanted
    return len(wanted.intersection(terms(_text_of(memory)))) / max(len(wanted), 1)


def _merged(memories: list[Memory], passages: FoundPassages, limit: int) -> list[Memory]:
    """Each list keeps its own order. Memories come first, down to the last that no passage clearly beats."""
    if not (memories and passages.results):
        return memories or passages.results
    best, plan = max(map(passages.coverage_of, passages.results[:3])), passages.plan
    shares = [coverage(plan, _text_of(memory)) if plan else 1 for memory in memories]
    leading = max(
        (at + 1 for at, share in enumerate(shares) if share >= min(_STRONG, best / _CLEARLY_BETTER)),
        default=0,
    )
    leading = min(leading, limit - min(len(passages.results), round(limit * _SHARE_OF_PLACES)))
    # A memory that shares few words may still be right in meaning, so some of the rest keep a place.
    trailing = memories[leading:][
        : max(round((limit - leading) * _SHARE_OF_PLACES), limit - leading - len(passages.results))
    ]
    return [*memories[:leading], *passages.results[: limit - leading - len(trailing)], *trailing]
