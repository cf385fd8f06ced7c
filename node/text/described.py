"""What a skill, a command or a document says about itself, in its front matter and its first lines."""

import re
from collections.abc import Mapping
from textwrap import dedent
from typing import Any

from hivenode.node.text.front_matter import (
    as_yaml_mapping,
    between_rules,
    opens_front_matter,
    split_front_matter,
)

# A property with its indented lines. Clients accept what YAML does not, such as a colon in a description.
_LOOSE_PROPERTY = re.compile(r"(?m)^([\w-]+):[ \t]*(?:[>|][+-]?$)?(.*(?:\n[ \t-].*)*)")
# YAML's reader is slow on a long text, which no real front matter is.
_YAML_CHARS = 16_000
_CODE_OR_COMMENT = re.compile(r"(?ms)^```.*?(?:^```|\Z)|<!--.*?(?:-->|\Z)")
_HEADING = re.compile(r"(?m)^(?:#{1,6}|={1,6})[ \t]+(.+)$|^(\w.*)\n(?:={3,}|-{3,}|~{3,})[ \t]*$")
_PROSE_START = re.compile(r"[*_`\"'>]{0,3} ?\w")
_SUMMARY_CHARS, _LISTED = 300, 20


def shortened(text: str, most_chars: int = _SUMMARY_CHARS) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most_chars else line[: most_chars - 3] + "..."


def _properties_in(head: str) -> dict[Any, Any]:
    if len(head) <= _YAML_CHARS and (loaded := as_yaml_mapping(head)) is not None:
        return loaded
    return {name: value.strip().strip("\"'") for name, value in _LOOSE_PROPERTY.findall(head)}


def written_properties(text: str) -> tuple[list[tuple[str, str]], str]:
    """Each property's name and its value as it is written, and then the rest of the text.

    Nothing is lost: a line that is neither a property nor part of one, such as a comment, has no name.
    """
    head, body = split_front_matter(text)
    if len(head) > _YAML_CHARS:
        return [], text
    # Splitting gives what lies before the first property, and then each name, value and what follows it.
    before, *parts = _LOOSE_PROPERTY.split(head)
    properties = [("", before.strip())] if before.strip() else []
    for name, value, stray in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        properties += [(name, dedent(value).strip()), *([("", stray.strip())] if stray.strip() else [])]
    return properties, body


def _flattened(properties: Mapping[Any, Any], depth: int = 2) -> dict[str, Any]:
    """Properties by names such as `side_effects`, with those that are nested, as under `metadata`."""
    nested = [each for each in properties.values() if isinstance(each, dict)][:_LISTED] if depth else []
    inner = {name: value for each in nested for name, value in _flattened(each, depth - 1).items()}
    return inner | {re.sub("[- ]", "_", str(name).lower()): value for name, value in properties.items()}


class Described:
    def __init__(self, text: str, properties: Mapping[Any, Any] | None = None) -> None:
        """`properties` is for a format, such as TOML, that keeps them apart from the text."""
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        head, self.body = between_rules(text)
        self.is_cut_off = head is None and opens_front_matter(text)
        self._prose = _CODE_OR_COMMENT.sub("", self.body)
        self._properties = _flattened(properties or (_properties_in(head) if head else {}))

    def has(self, name: str) -> bool:
        return bool(self._properties.get(name))

    def values(self, *names: str) -> list[str]:
        """The texts under these properties. An item that is a mapping gives its `name`."""
        found: list[object] = []
        for value in map(self._properties.get, names):
            items = value[:_LISTED] if isinstance(value, list) else [value]
            found += [each.get("name") if isinstance(each, dict) else each for each in items]
        return [" ".join(each.split()) for each in found if isinstance(each, str) and each.strip()]

    def keys(self, *names: str) -> list[str]:
        """The keys of those of these properties that are mappings."""
        mappings = (each for each in map(self._properties.get, names) if isinstance(each, dict))
        return [str(key) for each in mappings for key in each if "name" not in each]

    def text(self, *names: str) -> str:
        return ", ".join(self.values(*names))

    def headings(self) -> list[str]:
        return [(marked or underlined).strip("# \t") for marked, underlined in _HEADING.findall(self._prose)]

    def description(self) -> str:
        """What it states, or else its first paragraph of prose, or else its first heading."""
        paragraphs = map(str.strip, _HEADING.sub("\n", self._prose).split("\n\n"))
        return (
            next(iter(self.values("description", "summary")), "")
            or next(filter(_PROSE_START.match, paragraphs), "")
            or next(iter(self.headings()), "")
        )

    def summary(self) -> str:
        return shortened(self.description())
