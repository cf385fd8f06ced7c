"""A graph as GraphML and as Mermaid."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hivenode.cli.terminal import inert
from hivenode.node.schema.graph import GraphData

_NODE_FIELDS = {"kind": "string", "name": "string", "state": "string", "project": "string", "degree": "int"}
_MERMAID_SHAPES = {"entity": "([{}])", "tag": ">{}]", "file": "[/{}/]", "page": "[[{}]]", "note": "[[{}]]"}


def as_graphml(graph: GraphData) -> str:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    keys = [*((name, "node", kind) for name, kind in _NODE_FIELDS.items()), ("relation", "edge", "string")]
    for name, holder, kind in keys:
        SubElement(root, "key", {"id": name, "for": holder, "attr.name": name, "attr.type": kind})
    body = SubElement(root, "graph", edgedefault="directed")
    # XML cannot hold control characters, even as references.
    for node in graph.nodes:
        element = SubElement(body, "node", id=inert(node.id))
        for name in _NODE_FIELDS:
            if (value := getattr(node, name)) is not None:
                SubElement(element, "data", key=name).text = inert(str(value))
    for edge in graph.edges:
        element = SubElement(body, "edge", source=inert(edge.source), target=inert(edge.target))
        SubElement(element, "data", key="relation").text = inert(edge.kind)
    indent(root)
    document = re.sub("[\ufffe\uffff]", "\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def as_mermaid(graph: GraphData) -> str:
    numbers = {node.id: number for number, node in enumerate(graph.nodes)}
    lines = ["flowchart LR"]
    for node in graph.nodes:
        shape = _MERMAID_SHAPES.get(node.kind, "[{}]")
        lines.append(f"  n{numbers[node.id]}" + shape.format(_mermaid_text(node.name)))
    for edge in graph.edges:
        arrow = "-.->" if edge.kind == "mentions" else "-->"
        # A tool chooses its own kinds, and only those have a colon.
        label = _mermaid_text(edge.kind) if ":" in edge.kind else edge.kind
        lines.append(f"  n{numbers[edge.source]} {arrow}|{label}| n{numbers[edge.target]}")
    return "\n".join(lines) + "\n"


def _mermaid_text(text: str) -> str:
    """Quote a text. Any sign that Mermaid, Markdown or HTML could act on is written as its number."""
    return '"' + re.sub(r"[^\w ,.'/?-]|_", lambda sign: f"#{ord(sign[0])};", inert(text)) + '"'
