"""The outline of a Markdown text: its top-level blocks as they were written, each under its headings."""

import re
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

# Only the blocks are wanted. A link's definition is read as a paragraph, so that every line is in a block.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", "reference"])
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)


class Block(NamedTuple):
    # markdown-it's name for it, such as `paragraph`, `bullet_list`, `table`, `fence` or `heading`.
    type: str
    text: str
    # The headings that it is under, outermost first.
    headings: tuple[str, ...]
    # A heading's words.
    title: str = ""
    # A list's items, with their markers and whatever is nested in them.
    items: tuple[str, ...] = ()


def blocks(text: str) -> list[Block]:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines, tokens = text.split("\n"), _PARSER.parse(text)

    def between(start: int, end: int) -> str:
        return "\n".join(lines[start:end]).strip("\n").rstrip()

    starts = [(at, token.map[0]) for at, token in enumerate(tokens) if token.level == 0 and token.map]
    found: list[Block] = []
    above: list[tuple[str, str]] = []
    for (at, start), (following, end) in pairwise([*starts, (len(tokens), len(lines))]):
        token, title = tokens[at], ""
        if token.type == "heading_open":
            title = " ".join(tokens[at + 1].content.split())
            above = [heading for heading in above if heading[0] < token.tag]
        item_starts = [
            each.map[0]
            for each in tokens[at:following]
            if each.type == "list_item_open" and each.level == 1 and each.map
        ]
        items = tuple(between(*span) for span in pairwise([*item_starts, end]))
        headings = tuple(name for _, name in above)
        found.append(Block(token.type.removesuffix("_open"), between(start, end), headings, title, items))
        if title:
            above.append((token.tag, title))
    return found


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)


def without_code(text: str) -> str:
    return _CODE.sub("", text)
