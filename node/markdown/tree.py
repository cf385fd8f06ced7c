"""Turns the parser's flat list of tokens into a tree."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from markdown_it.token import Token

from hivenode.node import limits
from hivenode.node.markdown.parser import BoundedParser
from hivenode.node.right_of_way import taking_turns
from hivenode.node.schema.markdown import MarkdownElement, MarkdownTree
from hivenode.node.text.described import written_properties

_Children = list[MarkdownElement | str]

_FOLLOWABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
# An address in running text. It keeps a pair of brackets, and leaves the punctuation that follows it.
_BARE_URL = re.compile(
    r"(\bhttps?://(?:[^\s<>()\"\u3000-\u303f\uff00-\uffef]|\([^\s<>()]{0,200}\)){1,2000}(?<![.,:;!?'*\]]))"
)
_TASK = re.compile(r"\[([ xX])\](?: |$)")


def trees_of(texts: Iterable[str]) -> list[MarkdownTree]:
    parser, trees = BoundedParser(), []
    for text in texts:
        parser.has_simplified = False
        properties, body = written_properties(text)
        blocks = [*_front_matter(parser, properties), *_nested(parser.parse(body))]
        trees.append(MarkdownTree(blocks, parser.has_simplified))
    return trees


def _front_matter(parser: BoundedParser, properties: list[tuple[str, str]]) -> _Children:
    """Links count there as they do anywhere in a note, so a value that has one is read as Markdown."""
    rows: _Children = []
    for name, value in properties:
        shown = _nested(parser.parse_inline(value)) if "[[" in value else _with_urls(value)
        rows += [MarkdownElement("dt", [name]), MarkdownElement("dd", shown)]
    return [MarkdownElement("dl", rows)] if rows else []


def _nested(tokens: list[Token]) -> _Children:
    root = MarkdownElement("")
    # The element that takes the children of each open token. One that adds no element repeats its parent.
    parents, open_links = [root], 0
    for token in taking_turns(tokens):
        parent = parents[-1]
        open_links += token.nesting if token.tag == "a" else 0
        if token.nesting < 0:
            _mark_task(parents.pop())
        elif token.nesting == 0:
            _extend(parent.children, _leaves(token, is_in_link=open_links > 0))
        # The paragraphs of a tight list are hidden. Emphasis can nest without limit, which JSON cannot.
        elif token.hidden or len(parents) > limits.MARKDOWN_DEPTH + 8:
            parents.append(parent)
        else:
            parents.append(_opened(token))
            parent.children.append(parents[-1])
    return root.children


def _extend(children: _Children, more: _Children) -> None:
    """Neighbouring strings are joined, so that a browser has one text node to keep a selection in."""
    for child in filter(None, more):
        if isinstance(child, str) and children and isinstance(last := children[-1], str):
            children[-1] = last + child
        else:
            children.append(child)


def _opened(token: Token) -> MarkdownElement:
    if token.tag == "a":
        return _leading_to(str(token.attrs["href"]), "a", [])
    start, style = token.attrs.get("start"), token.attrs.get("style")
    return MarkdownElement(
        token.tag,
        start=None if start is None else int(start),
        align=str(style).removeprefix("text-align:") if style else None,
    )


def _leading_to(address: str, tag: str, children: _Children) -> MarkdownElement:
    if _FOLLOWABLE.match(address):
        return MarkdownElement(tag, children, url=address)
    if address.startswith("#"):
        return MarkdownElement(tag, children, heading=unquote(address[1:]))
    return MarkdownElement(tag, children, target=unquote(address))


def _leaves(token: Token, *, is_in_link: bool) -> _Children:
    match token.type:
        case "inline":
            return _nested(token.children or [])
        case "softbreak" | "hardbreak":
            return ["\n"]
        case "code_inline":
            return [MarkdownElement("code", [token.content])]
        case "fence" | "code_block":
            language = next(iter(token.info.split()), None)
            return [MarkdownElement("pre", [token.content.removesuffix("\n")], language=language)]
        case "source":
            return [MarkdownElement("source", [token.content])]
        case "hr":
            return [MarkdownElement("hr")]
        case "image" if not is_in_link:
            return [_leading_to(str(token.attrs["src"]), "image", [token.content])]
        case "note_link":
            link = token.meta["link"]
            label = link.label or " > ".join(filter(None, [link.target, link.heading]))
            if not link.target:
                return [MarkdownElement("a", [label], heading=link.heading)]
            tag = "embed" if link.is_embed else "link"
            return [MarkdownElement(tag, [label], target=link.target, heading=link.heading)]
    return [token.content] if is_in_link else _with_urls(token.content)


def _with_urls(text: str) -> _Children:
    parts = enumerate(_BARE_URL.split(text))
    return [MarkdownElement("a", [part], url=part) if at % 2 else part for at, part in parts if part]


def _mark_task(item: MarkdownElement) -> None:
    """If an element is a list's item that begins with `[ ]` or `[x]`, move that into `checked`."""
    if item.tag != "li" or item.checked is not None or not item.children:
        return
    first = item.children[0]
    holder = first if isinstance(first, MarkdownElement) and first.tag == "p" else item
    if holder.children and isinstance(text := holder.children[0], str) and (box := _TASK.match(text)):
        item.checked, holder.children[0] = box[1] != " ", text[box.end() :]
