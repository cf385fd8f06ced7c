"""A note is analysed in passages, so that after an edit most of that work is already done."""

import heapq
import re
from collections.abc import Collection
from functools import lru_cache

from hivenode.node.right_of_way import taking_turns
from hivenode.node.search.text_terms import words_and_extras
from hivenode.node.text.analysis import every_term
from hivenode.node.text.languages import JOINER, folded

_PASSAGE = re.compile(r"(?:[^\n]*\n){1,50}|[^\n]+")
_LINE = re.compile(r"\S.{0,200}\S{0,50}")


_TERMS_LOOKED_FOR = 24
_LINES_ANALYSED = 20


@lru_cache(maxsize=256)
def _terms_of(text: str) -> tuple[str, ...]:
    return tuple(set().union(*words_and_extras(text)))


def note_terms(text: str) -> set[str]:
    """Every term of a note, including its spellings and flags."""
    return {term for passage in taking_turns(_PASSAGE.findall(text)) for term in _terms_of(passage)}


def best_place(text: str, asked: Collection[str]) -> int:
    """The offset of the line that has the most of these terms.

    Analysing all of a long note would take too long for a search. So the lines are first ranked by how many
    of the terms' beginnings they hold, and only the best few are analysed.
    """
    wanted = set(asked)
    # Stemming changes only the end of a word.
    stems = (folded(term.rpartition(JOINER)[2]) for term in asked)
    beginnings = list(dict.fromkeys(stem[: max(len(stem) - 1, 3)] for stem in stems))[:_TERMS_LOOKED_FOR]

    def beginnings_in(line: re.Match[str]) -> int:
        return sum(map(folded(line[0]).__contains__, beginnings))

    likely = heapq.nlargest(_LINES_ANALYSED, taking_turns(_LINE.finditer(text)), key=beginnings_in)
    best = max(
        likely, key=lambda line: (len(wanted.intersection(every_term(line[0]))), -line.start()), default=None
    )
    return best.start() if best else 0
