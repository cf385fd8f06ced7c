"""Fits items into a budget of characters, and makes one block of those that got room."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hivenode.node.context.block import block
from hivenode.node.context.selection import ContextItem, size_of_item
from hivenode.node.schema.context import Injected

# The reasons of the sections whose lines are our own, and not memories.
WARNING, OVERVIEW = "warning", "overview"
# The reason of the section whose scores are the gate's chances.
PROMPT = "prompt"


class Section(NamedTuple):
    # Why its items are given, as the activity log shows it.
    reason: str
    items: list[ContextItem]
    # For items that were ranked, each one's score, by which the items of several hives are merged.
    scores: Sequence[float] = ()


def lines_section(reason: str, lines: Iterable[str | None]) -> Section:
    return Section(reason, [{f"{reason} {at}": f"{line}\n"} for at, line in enumerate(lines) if line])


class Room:
    """The caller offers items to `take`, the most important first. The block keeps the sections' order."""

    def __init__(self, sections: list[Section], budget: int, unread: int = 0) -> None:
        """`unread` counts the matches that never became items, which the block says are left out."""
        self._sections, self._unread = sections, unread
        items = [item for section in sections for item in section.items]
        fits_whole = not unread and len(block([], 0)) + sum(map(size_of_item, items)) <= budget
        self.left = budget - len(block([], 0 if fits_whole else unread + sum(map(len, items))))
        self._taken: set[int] = set()

    def take(self, items: Iterable[ContextItem], most_chars: int | None = None) -> None:
        """Take each of the items that still fits, up to `most_chars` in all."""
        keep_free = 0 if most_chars is None else max(self.left - most_chars, 0)
        for item in items:
            if id(item) not in self._taken and size_of_item(item) <= self.left - keep_free:
                self._taken.add(id(item))
                self.left -= size_of_item(item)

    def injected(self) -> Injected:
        lines: list[str] = []
        ids: list[str] = []
        reasons, omitted, warnings = [], self._unread, 0
        for reason, items, scores in self._sections:
            for at, item in enumerate(items):
                if id(item) not in self._taken:
                    omitted += len(item) * (reason != OVERVIEW)
                    continue
                lines += item.values()
                warnings += reason == WARNING
                if reason not in (WARNING, OVERVIEW):
                    ids += item
                    reasons += [f"{reason} {scores[at]:.2f}" if reason == PROMPT else reason] * len(item)
        text = block(lines, omitted) if (lines or omitted) and self.left >= 0 else ""
        return Injected(text, ids, omitted, warnings, reasons)
