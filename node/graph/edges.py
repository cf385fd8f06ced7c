"""The nodes of the graph, and the edges that one memory or note gives."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from hivenode.crdt.anchors.view import anchor_sets
from hivenode.crdt.memories.bodies import CLAIM_KINDS
from hivenode.crdt.memories.lookups import MemoryLookup
from hivenode.crdt.notes.links import links_in
from hivenode.crdt.notes.view import NoteLookup, NoteView
from hivenode.crdt.tools.view import LinkLookup
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.crdt.wiki.names import ENTITIES, wiki_name_of
from hivenode.crdt.wiki.pages import read_page
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.memories.bookkeeping import is_bookkeeping
from hivenode.node.relations.links import direct_links
from hivenode.node.schema.exchange import BATCH_PREFIX
from hivenode.node.schema.graph import EdgeKind, GraphEdge, GraphNode
from hivenode.node.schema.kinds import shown_kind, without_kind_tags
from hivenode.node.schema.tags import comparable_tags
from hivenode.node.text.entities import SEARCHED_CHARS, leading_names, plainly_spelled

KINDS = (*CLAIM_KINDS, "note")
_NAME_CHARS = 100
# The most links, and the most backlinks, that are followed from one note.
_LINKS = 200


class Step(NamedTuple):
    """An edge, and the node at its far end. That has a view if it is a memory or a note."""

    edge: GraphEdge
    node: GraphNode
    view: MemoryView | None = None


def node_of(view: MemoryView) -> GraphNode:
    if view.kind == "note":
        kind, name = "page" if wiki_name_of(view) else "note", NoteView.of(view).detail.name
    else:
        kind, name = shown_kind(view), " ".join(view.text[: 2 * _NAME_CHARS].split())
        name = name[:_NAME_CHARS] + "\u2026" * (len(name) > _NAME_CHARS)
    return GraphNode(id=view.id.hex(), kind=kind, name=name, state=view.state, project=view.project)


def label_node(kind: str, name: str) -> GraphNode:
    """The node of a tag or a file."""
    return GraphNode(id=f"{kind}:{name}", kind=kind, name=name)


class Edges:
    """The edges among the memories of some projects, in one snapshot."""

    def __init__(self, reader: ScopedReader, projects: Projects) -> None:
        self.reader, self.projects = reader, projects
        self._aliases = reader.aliases("entity")
        self._has_tool_links = reader.has_any(LinkLookup.KIND)
        # A cache of the notes that have a name, since thousands may link to one.
        self._notes: dict[str, list[MemoryView]] = {}

    def admits(self, view: MemoryView) -> bool:
        """Whether it is a node. A replaced memory is one, so that its correction has somewhere to lead."""
        is_shown = view.kind in KINDS and view.state in (*LIVE_STATES, "superseded")
        return is_shown and is_among(view.project, self.projects) and not is_bookkeeping(view)

    def names_of_entity(self, name: str) -> set[str]:
        """Aliases belong to no project, so a token with chosen projects is given none."""
        return {casefolded(name)} if self.reader.scope.projects else self._aliases.group(casefolded(name))

    def entity(self, name: str) -> GraphNode:
        folded = casefolded(name)
        main = folded if self.reader.scope.projects else self._aliases.main_name(folded)
        return GraphNode(id=f"entity:{main}", kind="entity", name=name if main == folded else main)

    def leaving(self, view: MemoryView) -> list[Step]:
        """The edges that a memory or a note makes itself: one to each other node, and its tools' links."""
        steps: dict[str, Step] = {}
        for step in (*self._to_memories(view), *(self._to_names(view) if view.is_live else ())):
            steps.setdefault(step.node.id, step)
        steps.pop(view.id.hex(), None)
        return [*steps.values(), *self._by_tools(view, LinkLookup.FROM)]

    def _by_tools(self, view: MemoryView, lookup: LinkLookup) -> Iterator[Step]:
        links = self.reader.tool_links(lookup, view.id.hex()) if self._has_tool_links else iter(())
        for link, source, target in islice(links, _LINKS):
            other = target if source.id == view.id else source
            if self.admits(other):
                yield Step(GraphEdge(source.id.hex(), target.id.hex(), link.kind), node_of(other), other)

    def arriving(self, view: MemoryView, most: int | None = _LINKS) -> Iterator[Step]:
        """The edges that other memories and notes make to this one, and at `most` so many of a kind."""
        reader, own = self.reader, view.id.hex()
        sources: list[tuple[EdgeKind, Iterator[MemoryView]]] = [
            ("replaces", iter(reader.each(view.replaced_by))),
            ("informed_by", reader.look_up(MemoryLookup.INFORMED_BY, own)),
            ("instead", reader.look_up(MemoryLookup.INSTEAD, own)),
        ]
        if view.kind == "note":
            name = casefolded(NoteView.of(view).detail.name)
            linking = reader.look_up(NoteLookup.LINK, name)
            sources.append(
                (
                    "links",
                    (other for other in linking if (to := self._linked(other, name)) and to.id == view.id),
                )
            )
        for kind, others in sources:
            for other in islice(others, most):
                if other.id != view.id and self.admits(other):
                    yield Step(GraphEdge(other.id.hex(), own, kind), node_of(other), other)
        yield from self._by_tools(view, LinkLookup.TO)

    def linking(self, note: MemoryView, memories: Iterable[bytes]) -> Iterator[Step]:
        """The links that some memories make to a note. No lookup has those, so `arriving` lacks them."""
        for other in filter(None, map(self.reader.get, memories)):
            targets = (self._linked(other, name) for name in links_in(other.text)[:_LINKS])
            if any(each and each.id == note.id for each in targets) and self.admits(other):
                yield Step(GraphEdge(other.id.hex(), note.id.hex(), "links"), node_of(other), other)

    def _to_memories(self, view: MemoryView) -> Iterator[Step]:
        reader, own = self.reader, view.id.hex()
        # Most memories name no other, and a survey of the whole hive comes here for each.
        is_plain = not (view.replaces or view.informed or view.instead or "[[" in view.text)
        for kind, other in () if is_plain else self._named_by(view):
            if other and self.admits(other):
                yield Step(GraphEdge(own, other.id.hex(), kind), node_of(other), other)
        for link in direct_links(reader, view.id) if view.is_live else ():
            if link.other.is_live and self.admits(link.other):
                # Both ends give a relation, and must give the same edge.
                is_mutual = link.relation in ("same", "conflicts")
                is_reversed = link.other.id < view.id if is_mutual else link.is_incoming
                ends = (link.other.id.hex(), own) if is_reversed else (own, link.other.id.hex())
                yield Step(GraphEdge(*ends, link.relation), node_of(link.other), link.other)

    def _named_by(self, view: MemoryView) -> list[tuple[EdgeKind, MemoryView | None]]:
        reader = self.reader
        informed = sorted({memory for voice in view.informed for memory in voice.memories})
        return [
            *(("replaces", other) for other in reader.each(view.replaces)),
            *(("informed_by", other) for other in reader.each(informed)),
            *(("links", self._linked(view, name)) for name in links_in(view.text)[:_LINKS]),
            ("instead", reader.get(view.instead) if view.instead else None),
        ]

    def _linked(self, view: MemoryView, name: str) -> MemoryView | None:
        """The note that a link means: the same project's, or else a global one, or else any in reach."""
        reach = self.reader.with_global([view.project]) if view.project else None
        if name not in self._notes:
            self._notes[name] = list(self.reader.look_up(NoteLookup.NAME, name))
        notes = [each for each in self._notes[name] if is_among(each.project, reach)]
        return min(notes, key=lambda note: (bool(note.project) != bool(view.project), note.id), default=None)

    def _to_names(self, view: MemoryView) -> Iterator[Step]:
        entities, tags, found = list(view.entities), without_kind_tags(view.tags) if view.tags else [], []
        if name := wiki_name_of(view):
            page = read_page(name, view.text)
            entities, tags = [page.title] * (name.folder == ENTITIES), page.tags
        else:
            found = leading_names(view.text)
            if links := links_in(view.text[:SEARCHED_CHARS]):
                notes = {plainly_spelled(name) for name in links if self._linked(view, name)}
                found = [each for each in found if casefolded(each) not in notes]

        def step(kind: EdgeKind, node: GraphNode) -> Step:
            return Step(GraphEdge(view.id.hex(), node.id, kind), node)

        for entity in entities:
            yield step("about", self.entity(entity))
        if tags:
            for tag in sorted(comparable_tags(tag for tag in tags if not tag.startswith(BATCH_PREFIX))):
                yield step("tagged", label_node("tag", tag))
        for group in anchor_sets(view):
            for anchor in group.anchors:
                yield step("anchored", label_node("file", anchor.path))
        for entity in found:
            yield step("mentions", self.entity(entity))
