"""markdown-it, with `[[links]]` and with bounds on its work.

A note of 250,000 brackets would take it many seconds, and make more elements than a browser can lay out.
And where blocks nest too deeply, it drops their text. So two rules come before all of its own, and once a
bound is reached they hand on the text as it was written.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from hivenode.crdt.wiki.pages import WrittenLink, link_at, with_link_bars_as
from hivenode.node import limits
from hivenode.node.right_of_way import Turns

# This stands for the bar of `[[name|label]]` while blocks are read, so that it does not end a table's cell.
# Unicode keeps it for a program's own use.
_LINK_BAR = "\ufdd0"
# `[[#heading|label]]` leads within its own text. It names no note, so it is a link only for a reader.
_INWARD_LINK = re.compile(r"\[\[#([^\[\]\n|]{1,200})(?:\|([^\[\]\n]{0,200}))?\]\]")
# The parser looks ahead from each bracket for its pair, and goes over those within it many times.
_STEPS_FOR_A_NESTED_BRACKET = 30


class BoundedParser:
    """All the texts that one parser reads share its bounds."""

    def __init__(self) -> None:
        # It is set whenever some text is left as written.
        self.has_simplified = False
        self._tokens_left, self._steps_left = limits.MARKDOWN_TOKENS, limits.MARKDOWN_STEPS
        self._turns = Turns()
        # Its own bound on nesting is beyond ours, and so is never the one that blocks reach.
        options = {"html": False, "maxNesting": limits.MARKDOWN_DEPTH + 4}
        self._markdown = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
        blocks, inlines = self._markdown.block.ruler, self._markdown.inline.ruler
        blocks.at("table", self._bounded_table, {"alt": ["paragraph", "reference"]})
        blocks.before("table", "bound", self._bound_blocks)
        inlines.before("text", "bound", self._bound_inlines)
        inlines.before("link", "note_link", _note_link)
        self._markdown.core.ruler.after("block", "link_bars", lambda state: _restore_bars(state.tokens))

    def parse(self, text: str) -> list[Token]:
        text = with_link_bars_as(text.replace(_LINK_BAR, "\ufffd"), _LINK_BAR)
        text = _INWARD_LINK.sub(lambda match: re.sub(r"(?<!\\)\|", _LINK_BAR, match[0]), text)
        tokens = self._markdown.parse(text)
        self._tokens_left -= len(tokens)
        return tokens

    def parse_inline(self, text: str) -> list[Token]:
        return self._markdown.parseInline(text)

    def _bound_blocks(self, state: StateBlock, line: int, end: int, _silent: bool) -> bool:
        self._turns.give_way()
        is_spent = len(state.tokens) >= self._tokens_left
        if not is_spent and state.level < limits.MARKDOWN_DEPTH:
            return False
        last = line + 1
        while last < end and (is_spent or state.isEmpty(last) or state.sCount[last] >= state.blkIndent):
            last += 1
        self._leave_as_written(state, line, last)
        return True

    def _bounded_table(self, state: StateBlock, line: int, end: int, silent: bool) -> bool:
        """A table is one step however long it is, so it is made to end where the bound is reached."""
        if silent or not table(state, line, end, True):
            return silent and table(state, line, end, True)
        columns = state.src.count("|", state.bMarks[line], state.eMarks[line]) + 1
        rows = (self._tokens_left - len(state.tokens)) // (3 * columns)
        if rows < 2:
            self._leave_as_written(state, line, line + 1)
            return True
        table(state, line, min(end, line + rows), False)
        if state.line == line + rows < end:
            self._tokens_left = 0
        return True

    def _leave_as_written(self, state: StateBlock, line: int, end: int) -> None:
        state.push("source", "", 0).content = state.getLines(line, end, state.blkIndent, False)
        state.line, self.has_simplified = end, True

    def _bound_inlines(self, state: StateInline, silent: bool) -> bool:
        self._turns.give_way()
        is_nested_bracket = silent and state.src.startswith(("[", "!["), state.pos)
        self._steps_left -= _STEPS_FOR_A_NESTED_BRACKET if is_nested_bracket else 1
        if self._steps_left > 0:
            return False
        if not silent:
            state.pending += state.src[state.pos : state.posMax]
        state.pos, self.has_simplified = state.posMax, True
        return True


def _restore_bars(tokens: list[Token]) -> None:
    for token in tokens:
        token.content = token.content.replace(_LINK_BAR, "|")


def _inward_link_at(text: str, start: int, end: int) -> WrittenLink | None:
    if not (match := _INWARD_LINK.match(text, start, end)):
        return None
    heading, label = ((part or "").removesuffix("\\").strip() for part in match.groups())
    return WrittenLink("", heading, label or None, False, match.end()) if heading else None


def _note_link(state: StateInline, silent: bool) -> bool:
    place = state.src, state.pos, state.posMax
    if not (link := link_at(*place) or _inward_link_at(*place)):
        return False
    # In `[[1]](https://example.org)`, the inner brackets are the label of an ordinary link.
    if state.src.startswith("(http", link.end):
        return False
    if not silent:
        state.push("note_link", "", 0).meta["link"] = link
    state.pos = link.end
    return True
