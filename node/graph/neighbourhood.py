"""What is around one node. It reads only the memories that it lists, and so is quick in any hive."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.bodies import CLAIM_KINDS
from hivenode.crdt.notes.view import NoteLookup, NoteView
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.crdt.wiki.names import slug_of, wiki_name_of
from hivenode.node.access.scope import is_among
from hivenode.node.graph.edges import KINDS, Edges, Step, label_node, node_of
from hivenode.node.graph.summary import summarised
from hivenode.node.schema.graph import GraphData, GraphEdge, GraphNode
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.documents import label_term
from hivenode.node.search.mentions import Candidate, candidates, count_by_kind
from hivenode.node.search.ranking import Filter
from hivenode.node.text.entities import mention_of, plainly_spelled

_NODES = 500
LIVE = frozenset(product(KINDS, LIVE_STATES))
# Of the memories that have a name's words, this many are read for each one that is wanted.
_TRIES = 4
# Of the memories that have the words of a note's name, this many are read for links to it.
_LINKING = 10_000


class Neighbourhood:
    def __init__(self, edges: Edges, catalog: Catalog) -> None:
        self.edges, self._catalog = edges, catalog
        self._mentions: dict[str, re.Pattern[str]] = {}
        self._leaving: dict[bytes, list[Step]] = {}
        # By the id of an entity, a tag or a file, how many of the memories that may have it were not read.
        self._unread: dict[str, int] = {}

    def around(self, name: str, depth: int, limit: int) -> GraphData:
        limit = min(limit, _NODES)
        centre, view = self.find(name.strip())
        nodes, views, edges = {centre.id: centre}, {centre.id: view}, set[GraphEdge]()
        ring, omitted = [centre], 0
        for remaining in reversed(range(depth)):
            # An inner ring leaves half the room for those beyond it, and its nodes share their half equally.
            room = max((limit - len(nodes)) // (2 if remaining else 1), 1)
            share, outer = max(room // len(ring), 1), list[GraphNode]()
            for node in ring:
                if len(outer) >= room or len(nodes) >= limit:
                    break
                steps = list(self._steps(node, views[node.id], share + len(ring)))
                fresh = {step.node.id: step for step in steps if step.node.id not in nodes}
                for step in islice(fresh.values(), min(max(share, 3), limit - len(nodes))):
                    nodes[step.node.id], views[step.node.id] = step.node, step.view
                    outer.append(step.node)
                edges.update(step.edge for step in steps)
                omitted += (
                    len(fresh.keys() - nodes.keys()) + self._unread.get(node.id, 0) if node is centre else 0
                )
            if not (ring := outer):
                break
        edges.update(step.edge for each in views.values() if each for step in self._own_steps(each))
        return summarised(nodes.values(), edges, centre.id, omitted)

    def _own_steps(self, view: MemoryView) -> list[Step]:
        if view.id not in self._leaving:
            self._leaving[view.id] = self.edges.leaving(view)
        return self._leaving[view.id]

    def _steps(self, node: GraphNode, view: MemoryView | None, most: int) -> Iterator[Step]:
        if view:
            yield from self._own_steps(view)
            yield from self.edges.arriving(view)
        else:
            yield from islice(self.holders(node, most), most)

    def holders(self, node: GraphNode, most: int) -> Iterator[Step]:
        """The memories that have an entity, a tag or a file, in the order of its `candidates`."""
        found, self._unread[node.id] = self.candidates(node, _TRIES * most)
        for candidate in found:
            self._unread[node.id] -= 1
            if step := self.step_to_holder(node, candidate):
                yield step

    def _labels_and_names(self, node: GraphNode) -> tuple[list[str], set[str]]:
        names = self.edges.names_of_entity(node.name) if node.kind == "entity" else set()
        family = "path" if node.kind == "file" else node.kind
        return [label_term(family, each) for each in names or [node.name]], names

    def candidates(
        self, node: GraphNode, most: int, kind: str | None = None
    ) -> tuple[Iterator[Candidate], int]:
        """The first memories that may have an entity, a tag or a file, and how many there are."""
        shown = frozenset(pair for pair in LIVE if kind in (None, pair[0]))
        among = Filter(projects=self.edges.projects, shown=shown)
        return candidates(self._catalog, among, *self._labels_and_names(node), most=most)

    def count_holders(self, node: GraphNode) -> Counter[str]:
        """How many `candidates` there are of each kind."""
        among = Filter(projects=self.edges.projects, shown=LIVE)
        return count_by_kind(self._catalog, among, *self._labels_and_names(node))

    def step_to_holder(self, node: GraphNode, candidate: Candidate) -> Step | None:
        """The step to one of the `candidates`, if it does have the node.

        An entity's include those that mention it in lower case, which would not show that it is a name.
        """
        view = self.edges.reader.get(candidate.memory)
        if not (view and view.is_live and self.edges.admits(view)):
            return None
        is_mentioned = node.kind == "entity" and bool(self._mention_of(node).search(view.text))
        # Working out a memory's edges is the costly part, and most that only share a name's words end here.
        if node.kind == "entity" and not (is_mentioned or candidate.is_certain or view.kind == "note"):
            return None
        edge = next((step.edge for step in self._own_steps(view) if step.node.id == node.id), None)
        if edge or (is_mentioned and not wiki_name_of(view)):
            return Step(edge or GraphEdge(view.id.hex(), node.id, "mentions"), node_of(view), view)
        return None

    def _mention_of(self, entity: GraphNode) -> re.Pattern[str]:
        if entity.id not in self._mentions:
            aliases = self.edges.names_of_entity(entity.name) - {casefolded(entity.name)}
            self._mentions[entity.id] = mention_of(entity.name, *sorted(aliases))
        return self._mentions[entity.id]

    def may_link_to(self, view: MemoryView) -> list[bytes]:
        """If it is a note, the best backed memories that have the words of its name."""
        if view.kind != "note":
            return []
        among = Filter(projects=self.edges.projects, shown=frozenset(product(CLAIM_KINDS, LIVE_STATES)))
        found, _ = candidates(self._catalog, among, [], [NoteView.of(view).detail.name], most=_LINKING)
        return [each.memory for each in found]

    def find(self, name: str) -> tuple[GraphNode, MemoryView | None]:
        """What a name means: a memory, a note, a stated entity, a tag, a file, or else words in the text."""
        edges, (kind, _, rest) = self.edges, name.partition(":")
        if kind not in ("entity", "tag", "file", "note") or not rest.strip():
            kind, rest = "", name
        views = list(edges.reader.look_up(NoteLookup.NAME, casefolded(rest))) if kind in ("", "note") else []
        if not kind and re.fullmatch("[0-9a-fA-F]{6,32}", name):
            with suppress(HivenodeError):
                # What is asked for by its id may be the centre even if it is held, refuted or out of date.
                if is_among((asked := edges.reader.find(name)).project, edges.projects):
                    return node_of(asked), asked
        if view := next(filter(edges.admits, sorted(views, key=lambda each: each.project is None)), None):
            return node_of(view), view
        entities = map(edges.entity, dict.fromkeys((rest.strip(), plainly_spelled(rest.strip()))))
        others = [
            label_node("tag", casefolded(rest).removeprefix("#")),
            label_node("file", rest.removeprefix("./")),
        ]
        found = [
            (step.edge.kind == "mentions" and node.kind == "entity" and rest.islower(), at, node, step)
            for at, node in enumerate((*entities, *others))
            if kind in ("", node.kind) and (step := next(self.holders(node, _TRIES**3), None))
        ]
        if not found and (page := self._page_titled(rest)):
            return node_of(page), page
        if not found:
            raise HivenodeError(
                "not_found",
                f"nothing here is called {name!r} or mentions it; `hivenode graph` shows the main names",
            )
        _, _, node, step = min(found)
        # The memory spells the name as people do, and the caller may not have.
        spelled = (
            (each.node for each in self._own_steps(step.view) if each.node.id == node.id) if step.view else ()
        )
        return next(iter(spelled), node), None

    def _page_titled(self, title: str) -> MemoryView | None:
        reader, ending = self.edges.reader, f"/{slug_of(title)}"
        named = reader.each(
            each.memory for each in reader.listings(NoteLookup.NAME) if each.name.endswith(ending)
        )
        return next((view for view in named if wiki_name_of(view) and self.edges.admits(view)), None)
