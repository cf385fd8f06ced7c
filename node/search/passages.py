"""Finds the passage of a text that matches a query.

A note is also analysed in passages, so that after an edit most of that work is already done.
"""

import heapq
import re
from collections.abc import Collection
from functools import lru_cache

from hivenode.node.right_of_way import taking_turns
from hivenode.node.schema.memories import Passage
from hivenode.node.search.text_terms import words_and_extras
from hivenode.node.text.analyser import is_mostly_unspaced, terms
from hivenode.node.text.analysis import every_term
from hivenode.node.text.languages import JOINER, folded

_PASSAGE = re.compile(r"(?:[^\n]*\n){1,50}|[^\n]+")
_LINE = re.compile(r"\S.{0,200}\S{0,50}")


_TERMS_LOOKED_FOR = 24
_LINES_ANALYSED = 20
# A passage is about this long, and starts this far before its first matching word.
_PASSAGE_CHARS, _LEAD_CHARS = 240, 60
_WORD = re.compile(r"[^\W_]+")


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


def matching_passage(text: str, asked: Collection[str]) -> Passage:
    place = best_place(text, asked) if len(text) > _PASSAGE_CHARS else 0
    first, last = max(place - _LEAD_CHARS, 0), place + 3 * _PASSAGE_CHARS
    line = " ".join(text[first:last].split())
    marks = _marks(line, asked)
    # Of the stretches that begin a little before a matching word, take the one with the most different words.
    starts = [line.rfind(" ", 0, max(start - _LEAD_CHARS, 0)) + 1 for start, _ in marks]
    starts = [0, *starts] if not first or not marks else starts

    def words_from(start: int) -> int:
        return len({line[a:b].casefold() for a, b in marks if start <= a and b <= start + _PASSAGE_CHARS})

    start = max(starts, key=words_from) if len(line) > _PASSAGE_CHARS else 0
    end, opening = start + _PASSAGE_CHARS, "..." * bool(first or start)
    shift = len(opening) - start
    return Passage(
        opening + line[start:end] + "..." * (end < len(line) or last < len(text)),
        [(a + shift, b + shift) for a, b in marks if start <= a and b <= end],
    )


def _marks(line: str, asked: Collection[str]) -> list[tuple[int, int]]:
    wanted = set(asked)
    foreign_stems = tuple(stem for term in asked if len(stem := term.partition(JOINER)[2]) > 2)
    marks: list[tuple[int, int]] = []
    for word in _WORD.finditer(line):
        if is_mostly_unspaced(word[0]):
            starts = range(word.start(), word.end())
            spans = [(at, at + n) for at in starts for n in (1, 2) if line[at : at + n] in wanted]
        else:
            is_match = not wanted.isdisjoint(terms(word[0])) or folded(word[0]).startswith(foreign_stems)
            spans = [word.span()] if is_match else []
        for start, end in spans:
            marks.append((marks.pop()[0] if marks and start <= marks[-1][1] else start, end))
    return marks
