"""`neighbours`: one page of what is next to a node, across hives, and a little of what is beyond that.

A hub may have thousands of neighbours. The catalog counts and orders those of an entity, a tag or a file, so
only the memories on the page are read, however far into the list that is.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice, zip_longest
from typing import NamedTuple, TypeVar

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.context.sources import ContextSource, ContextSources
from hivenode.node.graph.edges import Edges, Step
from hivenode.node.graph.neighbourhood import Neighbourhood
from hivenode.node.handlers import handler
from hivenode.node.right_of_way import taking_turns
from hivenode.node.schema.graph import GraphEdge, GraphNode, NeighbourPage, Neighbours

T = TypeVar("T")

# A memory with a name's words may not have the name. One page reads at most this many to find those that do.
_READ_FOR_A_PAGE = 2_000
# How many steps are taken from each neighbour, to choose what lies beyond.
_STEPS_BEYOND = 6


class _Part(NamedTuple):
    """One hive's part of the graph, in one snapshot."""

    source: ContextSource
    graph: Neighbourhood

    def keeps(self, step: Step) -> bool:
        return not (step.view and self.source.has_moved(step.node.id))


class _Page(NamedTuple):
    # For each neighbour, its steps from the centre, and the number of the hive that gave them.
    neighbours: list[tuple[list[Step], int]]
    kinds: Counter[str]
    total: int
    end: int


@contextmanager
def _parts(request: Neighbours, sources: ContextSources) -> Iterator[list[_Part]]:
    with ExitStack() as stack:
        readers = [stack.enter_context(source.hive.reading()) for source in sources.each]
        yield [
            _Part(source, Neighbourhood(Edges(reader, reader.projects(request)), source.engine.index.catalog))
            for source, reader in zip(sources.each, readers, strict=True)
        ]


def _in_turns(lists: Iterable[Iterable[T]]) -> Iterator[T]:
    return (each for each in chain.from_iterable(zip_longest(*lists)) if each is not None)


def _centre(name: str, parts: Sequence[_Part]) -> tuple[GraphNode, MemoryView | None, int]:
    """A memory or a note in any hive comes before a name, and a moved one's copy before the original."""
    found, errors = [], []
    for at, part in enumerate(parts):
        try:
            node, view = part.graph.find(name)
        except HivenodeError as error:
            errors.append(error)
        else:
            found.append(((view is None, bool(view and part.source.has_moved(node.id)), at), node, view))
    if not found:
        raise errors[0]
    (_, _, at), node, view = min(found, key=lambda each: each[0])
    return node, view, at


def _kind_of(steps: list[Step]) -> str:
    """A neighbour's kind as the catalog counts it, in which a wiki page is a note."""
    return steps[0].view.kind if steps[0].view else steps[0].node.kind


def _page_of_holders(centre: GraphNode, request: Neighbours, parts: Sequence[_Part]) -> _Page:
    kinds = sum((part.graph.count_holders(centre) for part in parts), Counter[str]())
    most = request.offset + _READ_FOR_A_PAGE
    candidates = _in_turns(
        [(at, each) for each in part.graph.candidates(centre, most, request.kind)[0]]
        for at, part in enumerate(parts)
    )
    neighbours: list[tuple[list[Step], int]] = []
    end = request.offset
    for at, candidate in islice(candidates, request.offset, most):
        if (step := parts[at].graph.step_to_holder(centre, candidate)) and parts[at].keeps(step):
            if len(neighbours) == request.limit:
                break
            neighbours.append(([step], at))
        end += 1
    if not (request.offset or request.kind) and end == kinds.total():
        # Every candidate has been read, so the counts can be exact.
        return _Page(neighbours, Counter(_kind_of(steps) for steps, _ in neighbours), end, end)
    return _Page(neighbours, kinds, kinds[request.kind] if request.kind else kinds.total(), end)


async def _page_of_steps(
    view: MemoryView, linking: list[bytes], request: Neighbours, source: ContextSource, at: int
) -> _Page:
    def read(reader: ScopedReader) -> list[list[Step]]:
        edges, by_node = Edges(reader, reader.projects(request)), dict[str, list[Step]]()
        steps = chain(edges.leaving(view), edges.arriving(view, None), edges.linking(view, linking))
        for step in taking_turns(steps):
            by_node.setdefault(step.node.id, []).append(step)
        return list(by_node.values())

    everything = await source.hive.read_in_thread(read)
    chosen = [steps for steps in everything if request.kind in (None, _kind_of(steps))]
    page = [(steps, at) for steps in chosen[request.offset :][: request.limit]]
    return _Page(page, Counter(map(_kind_of, everything)), len(chosen), request.offset + len(page))


def _steps_from(neighbour: Step, own: _Part, parts: Sequence[_Part]) -> list[Step]:
    if neighbour.view:
        edges = own.graph.edges
        return [*edges.leaving(neighbour.view), *islice(edges.arriving(neighbour.view), _STEPS_BEYOND)]
    holders = (filter(part.keeps, part.graph.holders(neighbour.node, _STEPS_BEYOND)) for part in parts)
    return list(islice(_in_turns(holders), _STEPS_BEYOND))


def _beyond(onward: list[list[Step]], known: set[str], limit: int) -> list[GraphNode]:
    """What several neighbours share comes first, and then the neighbours take turns."""
    fresh = [{step.node.id: step.node for step in steps if step.node.id not in known} for steps in onward]
    sharers = Counter(chain.from_iterable(fresh))
    nodes = {node.id: node for node in _in_turns(each.values() for each in fresh)}
    return sorted(nodes.values(), key=lambda node: -sharers[node.id])[:limit]


@handler
async def neighbours(request: Neighbours, sources: ContextSources) -> NeighbourPage:
    for source in sources.each:
        await source.engine.index.caught_up()
    with _parts(request, sources) as parts:
        centre, view, at = _centre(request.name.strip(), parts)
        if view is None:
            page = _page_of_holders(centre, request, parts)
            return _reply(centre, page, request, parts)
        linking = parts[at].graph.may_link_to(view)
    page = await _page_of_steps(view, linking, request, sources.each[at], at)
    with _parts(request, sources) as parts:
        return _reply(centre, page, request, parts)


def _reply(centre: GraphNode, page: _Page, request: Neighbours, parts: Sequence[_Part]) -> NeighbourPage:
    near = [steps[0].node for steps, _ in page.neighbours]
    onward = [_steps_from(steps[0], parts[at], parts) for steps, at in page.neighbours]
    beyond = _beyond(onward, {centre.id, *(node.id for node in near)}, request.limit)
    listed = {node.id: node for node in (centre, *near, *beyond)}
    for node in (*near, *beyond):
        if node.state is None:
            node.degree = sum(part.graph.count_holders(node).total() for part in parts)
    centre.degree = page.kinds.total()
    steps = chain(*(steps for steps, _ in page.neighbours), *onward)
    edges: set[GraphEdge] = {
        each.edge for each in steps if each.edge.source in listed and each.edge.target in listed
    }
    return NeighbourPage(
        centre=centre,
        neighbours=near,
        beyond=beyond,
        edges=sorted(edges),
        kinds=dict(page.kinds.most_common()),
        omitted=max(page.total - page.end, 0),
        next_offset=page.end if page.end < page.total else None,
    )
