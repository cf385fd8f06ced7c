"""Tells the notes that say something from templates, drawings and skeletons that nobody has filled in."""

import json
import re
from pathlib import Path

from hivenode.cli.exchange.readers.blocks import blocks, without_code
from hivenode.cli.exchange.readers.findings import Findings, fields_of, word
from hivenode.cli.exchange.readers.front_matter import Page, read_page

# The files in `.obsidian` that name a folder of templates or one template, and the setting that does.
_SETTINGS = {
    "templates.json": "folder",
    "daily-notes.json": "template",
    "zk-prefixer.json": "template",
    "plugins/templater-obsidian/data.json": "templates_folder",
}
_TEMPLATES_FOLDER = re.compile(r"[\W\d_]*templates?\W*", re.IGNORECASE)
_TEMPLATER = re.compile(r"<%[*_+-]?[^%]{0,500}\btp\.")
_PLACEHOLDER = re.compile(r"\{\{[^{}\n]{0,100}\}\}|<%[^%]{0,500}%>")
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|^%%.*?(?:%%|\Z)", re.DOTALL | re.MULTILINE)
_EMBED = re.compile(r"!\[\[[^\[\]\n]*\]\]|!\[[^\[\]\n]*\]\([^()\n]*\)")
_QUERY = re.compile(r" *(?:`{3,}|~{3,}) *(?:dataview|dataviewjs|query|tasks|base)\b")
# An empty checkbox, a callout's mark, a list's number, or a link to another day.
_FURNITURE = re.compile(r"\[[ xX]\]|\[![\w-]{1,30}\]|^\s*\d{1,3}[.)]|\[\[\d{4}-\d\d-\d\d[^\[\]]{0,40}\]\]")


class Templates:
    """The templates of the vault that a path is in."""

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        vault = next((each for each in (self._root, *self._root.parents) if _is_vault(each)), None)
        named = {name: _setting(vault, name) for name in _SETTINGS} if vault else {}
        self._has_folder = any(path and _SETTINGS[name] != "template" for name, path in named.items())
        self._paths = [str(path).casefold() for path in named.values() if path]
        daily = named.get("daily-notes.json")
        text = daily and Findings().text_of(daily.with_name(f"{daily.name.removesuffix('.md')}.md"), "")
        self._daily_lines = set(_said_in(read_page(text).body)) if text else set()

    def why_left_out(self, file: Path, text: str, page: Page) -> str | None:
        """Why a file is no note, if it is none. A file or folder that is named outright is no template."""
        if file.name.lower().endswith(".excalidraw.md") or "excalidraw-plugin" in page.fields:
            return "it is a drawing"
        if file.absolute() == self._root:
            return None
        place, root = str(file.absolute()).casefold(), str(self._root).casefold()
        inside = [path for path in self._paths if not f"{root}/".startswith(f"{path}/")]
        is_named = any(place in (path, f"{path}.md") or place.startswith(f"{path}/") for path in inside)
        folders = file.absolute().relative_to(self._root).parts[:-1]
        looks_it = not self._has_folder and any(map(_TEMPLATES_FOLDER.fullmatch, folders))
        return "it is a template" if is_named or looks_it or _TEMPLATER.search(without_code(text)) else None

    def is_skeleton(self, body: str) -> bool:
        """Whether a body has only headings, empty items, embeds and the lines of the daily template."""
        return self._daily_lines.issuperset(_said_in(body))


def _is_vault(folder: Path) -> bool:
    return (folder / ".obsidian").is_dir()


def _setting(vault: Path, name: str) -> Path | None:
    try:
        settings = json.loads(Findings().text_of(vault / ".obsidian" / name, name) or "")
    except (ValueError, RecursionError):
        return None
    relative = (word(fields_of(settings).get(_SETTINGS[name])) or "").strip("/")
    return vault / relative if relative else None


def is_placeholder(text: str) -> bool:
    """Whether a property, as `name: value`, only waits to be filled in."""
    return not _PLACEHOLDER.sub("", text).partition(":")[2].strip(" ,[]")


def _said_in(body: str) -> list[str]:
    """The lines of a body that say something."""
    said = []
    for block in blocks(_UNSEEN.sub("", body)):
        if block.type == "heading" or _QUERY.match(block.text):
            continue
        lines = block.text.split("\n")
        if block.type == "fence":
            said += [line for line in lines[1:] if line.strip("`~ ")]
            continue
        for line in lines[2:] if block.type == "table" else lines:
            rest = _FURNITURE.sub("", _EMBED.sub("", _PLACEHOLDER.sub("", line))).strip(" \t*_>-+|")
            is_empty_field = rest.endswith(":") and len(rest.split()) <= 4
            if rest.strip("<>|«»←→ ") and not is_empty_field:
                said.append(rest)
    return said
