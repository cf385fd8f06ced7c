"""Answers `markdown_parse`."""

import asyncio

from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.handlers import handler
from hivenode.node.schema.markdown import MarkdownParse, MarkdownTrees


@handler
async def markdown_parse(request: MarkdownParse) -> MarkdownTrees:
    if sum(map(len, request.texts)) > limits.MARKDOWN_CHARS:
        raise HivenodeError(
            "too_large", f"the texts can have {limits.MARKDOWN_CHARS:,} characters in all; send them in parts"
        )

    def parse() -> MarkdownTrees:
        # The parser is slow to load, and most nodes never need it.
        from hivenode.node.markdown.tree import trees_of

        return MarkdownTrees(trees_of(request.texts))

    return await asyncio.to_thread(parse)
