"""A request as a list of words.

Unlike search's terms, these keep their order, small words and clause ends.
"""

import re

from hivenode.node.text.analyser import stem

_WORD = re.compile(r"\w+(?:\+\w+)?|[,.;:?!\n—](?=\s|$)|\n")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def stems_of(text: str) -> tuple[str, ...]:
    return tuple(map(stem, words_of(text)))
