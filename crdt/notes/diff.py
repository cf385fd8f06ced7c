"""The small changes that turn one text into another, so that concurrent edits elsewhere survive.

Short stretches are matched exactly. Long ones are first cut at the rarest pieces that both sides share, or
failing that in half, so the time grows little faster than the text.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from hivenode.crdt.log.storage import GiveWay

# Anything but an ASCII word is a token by itself, since some scripts have no spaces.
_TOKEN = re.compile(r"[A-Za-z0-9_]+|.", re.DOTALL)
# A stretch is matched exactly if its two lengths multiply to no more than this.
_EXACT_PAIRS = 10_000
# How many times over a stretch may be cut at shared pieces, before it is simply halved.
_ANCHORINGS = 8
# Two halves that share less than this are different texts, whose chance matches are not worth keeping.
_ALIKE = 0.6

# (a, b, c, d) stands for old[a:b] and new[c:d].
_Span = tuple[int, int, int, int]


class Splice(NamedTuple):
    """Replace `start` to `end` with `text`. Offsets are in the old text's UTF-8 bytes, as pycrdt counts."""

    start: int
    end: int
    text: str


def splices(old: str, new: str, give_way: GiveWay = lambda: None) -> list[Splice]:
    """The splices that turn `old` into `new`, in ascending order.

    Lines are matched first, and then words within the lines that differ.
    """
    found = []
    for start, old_lines, new_lines in _differences(
        old.splitlines(keepends=True), new.splitlines(keepends=True), give_way
    ):
        for offset, removed, inserted in _differences(
            _TOKEN.findall(old_lines), _TOKEN.findall(new_lines), give_way
        ):
            found.append(Splice(start + offset, start + offset + len(removed.encode()), inserted))
    return found


def _differences(old: Sequence[str], new: Sequence[str], give_way: GiveWay) -> Iterator[tuple[int, str, str]]:
    """(byte offset, old text, new text) for each stretch that differs."""
    offsets = [0, *accumulate(len(piece.encode()) for piece in old)]
    joined: list[_Span] = []
    for a, b, c, d in _spans(old, new, (0, len(old), 0, len(new)), _ANCHORINGS):
        give_way()
        if joined and (joined[-1][1], joined[-1][3]) == (a, c):
            a, _, c, _ = joined.pop()
        joined.append((a, b, c, d))
    return ((offsets[a], "".join(old[a:b]), "".join(new[c:d])) for a, b, c, d in joined)


def _spans(old: Sequence[str], new: Sequence[str], span: _Span, anchorings: int) -> Iterator[_Span]:
    """The parts of a span that differ, in order.

    `anchorings` is how many more times it may be cut at anchors, and is negative once it has been halved.
    """
    a, b, c, d = span
    while a < b and c < d and old[a] == new[c]:
        a, c = a + 1, c + 1
    while a < b and c < d and old[b - 1] == new[d - 1]:
        b, d = b - 1, d - 1
    if a == b or c == d:
        yield from [(a, b, c, d)] if a < b or c < d else ()
    elif (b - a) * (d - c) <= _EXACT_PAIRS:
        matcher = SequenceMatcher(None, old[a:b], new[c:d], autojunk=False)
        if anchorings < 0 and matcher.quick_ratio() < _ALIKE:
            yield a, b, c, d
        else:
            yield from (
                (a + i, a + j, c + k, c + m) for tag, i, j, k, m in matcher.get_opcodes() if tag != "equal"
            )
    elif anchorings > 0 and (anchors := _anchors(old, new, (a, b, c, d))):
        for old_at, new_at in (*anchors, (b, d)):
            yield from _spans(old, new, (a, old_at, c, new_at), anchorings - 1)
            a, c = old_at + 1, new_at + 1
    else:
        yield from _spans(old, new, (a, (a + b) // 2, c, (c + d) // 2), -1)
        yield from _spans(old, new, ((a + b) // 2, b, (c + d) // 2, d), -1)


def _anchors(old: Sequence[str], new: Sequence[str], span: _Span) -> list[tuple[int, int]]:
    """Places at which to cut a span, as (index in old, index in new).

    The candidates are the rarest of the pieces that both sides have equally often. The result is the longest
    sequence of them that comes in the same order on both sides.
    """
    a, b, c, d = span
    counts, others = Counter(old[a:b]), Counter(new[c:d])
    rarest = min((count for piece, count in counts.items() if others[piece] == count), default=0)
    places: dict[str, list[int]] = {}
    for new_at in reversed(range(c, d)):
        if counts[new[new_at]] == others[new[new_at]] == rarest:
            places.setdefault(new[new_at], []).append(new_at)
    ends: list[int] = []
    earlier: dict[int, tuple[int, int]] = {}
    for old_at in range(a, b):
        if old[old_at] in places:
            length = bisect_left(ends, new_at := places[old[old_at]].pop())
            earlier[new_at] = old_at, ends[length - 1] if length else -1
            ends[length : length + 1] = [new_at]
    run, new_at = [], ends[-1] if ends else -1
    while new_at >= 0:
        old_at, before = earlier[new_at]
        run.append((old_at, new_at))
        new_at = before
    return run[::-1]
