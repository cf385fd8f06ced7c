"""Which words of two statements stand for each other.

A statement has a dozen words, of which few are alike, so this uses plain lists and dictionaries. Arrays of
that size cost several times as much.
"""

from dataclasses import dataclass
from itertools import pairwise

from hivenode.node.relations.judging import lexicon
from hivenode.node.relations.judging.meaning import Meaning, Vectors
from hivenode.node.relations.judging.reading import Statement, Word, handles
from hivenode.node.search.thesaurus import STAND_INS

# How alike two words are by their spelling and the word lists. From `MATCHED` up, they count as one word.
EQUAL, MATCHED, _PART, _RELATED = 1.0, 0.8, 0.6, 0.5

# By the places of a new word and an old one. Most pairs have no likeness, and are left out.
_Likenesses = dict[tuple[int, int], float]


@dataclass(slots=True)
class Side:
    """One statement, with how well the other one covers each of its words."""

    statement: Statement
    words: list[Word]
    literal: list[float]
    """By spelling and the word lists."""
    soft: list[float]
    """By those, or by the model if that is more."""
    weights: list[float]
    unmatched: list[Word]
    main_sentence: int
    """The sentence that the other statement covers most of."""


@dataclass(slots=True)
class Alignment:
    new: Side
    old: Side
    pairs: list[tuple[int, int]]
    """The places of the matched words in the new statement and the old, in the new one's order."""
    matched_words: list[tuple[Word, Word]]
    is_near_copy: bool
    """Whether the new statement has hardly a word of its own."""
    keeps_order: bool
    meanings: tuple[Meaning, Meaning] | None

    def substitutions(self) -> list[tuple[list[Word], list[Word]]]:
        """The runs of new words that stand where the old statement has a run of other words."""
        new, old = self.new, self.old
        bounds = [(-1, -1), *self.pairs, (len(new.words), len(old.words))]
        runs = [
            (new.words[start + 1 : end], old.words[old_start + 1 : old_end])
            for (start, old_start), (end, old_end) in pairwise(bounds)
        ]
        lost = set(old.unmatched)
        return [(ones, others) for ones, others in runs if ones and others and lost.issuperset(others)]


def align(new: Statement, old: Statement, meanings: tuple[Meaning, Meaning] | None = None) -> Alignment:
    literal = _likenesses(new, old)
    new_best, old_best = [0.0] * len(new.words), [0.0] * len(old.words)
    for (at, old_at), likeness in literal.items():
        new_best[at], old_best[old_at] = max(new_best[at], likeness), max(old_best[old_at], likeness)
    for at, old_at in _compounds(new, new_best, old):
        literal[at, old_at] = new_best[at] = old_best[old_at] = EQUAL
    for old_at, at in _compounds(old, old_best, new):
        literal[at, old_at] = new_best[at] = old_best[old_at] = EQUAL
    if meanings:
        contextual = meanings[0].words @ meanings[1].words.T
        new_side = _side_by_model(new, new_best, meanings[0], contextual)
        old_side = _side_by_model(old, old_best, meanings[1], contextual.T)
    else:
        new_side = _side(new, new_best, new_best, [word.weight for word in new.words])
        old_side = _side(old, old_best, old_best, [word.weight for word in old.words])
    pairs = _pairs(new.words, old.words, literal)
    old_places = [old_at for _, old_at in pairs]
    return Alignment(
        new_side,
        old_side,
        pairs,
        matched_words=[(new.words[at], old.words[old_at]) for at, old_at in pairs],
        is_near_copy=sum([word.weight for word in new_side.unmatched if not word.is_denial]) < 1,
        keeps_order=old_places == sorted(old_places),
        meanings=meanings,
    )


def _likenesses(new: Statement, old: Statement) -> _Likenesses:
    """Only words with something in common are compared."""
    found: _Likenesses = {}
    places = new.places_by_handle
    for old_at, word in enumerate(old.words):
        for handle in handles(word):
            for at in places.get(handle, ()):
                if (at, old_at) not in found:
                    found[at, old_at] = _likeness(new.words[at], word)
    return found


def _likeness(one: Word, other: Word) -> float:
    if one.quantity and other.quantity:
        return EQUAL if one.quantity.equals(other.quantity) else 0.0
    if one.key == other.key:
        return EQUAL
    if other.key in lexicon.SYNONYMS.get(one.key, ()):
        return MATCHED
    if one.is_denial and other.is_denial:
        return _PART
    if not one.parts.isdisjoint(other.parts):
        return _PART if one.parts <= other.parts or other.parts <= one.parts else _PART / 2
    return _RELATED if other.key in STAND_INS.get(one.key, ()) else 0.0


def _compounds(statement: Statement, best: list[float], other: Statement) -> list[tuple[int, int]]:
    """The places that match `time-out`, `timeout` or `TimeOut` with the other's two words "time out"."""
    found = []
    for at, word in enumerate(statement.words):
        if word.quantity or best[at] == EQUAL:
            continue
        if (start := other.compounds.get(word.spelling)) is not None:
            found += [(at, start), (at, start + 1)]
        elif (size := len(word.parts)) > 1:
            keys = [each.key for each in other.words]
            for start, key in enumerate(keys):
                if key in word.parts and word.parts == set(keys[start : start + size]):
                    found += [(at, place) for place in range(start, start + size)]
    return found


def _side_by_model(statement: Statement, literal: list[float], meaning: Meaning, contextual: Vectors) -> Side:
    soft = list(map(max, literal, contextual.max(axis=1, initial=0).tolist()))
    factors = (0.5 + meaning.rarities / 2).tolist()
    weights = [word.weight * factor for word, factor in zip(statement.words, factors, strict=True)]
    return _side(statement, literal, soft, weights)


def _side(statement: Statement, literal: list[float], soft: list[float], weights: list[float]) -> Side:
    words = statement.words
    unmatched = [word for word, likeness in zip(words, literal, strict=True) if likeness < MATCHED]
    main_sentence = words[0].sentence if words else 0
    if words and words[-1].sentence != main_sentence:
        covered = [0.0] * (words[-1].sentence + 1)
        for word, likeness, weight in zip(words, soft, weights, strict=True):
            covered[word.sentence] += weight * (likeness**2 + 1e-6)
        main_sentence = covered.index(max(covered))
    return Side(statement, words, literal, soft, weights, unmatched, main_sentence)


def _pairs(new: list[Word], old: list[Word], literal: _Likenesses) -> list[tuple[int, int]]:
    """Pairs matching words one to one. A repeated word goes with the one whose neighbours also match."""

    def rank(pair: tuple[int, int]) -> tuple[float, bool]:
        at, old_at = pair
        around = literal.get((at - 1, old_at - 1), 0) + literal.get((at + 1, old_at + 1), 0)
        return -round(4 * literal[pair] + around, 3), new[at].is_negated != old[old_at].is_negated

    candidates = sorted([pair for pair, likeness in literal.items() if likeness >= MATCHED])
    if len(candidates) == len(paired := dict(candidates)) == len(set(paired.values())):
        return candidates
    paired = {}
    taken: set[int] = set()
    for one, other in sorted(candidates, key=rank):
        if one not in paired and other not in taken:
            paired[one] = other
            taken.add(other)
    return sorted(paired.items())
