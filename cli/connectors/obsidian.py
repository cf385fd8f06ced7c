"""A mirror in the folder `hivenode` of an Obsidian vault, with a Bases table and a JSON Canvas."""

import json
import math
from collections import Counter, defaultdict
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from hivenode.cli.connectors import pages
from hivenode.cli.connectors.connector import Changes, Connector, Row
from hivenode.cli.connectors.material import Material, is_wiki_page, read_fields
from hivenode.cli.connectors.mirror import MANIFEST, Mirror
from hivenode.cli.exchange.okf import as_yaml, words
from hivenode.cli.written_files import file_hash
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.exchange import Portable
from hivenode.node.schema.memories import Search

_SUBFOLDER = "hivenode"
# A canvas draws every card, so it has only the best connected pages.
_CANVAS_CARDS = 60
_CARD_WIDTH, _CARD_HEIGHT, _CARD_GAP = 400, 260, 120
_CANVAS, _BASE = "Hive map.canvas", "Hive memories.base"
_LAYOUT = ("x", "y", "width", "height", "color")
_VIEWS = {
    "Current": ['state != "superseded"', 'state != "closed"'],
    "Decisions": ['type == "decision"', 'state != "superseded"'],
    "Dead ends": ['type == "dead_end"'],
    "Open tasks": ['type == "task"', 'state != "closed"'],
    "Wiki": ['type == "page"'],
}


class _Canvas(msgspec.Struct):
    nodes: list[dict[str, Any]] = []
    edges: list[dict[str, Any]] = []


def _entity_stem(folded_name: str) -> str:
    return pages.file_stem(folded_name, file_hash(folded_name.encode()))


def _entity_link(folded_name: str, material: Material) -> str:
    return f"[[{_entity_stem(folded_name)}|{words(material.entity_spellings[folded_name]) or 'entity'}]]"


def _base(folder: str) -> str:
    columns = ["file.name", "note.type", "note.state", "note.project", "note.tags", "note.created"]
    views = [
        {"type": "table", "name": name, "filters": {"and": filters}, "order": list(columns)}
        for name, filters in _VIEWS.items()
    ]
    everywhere = [f"file.inFolder({json.dumps(folder, ensure_ascii=False)})", 'file.hasProperty("memory")']
    return as_yaml({"filters": {"and": everywhere}, "views": views})


def _card_id(path: str) -> str:
    return file_hash(path.encode())[:16]


def _edge_id(start: str, label: str, end: str) -> str:
    return _card_id(f"{start} {label} {end}")


def _arranged_cards(canvas: Path) -> dict[str, dict[str, Any]] | None:
    """Where a person has put each card.

    None if they have added anything of their own, or it is unreadable.
    """
    try:
        found = msgspec.json.decode(canvas.read_bytes(), type=_Canvas)
    except (OSError, msgspec.DecodeError):
        return None
    is_ours = all(
        card.get("id") == _card_id(str(card.get("file")).rpartition(f"{_SUBFOLDER}/")[2])
        for card in found.nodes
    ) and all(
        edge.get("id") == _edge_id(*(str(edge.get(key)) for key in ("fromNode", "label", "toNode")))
        for edge in found.edges
    )
    return (
        {card["id"]: {key: card[key] for key in _LAYOUT if key in card} for card in found.nodes}
        if is_ours
        else None
    )


def _canvas(
    folder: str, paths: list[str], edges: list[tuple[str, str, str]], arranged: dict[str, dict[str, Any]]
) -> str:
    degrees = Counter(path for start, _, end in edges for path in (start, end))
    shown = sorted(paths, key=lambda path: (-degrees[path], path))[:_CANVAS_CARDS]
    ids = {path: _card_id(path) for path in shown}
    taken = {(card.get("x"), card.get("y")) for id_, card in arranged.items() if id_ in ids.values()}
    columns = math.isqrt(len(shown)) + 1
    grid = (
        (place % columns * (_CARD_WIDTH + _CARD_GAP), place // columns * (_CARD_HEIGHT + _CARD_GAP))
        for place in count()
    )
    free = (
        {"x": x, "y": y, "width": _CARD_WIDTH, "height": _CARD_HEIGHT} for x, y in grid if (x, y) not in taken
    )
    cards = [
        {"id": ids[path], "type": "file", "file": f"{folder}/{path}"}
        | (arranged.get(ids[path]) or next(free))
        for path in shown
    ]
    lines = [
        {
            "id": _edge_id(ids[start], label, ids[end]),
            "label": label,
            "fromNode": ids[start],
            "toNode": ids[end],
        }
        for start, label, end in dict.fromkeys(edges)
        if start in ids and end in ids
    ]
    return json.dumps({"nodes": cards, "edges": lines}, indent="\t", ensure_ascii=False) + "\n"


def _overview(material: Material) -> str:
    notes = [each for each in material.memories.values() if each.name]
    sections = {
        "Wiki": [pages.link(each) for each in notes if is_wiki_page(each)],
        "Notes": [pages.link(each) for each in notes if not is_wiki_page(each)],
        "Entities": [_entity_link(name, material) for name in material.entity_spellings],
    }
    return pages.page(
        {"type": "overview"},
        "`hivenode connect obsidian sync` writes this folder. Edits here do not reach the hive.",
        "- [[Hive memories.base|The memories as a table]]\n- [[Hive map.canvas|A map of their links]]",
        *(
            f"## {heading}\n\n" + "\n".join(f"- {link}" for link in sorted(links))
            for heading, links in sections.items()
            if links
        ),
    )


def _vault_files(material: Material, folder: str, arranged: dict[str, dict[str, Any]]) -> dict[str, str]:
    """Every file of the mirror. `folder` is its path from the top of the vault."""
    files: dict[str, str] = {}
    edges: list[tuple[str, str, str]] = []
    about: dict[str, list[Portable]] = defaultdict(list)
    for memory in material.memories.values():
        path, entities = pages.path(memory), material.entities_of(memory)
        entity_links = [f"- About: {_entity_link(name, material)}" for name in entities]
        files[path] = pages.memory_page(memory, material, entity_links)
        edges += [(path, relation, pages.path(other)) for relation, other in material.links_of(memory)]
        for name in entities:
            about[name].append(memory)
            edges.append((path, "About", f"entity/{_entity_stem(name)}.md"))
    for name, memories in about.items():
        spelled = material.entity_spellings[name]
        files[f"entity/{_entity_stem(name)}.md"] = pages.page(
            {"type": "entity", "title": words(spelled)},
            pages.as_text(spelled),
            "\n".join(f"- {pages.link(each)} ({each.state})" for each in memories),
        )
    views = {
        "Hive.md": _overview(material),
        _BASE: _base(folder),
        _CANVAS: _canvas(folder, list(files), edges, arranged),
    }
    return files | pages.conversation_pages(material) | views


class Obsidian(Connector):
    mode = "a folder of Markdown in a vault"
    repair = (
        "Run `hivenode connect obsidian sync --full`. To get back a file that you edited, delete it first."
    )
    beyond_erase = (
        "Mirrored files that you have edited or copied, Obsidian's own cache, File recovery and Sync, and "
        "any backup or git history of the vault."
    )

    @property
    def _mirror(self) -> Mirror:
        return Mirror(self.folder / _SUBFOLDER, "obsidian", self.settings)

    def setup(self) -> None:
        if not self.settings.folder:
            raise HivenodeError("invalid", "name the vault: `hivenode connect obsidian setup --vault DIR`")
        if not self.folder.parent.is_dir():
            raise HivenodeError(
                "not_found", f"there is no folder {self.folder.parent}; check the path of the vault"
            )
        self._mirror.create(self.run.home)

    def check(self) -> None:
        self._mirror.manifest()

    def count(self) -> int:
        return len(self._mirror.paths())

    def sync(self, material: Material) -> Changes:
        # The views name files from the top of the vault, which may be above the folder that was given.
        above = (self.folder, *self.folder.parents)
        vault = next((each for each in above if (each / ".obsidian").is_dir()), self.folder)
        mirror = self._mirror
        arranged = _arranged_cards(mirror.folder / _CANVAS)
        files = _vault_files(material, mirror.folder.relative_to(vault).as_posix(), arranged or {})
        # Obsidian rewrites both views as they are used. The table has no memory's text, so it stays as it is.
        if _BASE in mirror.paths():
            files[_BASE] = (mirror.folder / _BASE).read_text(encoding="utf-8")
        mirror.accept_edits([_BASE, *[_CANVAS] * (arranged is not None)])
        return mirror.update(files)

    def has_moved_to(self, folder: Path) -> bool:
        return not self._mirror.folder.exists() and (folder / _SUBFOLDER / MANIFEST).exists()

    def query(self, text: str, mode: str | None, limit: int) -> list[Row]:
        """Obsidian cannot be asked while it is closed, so the node searches, and this names the files."""
        files = {Path(path).stem[-12:]: self._mirror.folder / path for path in self._mirror.paths()}
        found = self.run.call(Search(query=text, scope="memory", limit=-1, **read_fields(self.settings)))
        mirrored = [each for each in found.results if each.id[:12] in files]
        return [{"path": str(files[each.id[:12]]), "text": each.text} for each in mirrored[:limit]]

    def remove(self) -> list[str]:
        return self._mirror.remove()


CONNECTOR = Obsidian
