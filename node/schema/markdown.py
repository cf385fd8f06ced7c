"""Markdown as a tree of elements."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.node import limits
from hivenode.node.schema.notes import NoteText
from hivenode.node.schema.operation import Request, operation


class MarkdownElement(Struct, omit_defaults=True):
    tag: Annotated[
        str,
        Meta(
            description="As in HTML, or `image`, `link` for `[[name]]`, `embed` for `![[name]]`, `source` "
            "for lines that are left as written, or `dl` for front matter. Show any other by its children."
        ),
    ]
    children: Annotated[
        "list[MarkdownElement | str]", Meta(description="A string is always plain text.")
    ] = []
    url: Annotated[
        str | None, Meta(description="Of an `a` or an `image`, if it is on the web or is a mail address.")
    ] = None
    target: Annotated[
        str | None, Meta(description="The note that a `link` or an `embed` names, or an `a`'s other address.")
    ] = None
    heading: Annotated[str | None, Meta(description="The heading that a link leads to.")] = None
    start: Annotated[int | None, Meta(description="The first number of an `ol`.")] = None
    checked: Annotated[bool | None, Meta(description="Of an `li` that is a task.")] = None
    align: Annotated[str | None, Meta(description="Of a cell: `left`, `center` or `right`.")] = None
    language: Annotated[str | None, Meta(description="Of a `pre`.")] = None


class MarkdownTree(Struct):
    blocks: list[MarkdownElement | str]
    simplified: Annotated[
        bool,
        Meta(description="Whether it has so much markup, or nests so deeply, that some is left as written."),
    ]


class MarkdownTrees(Struct):
    trees: Annotated[list[MarkdownTree], Meta(description="One for each text.")]


@operation("markdown_parse", MarkdownTrees, writes=False)
class MarkdownParse(Request[MarkdownTrees], kw_only=True):
    """Read texts as Markdown, with tables, tasks, front matter and `[[links]]`. HTML stays text."""

    texts: Annotated[list[NoteText], Meta(max_length=limits.REQUEST_ITEMS)]
