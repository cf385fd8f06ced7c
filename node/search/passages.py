"""A note is analysed in passages, so that after an edit most of that work is already done."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from hivenode.node.search.analyser import flags, spellings, terms
from hivenode.node.search.segments import SPELLING

_PASSAGE = re.compile(r"(?:[^\n]*\n){1,50}|[^\n]+")
_LINE = re.compile(r"\S.{0,200}\S{0,50}")


class Passage(NamedTuple):
    start: int
    text: str
    # With its spellings and flags.
    terms: tuple[str, ...]


@lru_cache(maxsize=256)
def _terms_of(text: str) -> tuple[str, ...]:
    return tuple({*terms(text), *flags(text), *(SPELLING + word for word in spellings(text))})


def passages(text: str) -> Iterator[Passage]:
    return (Passage(match.start(), match[0], _terms_of(match[0])) for match in _PASSAGE.finditer(text))


def best_place(text: str, asked: Collection[str]) -> int:
    """Where the line starts that has most of these terms."""
    wanted = set(asked)
    best = max(passages(text), key=lambda passage: len(wanted.intersection(passage.terms)), default=None)
    if best is None:
        return 0
    lines = _LINE.finditer(best.text)
    line = max(lines, key=lambda line: len(wanted.intersection(terms(line[0]))), default=None)
    return best.start + (line.start() if line else 0)
