"""The `graph` command."""

from collections import defaultdict
from typing import Annotated, Literal

from typer import Argument, Option

from hivenode.cli.graph.formats import as_graphml, as_mermaid
from hivenode.cli.invocation import Invocation
from hivenode.cli.options import ReadOptions
from hivenode.cli.render import more
from hivenode.cli.terminal import counted, hint, show_document, table
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.graph import GRAPH_NODES, RECENT_MEMORIES, Graph, GraphData, GraphNode

_LISTED_ORPHANS = 10


def _label(node: GraphNode) -> str:
    is_memory = node.kind not in ("entity", "tag", "file", "page", "note")
    return f"{node.id[:SHORT_ID]}  {node.name}" if is_memory else node.name


def _section(title: str, rows: list[tuple[str, ...]]) -> list[str]:
    return ["", title, *(f"  {line}" for line in table(rows))] if rows else []


def _lines(found: GraphData) -> list[str]:
    size = f"{counted(len(found.nodes), 'node')} and {counted(len(found.edges), 'edge')}"
    hubs: list[tuple[str, ...]] = [
        (f"{node.degree:,}", node.kind, _label(node)) for node in found.hubs if node.id != found.centre
    ]
    if found.centre is None:
        orphans: list[tuple[str, ...]] = [
            (node.kind, _label(node)) for node in found.orphans[:_LISTED_ORPHANS]
        ]
        beyond = f", of {len(found.nodes) + found.omitted:,} nodes in all" * bool(found.omitted)
        return [f"{size}{beyond}.", *_section("Hubs", hubs), *_section("Orphans", orphans)]
    relations: dict[str, list[str]] = defaultdict(list)
    for edge in found.edges:
        if edge.source == found.centre:
            relations[edge.target].append(f"-> {edge.kind}")
        elif edge.target == found.centre:
            relations[edge.source].append(f"<- {edge.kind}")
    neighbours: list[tuple[str, ...]] = [
        (", ".join(relations[node.id]), node.kind, _label(node)) for node in found.neighbours
    ]
    return [
        f"{found.nodes[0].kind} {_label(found.nodes[0])}: {size} around it.",
        *_section("Neighbours", neighbours),
        *more(found.omitted),
        *_section("Hubs nearby", hubs),
    ]


def graph(
    run: Invocation,
    read_options: ReadOptions,
    name: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]", help="An entity, a note, a memory's id, tag:NAME or file:PATH."),
    ] = None,
    depth: Annotated[int, Option(metavar="N", min=1, max=4, help="How many edges from NAME to go.")] = 2,
    limit: Annotated[int, Option(metavar="N", min=1, max=GRAPH_NODES, help="At most this many nodes.")] = 100,
    recent: Annotated[
        int | None,
        Option(
            metavar="N", min=1, max=RECENT_MEMORIES, help="Without NAME, read only the newest N memories."
        ),
    ] = None,
    drawn_as: Annotated[
        Literal["graphml", "mermaid"] | None,
        Option("--format", case_sensitive=False, help="Print it for another program to draw."),
    ] = None,
) -> None:
    """Show how things connect: around one of them, or the hubs and orphans of the whole.

    \b
    Examples:
      hivenode graph Stripe
      hivenode graph --limit 5000 --format graphml > hive.graphml
    """
    centre = " ".join(name) if name else None
    found = run.call(Graph(name=centre, depth=depth, limit=limit, recent=recent, **read_options.fields()))
    run.reply(found, [] if drawn_as else _lines(found))
    if drawn_as and not run.as_json:
        show_document(as_graphml(found) if drawn_as == "graphml" else as_mermaid(found))
        hint(
            *[f"About {counted(found.omitted, 'more node')} would fit a larger --limit."]
            * bool(found.omitted)
        )
