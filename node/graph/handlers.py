"""The `graph` operation, and the survey of a whole hive that it makes when it is given no name."""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.graph.edges import Edges, node_of
from hivenode.node.graph.neighbourhood import LIVE, Neighbourhood
from hivenode.node.graph.summary import HUBS, summarised
from hivenode.node.handlers import handler
from hivenode.node.right_of_way import taking_turns
from hivenode.node.schema.graph import Graph, GraphData, GraphEdge, GraphNode
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.engine import SearchEngine
from hivenode.node.search.ranking import Filter, everything

# How many views are read from one snapshot. A long read would keep the store from reusing its pages.
_SLICE = 2_000


class _Survey:
    """Counts every node's edges, and keeps no edge, so that a large hive needs little memory."""

    def __init__(self, request: Graph) -> None:
        self._request = request
        self._degrees: Counter[str] = Counter()
        self._names: dict[str, GraphNode] = {}
        self._last: bytes | None = None

    def count_some(self, reader: ScopedReader) -> bool:
        """Returns whether there may be more to count."""
        views = list(islice(reader.all(self._last), _SLICE))
        self.count(reader, views)
        self._last = views[-1].id if views else None
        return len(views) == _SLICE

    def count(self, reader: ScopedReader, views: list[MemoryView]) -> None:
        edges = Edges(reader, reader.projects(self._request))
        for view in taking_turns(filter(edges.admits, views)):
            own, degrees = view.id.hex(), self._degrees
            degrees.setdefault(own, 0)
            for edge, node, _ in edges.leaving(view):
                if edge.source == own:
                    degrees[own] += 1
                    degrees[edge.target] += 1
                    if ":" in node.id:
                        self._names.setdefault(node.id, node)

    def _wanted(self, edges: Edges) -> Iterator[str]:
        """The hubs, a few orphans, each well connected memory with its neighbours, and then the rest."""
        degrees, limit = self._degrees, self._request.limit
        ranked = heapq.nsmallest(2 * limit, degrees, key=lambda each: (-degrees[each], each))
        yield from ranked[: min(HUBS, limit // 2)]
        yield from islice((each for each, degree in degrees.items() if not degree), limit // 10)
        memories = (each for each in degrees if ":" not in each)
        for memory in heapq.nsmallest(limit, memories, key=lambda each: (-degrees[each], each)):
            yield memory
            if view := edges.reader.get(bytes.fromhex(memory)):
                neighbours = [step.node.id for step in edges.leaving(view)]
                yield from [each for each in neighbours if degrees[each] > 1] or neighbours[:1]
        yield from ranked

    def result(self, reader: ScopedReader) -> GraphData:
        edges = Edges(reader, reader.projects(self._request))
        nodes: dict[str, GraphNode] = {}
        found: set[GraphEdge] = set()
        for each in taking_turns(self._wanted(edges)):
            if len(nodes) == self._request.limit:
                break
            if each in self._names:
                nodes[each] = self._names[each]
            # With `recent`, an older neighbour can lead to a name that no counted memory has.
            elif ":" not in each and each not in nodes and (view := reader.get(bytes.fromhex(each))):
                nodes[each] = node_of(view)
                found.update(step.edge for step in edges.leaving(view))
        for node in nodes.values():
            node.degree = self._degrees[node.id]
        return summarised(nodes.values(), found, None, len(self._degrees) - len(nodes))


def _newest(catalog: Catalog, projects: Projects, count: int) -> list[bytes]:
    numbers = everything(catalog, Filter(projects=projects, shown=LIVE).population(catalog)).numbers
    newest: list[bytes] = catalog.rows["memory"][
        numbers[catalog.rows["change"][numbers].argsort()[-count:]]
    ].tolist()
    return newest


@handler
async def graph(request: Graph, hive: ScopedHive, engine: SearchEngine) -> GraphData:
    survey = _Survey(request)
    if request.name is None and request.recent is None:
        while await hive.read_in_thread(survey.count_some):
            pass
        return await hive.read_in_thread(survey.result)
    await engine.index.caught_up()
    with hive.reading() as reader:
        projects, catalog = reader.projects(request), engine.index.catalog
        if request.name is not None:
            return Neighbourhood(Edges(reader, projects), catalog).around(
                request.name, request.depth, request.limit
            )
        newest = _newest(catalog, projects, request.recent or 0)
    await hive.read_in_thread(lambda reader: survey.count(reader, reader.each(newest)))
    return await hive.read_in_thread(survey.result)
