"""The small changes that turn one text into another, so that concurrent edits elsewhere survive."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

# Anything but an ASCII word is a token by itself, since some scripts have no spaces.
_TOKEN = re.compile(r"[A-Za-z0-9_]+|.", re.DOTALL)
# Matching costs up to the product of the two lengths. Past this, common pieces are not used as anchors.
_EXACT_PAIRS = 250_000
_WORD_PAIRS = 25_000_000


class Splice(NamedTuple):
    """In the old text's UTF-8 bytes, which is how pycrdt counts."""

    start: int
    end: int
    text: str


def splices(old: str, new: str) -> list[Splice]:
    """Ascending. Lines are matched first, and then words within those that differ."""
    found = []
    for start, was, now in _differences(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        for offset, gone, come in _differences(_TOKEN.findall(was), _TOKEN.findall(now), _WORD_PAIRS):
            found.append(Splice(start + offset, start + offset + len(gone.encode()), come))
    return found


def _differences(
    old: Sequence[str], new: Sequence[str], most_pairs: float = float("inf")
) -> Iterator[tuple[int, str, str]]:
    """(byte offset, old text, new text) for each stretch that differs."""
    offsets = [0, *accumulate(len(piece.encode()) for piece in old)]
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    pairs = len(old) * len(new)
    if pairs > most_pairs:
        yield offsets[head], "".join(old), "".join(new)
        return
    for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=pairs > _EXACT_PAIRS).get_opcodes():
        if tag != "equal":
            yield offsets[head + a], "".join(old[a:b]), "".join(new[c:d])


def _common(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))
