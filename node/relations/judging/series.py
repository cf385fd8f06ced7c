"""Telling a series, such as "Ticket 41 was closed" and "Ticket 42 was closed", from a changed value."""

import re
from collections.abc import Sequence
from operator import eq

from hivenode.node.relations.judging import lexicon
from hivenode.node.relations.judging.reading import Statement, Word

_DIGITS = re.compile(r"\d+")
_NUMBERED_NAME = re.compile(r"[a-z][a-z_-]*\d+|\d{4}-\d\d-\d\d.*")
# A hash or a generated name, in which digits and letters take turns.
_OPAQUE_NAME = re.compile(r"(?=.*\d[a-z]+\d)[a-z\d-]+|(?=.*\d)[a-f\d]{7,}")
_SUBJECT_WORDS = 3
# A value is seldom changed this often with nobody correcting it, so that many other fillings make a list.
_SIBLINGS_OF_A_LIST = 4


def is_series(new: Statement, old: Statement, others: Sequence[Statement]) -> bool:
    """Whether the two are about different things of one sort. `others` are all neighbours, with `old`."""
    if new.tokens[0] == old.tokens[0] in lexicon.LOGGED_EVENTS and new.negations == old.negations:
        return True
    siblings = _count_siblings(new, old, others)
    if siblings >= _SIBLINGS_OF_A_LIST:
        return True
    for at, label in enumerate(new.words):
        if label.key in old.keys or not _can_label(label):
            continue
        noun = _noun_before(new, at)
        if not any(
            _shape(word) == _shape(label) and word.key != label.key and _noun_before(old, place) == noun
            for place, word in enumerate(old.words)
        ):
            continue
        if noun in lexicon.NUMBERED_THINGS or (_shape(label) == "#" and len(new.words) <= _SUBJECT_WORDS):
            return True
        # The last word of a statement is its value, and no part of its subject.
        is_in_subject = at < min(_SUBJECT_WORDS, len(new.words) - 1)
        if is_in_subject and (not label.quantity or siblings):
            return True
    return False


def _can_label(word: Word) -> bool:
    if word.spelling.isalpha():
        return False
    if _shape(word) == "#":
        return True
    if word.quantity:
        return word.spelling.isdigit() and not word.quantity.unit and not word.after
    return bool(_NUMBERED_NAME.fullmatch(word.spelling))


def _noun_before(statement: Statement, at: int) -> str:
    return statement.words[at - 1].spelling if at and not statement.words[at].after else ""


def _shape(word: Word) -> str:
    if word.spelling.isalpha():
        return word.spelling
    is_opaque = not word.spelling.isdigit() and _OPAQUE_NAME.fullmatch(word.spelling)
    return "#" if is_opaque else _DIGITS.sub("0", word.spelling)


def _count_siblings(new: Statement, old: Statement, others: Sequence[Statement]) -> int:
    """How many further statements fill the same template with yet other numbers."""
    return sum(
        len(other.words) == len(new.words)
        and other.tokens not in (new.tokens, old.tokens)
        and all(map(eq, map(_shape, other.words), map(_shape, new.words)))
        for other in others
    )
