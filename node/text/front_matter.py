"""Finds the front matter of a Markdown text: the properties between two rules at its start."""

import re
from contextlib import suppress
from typing import Any

_BETWEEN_RULES = re.compile(r"\s*---[ \t]*\n(.{0,400000}?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
# After any comments, a property's name, which may be quoted, or the brace of JSON.
_OPENING = re.compile(r"\s*---[ \t]*\n(?:#.*\n)*+(?:\w[\w .-]{0,40}:|[\"'].{1,40}[\"']:|\{)")
# YAML's reader takes time that grows with the square of the nesting, and no property nests this deep.
_TOO_DEEP = re.compile(r"(?:[\[{][^\[\]{}]{0,200}){40}")


def between_rules(text: str) -> tuple[str | None, str]:
    """What is between two rules at the start, if the text has those, and the rest. It may be a letterhead."""
    match = _BETWEEN_RULES.match(text)
    return (match[1] or "", text[match.end() :]) if match else (None, text)


def opens_front_matter(text: str) -> bool:
    """Whether a text starts with a rule and a property, whether or not a second rule follows."""
    return bool(_OPENING.match(text))


def split_front_matter(text: str) -> tuple[str, str]:
    """A text's front matter, which is empty if it has none, and its body."""
    head, body = between_rules(text)
    return (head, body) if head == "" or (head and opens_front_matter(text)) else ("", text)


def as_yaml_mapping(head: str) -> dict[Any, Any] | None:
    """The properties, if they are YAML. Each value stays text, so that `no` and `1.10` are as written."""
    # The reader is slow to load, and most callers only want the body.
    from ruamel.yaml import YAML

    # It raises many sorts of error besides its own.
    with suppress(Exception):
        if not _TOO_DEEP.search(head) and isinstance(loaded := YAML(typ="base").load(head), dict):
            return loaded
    return None
