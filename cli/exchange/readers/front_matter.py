"""Splits a Markdown file into its properties and its body."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from hivenode.cli.exchange.readers.findings import fields_of
from hivenode.node.text.front_matter import as_yaml_mapping, between_rules

_PROPERTY = re.compile(r"(\w[\w .-]{0,40}):(?:[ \t]+(.*))?")
# YAML takes the `#42` of `title: Issue #42` for a comment. A real comment has a space after its mark.
_HASH_IN_VALUE = re.compile(
    r"^(\w[\w .-]{0,40}:[ \t]++)(?![\"'\[{|>&])((?:(?:(?!# ).)*? )?#\w.*)$", re.MULTILINE
)


@dataclass
class Page:
    # As they were written. Every value is text, so that `no` and `1.10` are not turned into something else.
    properties: dict[str, Any]
    body: str

    def __post_init__(self) -> None:
        own = fields_of(self.properties)
        # By their names in lower case. Claude Code nests some of them under `metadata`.
        self.fields = fields_of(own.get("metadata")) | own

    def property_lines(self, but: Collection[str]) -> list[str]:
        """The properties that have a value, as `owner: Payments team`, apart from those that are named."""
        seen: set[int] = set()
        properties = dict(self.properties)
        if isinstance(properties.get("metadata"), dict):
            properties |= properties.pop("metadata")
        return [
            f"{name}: {text}"
            for name, value in properties.items()
            if str(name).lower() not in but and (text := _as_text(value, seen))
        ]


def _as_text(value: object, seen: set[int]) -> str:
    """A value on one line. What YAML repeats by an alias is given once, because aliases can multiply."""
    if isinstance(value, (list, dict)) or len(str(value)) > 100:
        if id(value) in seen:
            return ""
        seen.add(id(value))
    if isinstance(value, list):
        return ", ".join(filter(None, (_as_text(each, seen) for each in value)))
    if isinstance(value, dict):
        return ", ".join(f"{name}: {text}" for name, each in value.items() if (text := _as_text(each, seen)))
    return str(value or "").strip()


def is_cut_off(text: str) -> bool:
    """Whether a file ends inside its front matter, as one does that is still being written."""
    lines = [line.rstrip() for line in text[:10_000].split("\n") if line.strip()]
    if (
        len(lines) < 2
        or lines[0] != "---"
        or between_rules(text)[0] is not None
        or not _PROPERTY.fullmatch(lines[1])
    ):
        return False
    return lines[1][0].islower() and all(_PROPERTY.fullmatch(line) or line[0] in " -" for line in lines[1:-1])


def read_page(text: str) -> Page:
    """Text between two rules that is not made of properties, such as a letterhead, is part of the body."""
    head, body = between_rules(text)
    if head is None:
        return Page({}, text)
    quoted = _HASH_IN_VALUE.sub(lambda line: f"{line[1]}{json.dumps(line[2], ensure_ascii=False)}", head)
    loaded = as_yaml_mapping(quoted)
    # To YAML, `Warning: do not restart #2` ends in a comment. Under a capitalised name, it is prose.
    if loaded is not None and ("#" not in head or any(str(name)[:1].islower() for name in loaded)):
        return Page(loaded, body)
    properties, prose = _loose_properties(head)
    if prose and not any(name[0].islower() for name in properties) and "Tags" not in properties:
        return Page({}, f"{head.strip()}\n\n{body.lstrip()}")
    return Page(properties, "\n".join([*prose, "", body]) if prose else body)


def _loose_properties(head: str) -> tuple[dict[str, Any], list[str]]:
    """Read what editors accept and YAML does not, such as `globs: *.ts`. Also returns the other lines."""
    found: dict[str, list[str]] = {}
    prose: list[str] = []
    values: list[str] | None = None
    for line in filter(str.strip, head.split("\n")):
        match = _PROPERTY.fullmatch(line.strip())
        if match and not (line[0] == " " and values):
            values = found.setdefault(match[1].strip(), [])
            values += filter(None, [_unquoted(match[2] or "")])
        elif values is not None and line[0] in " \t-":
            values.append(_unquoted(line.strip().removeprefix("- ")))
        else:
            prose.append(line)
    return {name: each[0] if len(each) == 1 else each for name, each in found.items()}, prose


def _unquoted(value: str) -> str:
    value = value.strip()
    if value.startswith("[") and value.endswith("]") and not value.startswith("[["):
        return ", ".join(each.strip(" \"'") for each in value[1:-1].split(","))
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] in "\"'" else value.strip(">|")
