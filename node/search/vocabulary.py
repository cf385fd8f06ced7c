"""The words that memories use, for finding the one that a query mistypes or shortens.

It has plain words as they are spelled, and other languages' words as their terms, such as `de|buch`.
"""

from bisect import bisect_left, insort
from collections.abc import Iterable
from itertools import takewhile
from string import ascii_lowercase

_SHORTEST_TYPO = 5
# Below this length, changing one letter too often gives another real word.
_SHORTEST_WRONG_LETTER = 6
_SHORTEST_PREFIX = 5
_COMPLETIONS = 12
# Each insertion moves the rest of the list, so beyond this many it is quicker to sort once.
_INSERTED_SINGLY = 200


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = set(words)
        self._sorted = sorted(self._words)

    def add(self, words: Iterable[str]) -> None:
        new = set(words) - self._words
        self._words |= new
        if len(new) > _INSERTED_SINGLY:
            self._sorted += new
            self._sorted.sort()
        else:
            for word in new:
                insort(self._sorted, word)

    def among(self, words: Iterable[str]) -> list[str]:
        return list(filter(self._words.__contains__, words))

    def one_slip_from(self, word: str) -> list[str]:
        """Words with a letter more, less, changed or swapped, and the same first letter."""
        if len(word) < _SHORTEST_TYPO - 1:
            return []
        splits = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
        slips = [left + letter + right for left, right in splits for letter in ascii_lowercase]
        if len(word) >= _SHORTEST_TYPO:
            slips += [left + right[1:] for left, right in splits[:-1]]
            slips += [left + right[1] + right[0] + right[2:] for left, right in splits[:-2]]
        if len(word) >= _SHORTEST_WRONG_LETTER:
            slips += [left + letter + right[1:] for left, right in splits[:-1] for letter in ascii_lowercase]
        return sorted(self._words.intersection(slips))

    def sharing_a_start(self, word: str) -> list[str]:
        """Words that begin with this one, as `configuration` does with `config`, or the reverse."""
        if len(word) < _SHORTEST_PREFIX:
            return []
        longer = self.starting_with(word, _COMPLETIONS)
        shorter = self._words.intersection(word[:size] for size in range(_SHORTEST_PREFIX, len(word)))
        return [*longer, *sorted(shorter)]

    def starting_with(self, start: str, most: int) -> list[str]:
        at = bisect_left(self._sorted, start)
        return list(takewhile(lambda other: other.startswith(start), self._sorted[at : at + most]))
