"""The graph of how memories, notes, entities, tags and files connect."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.fields import NOT_BLANK, Name, Offset, ReadFields
from hivenode.node.schema.operation import Request, operation

GRAPH_NODES = 50_000
RECENT_MEMORIES = 2_000
NodeName = Annotated[
    str,
    Meta(
        min_length=1,
        max_length=limits.PATH_CHARS,
        pattern=NOT_BLANK,
        description="A node's id, or the name of an entity, a note, a tag or a file.",
    ),
]
EdgeKind = Literal[
    "about",
    "mentions",
    "tagged",
    "anchored",
    "links",
    "replaces",
    "informed_by",
    "instead",
    "same",
    "conflicts",
    "supports",
    "extends",
]
_EDGE_KINDS = ", ".join(f"`{kind}`" for kind in get_args(EdgeKind))


class GraphNode(Struct, kw_only=True):
    id: Annotated[
        str, Meta(description="A memory's or note's id, or `entity:`, `tag:` or `file:` and a name.")
    ]
    kind: Annotated[str, Meta(description="`entity`, `tag`, `file`, `page`, `note`, or a memory's kind.")]
    name: Annotated[str, Meta(description="Of a memory, the start of its text.")]
    state: str | None = None
    project: str | None = None
    degree: Annotated[
        int, Meta(description="Its edges: all of them, or in a neighbourhood those listed.")
    ] = 0


class GraphEdge(Struct, frozen=True, order=True):
    source: str
    target: str
    kind: Annotated[
        str,
        Meta(
            description=f"One of {_EDGE_KINDS}, or a tool's `TOOL:NAME`. "
            "`mentions` is a guess from the text. `about` was stated."
        ),
    ]


class GraphData(Struct, kw_only=True):
    centre: Annotated[str | None, Meta(description="The id of the node that was asked for.")]
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    neighbours: Annotated[list[GraphNode], Meta(description="The nodes one edge from the centre.")]
    hubs: Annotated[list[GraphNode], Meta(description="The nodes with the most edges.")]
    orphans: Annotated[list[GraphNode], Meta(description="Nodes with no edge.")]
    omitted: Annotated[
        int, Meta(description="About how many more nodes there are, or neighbours of the centre.")
    ]


@operation("graph", GraphData, writes=False)
class Graph(ReadFields, Request[GraphData], kw_only=True):
    """What is around one thing.

    Without `name`, the best connected part of the whole, which reads every memory.
    """

    name: NodeName | None = None
    depth: Annotated[int, Meta(ge=1, le=4, description="How many edges from `name` to go.")] = 2
    limit: Annotated[
        int, Meta(ge=1, le=GRAPH_NODES, description="Nodes. A neighbourhood has 500 at most.")
    ] = 100
    recent: Annotated[
        Annotated[int, Meta(ge=1, le=RECENT_MEMORIES)] | None,
        Meta(description="Without `name`, read only this many of each hive's newest memories and notes."),
    ] = None


class NeighbourPage(Struct, kw_only=True):
    """The `degree` of an entity, a tag or a file is the most memories that can have it."""

    centre: GraphNode
    neighbours: list[GraphNode]
    beyond: Annotated[list[GraphNode], Meta(description="Some of the nodes that these neighbours lead to.")]
    edges: list[GraphEdge]
    kinds: Annotated[dict[str, int], Meta(description="At most how many neighbours are of each kind.")]
    omitted: Annotated[int, Meta(description="At most this many neighbours come after these.")]
    next_offset: Annotated[int | None, Meta(description="The `offset` of the next page, if there is one.")]


@operation("neighbours", NeighbourPage, writes=False)
class Neighbours(ReadFields, Request[NeighbourPage], kw_only=True):
    """One page of the nodes that are one edge from a node, however many it has."""

    name: NodeName
    kind: Annotated[Name | None, Meta(description="Only neighbours of one of the reply's `kinds`.")] = None
    offset: Offset = 0
    limit: Annotated[int, Meta(ge=1, le=50)] = 12
