"""Which words of two statements stand for each other."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hivenode.node.relations.judging import lexicon
from hivenode.node.relations.judging.meaning import Meaning, Vectors
from hivenode.node.relations.judging.reading import Statement, Word
from hivenode.node.search.thesaurus import STAND_INS

# How alike two words are by their spelling and the word lists. From `MATCHED` up, they count as one word.
EQUAL, MATCHED, _PART, _RELATED = 1.0, 0.8, 0.6, 0.5


@dataclass(slots=True)
class Side:
    """One statement, with how well the other one covers each of its words."""

    statement: Statement
    literal: Vectors
    """By spelling and the word lists."""
    soft: Vectors
    """By those, or by the model if that is more."""
    weights: Vectors
    unmatched: list[Word]
    main_sentence: int
    """The sentence that the other statement covers most of."""

    @property
    def words(self) -> list[Word]:
        return self.statement.words


@dataclass(slots=True)
class Alignment:
    new: Side
    old: Side
    pairs: list[tuple[int, int]]
    """The places of the matched words in the new statement and the old, in the new one's order."""
    contextual: Vectors
    """The model's cosine for every new word with every old word, or zeros without a model."""
    meanings: tuple[Meaning, Meaning] | None

    @property
    def is_near_copy(self) -> bool:
        """Whether the new statement has hardly a word of its own."""
        return sum(word.weight for word in self.new.unmatched if not word.is_denial) < 1

    @property
    def keeps_order(self) -> bool:
        return all(one[1] < other[1] for one, other in pairwise(self.pairs))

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

    def matched_words(self) -> list[tuple[Word, Word]]:
        return [(self.new.words[new], self.old.words[old]) for new, old in self.pairs]


def align(new: Statement, old: Statement, meanings: tuple[Meaning, Meaning] | None = None) -> Alignment:
    literal = _likenesses(new.words, old.words)
    _match_compounds(new.words, old.words, literal)
    _match_compounds(old.words, new.words, literal.T)
    contextual = meanings[0].words @ meanings[1].words.T if meanings else np.zeros_like(literal)
    soft = np.maximum(literal, contextual)
    return Alignment(
        _side(new, literal, soft, meanings[0] if meanings else None),
        _side(old, literal.T, soft.T, meanings[1] if meanings else None),
        _pairs(new.words, old.words, literal),
        contextual,
        meanings,
    )


def _likenesses(new: list[Word], old: list[Word]) -> Vectors:
    """The likeness of every new word to every old one. Only words with something in common are compared."""
    places = defaultdict(list)
    for at, word in enumerate(old):
        for handle in _handles(word):
            places[handle].append(at)
    found = np.zeros((len(new), len(old)), np.float32)
    for at, word in enumerate(new):
        handles = _handles(word).union(lexicon.SYNONYMS.get(word.key, ()), STAND_INS.get(word.key, ()))
        for old_at in {each for handle in handles for each in places.get(handle, ())}:
            found[at, old_at] = _likeness(word, old[old_at])
    return found


def _handles(word: Word) -> set[str]:
    handles = {word.key, *word.parts}
    if word.quantity:
        handles.add(word.quantity.written)
    return handles | {"not"} if word.is_denial else handles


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


def _match_compounds(words: list[Word], others: list[Word], literal: Vectors) -> None:
    """Matches `time-out`, `timeout` and `TimeOut` with the two words "time out"."""
    joined = {one.spelling + other.spelling: at for at, (one, other) in enumerate(pairwise(others))}
    keys = [other.key for other in others]
    for at, word in enumerate(words):
        if word.quantity or literal[at].max(initial=0) == EQUAL:
            continue
        if word.spelling in joined:
            literal[at, joined[word.spelling] : joined[word.spelling] + 2] = EQUAL
        elif (size := len(word.parts)) > 1:
            for start, key in enumerate(keys):
                if key in word.parts and word.parts == set(keys[start : start + size]):
                    literal[at, start : start + size] = EQUAL


def _side(statement: Statement, literal: Vectors, soft: Vectors, meaning: Meaning | None) -> Side:
    weights = np.array([word.weight for word in statement.words], np.float32)
    if meaning:
        weights *= 0.5 + meaning.rarities / 2
    best = literal.max(axis=1, initial=0)
    unmatched = [word for word, likeness in zip(statement.words, best, strict=True) if likeness < MATCHED]
    covered = soft.max(axis=1, initial=0)
    sentences = np.array([word.sentence for word in statement.words], int)
    main_sentence = int(np.bincount(sentences, weights * (covered**2 + 1e-6), minlength=1).argmax())
    return Side(statement, best, covered, weights, unmatched, main_sentence)


def _pairs(new: list[Word], old: list[Word], literal: Vectors) -> list[tuple[int, int]]:
    """Pairs matching words one to one. A repeated word goes with the one whose neighbours also match."""
    padded = np.pad(literal, 1)
    scores = 4 * literal + padded[:-2, :-2] + padded[2:, 2:]
    candidates = [(one, other) for one, other in np.argwhere(literal >= MATCHED).tolist()]
    candidates.sort(key=lambda pair: (-scores[pair], new[pair[0]].is_negated != old[pair[1]].is_negated))
    paired: dict[int, int] = {}
    taken: set[int] = set()
    for one, other in candidates:
        if one not in paired and other not in taken:
            paired[one] = other
            taken.add(other)
    return sorted(paired.items())
