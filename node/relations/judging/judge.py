"""The judge, which says how a new memory relates to each of its nearest older ones.

1. A candidate whose stored vector is far from the new one's is unrelated, and is not even read.
2. Every other text is read into words, numbers, names and negations (`reading`), and the closest few are
   embedded word by word (`meaning`). The words of each pair are aligned (`alignment`).
3. Hard rules come first. `differences` gathers those of `values`, `negation`, `roles` and `edits`, any of
   which rules out `same`. A numbered series rules out `conflicts` (`series`).
4. Weights (`scoring`) over measurements of the alignment (`features`) decide what is left.

A wrong `same` inflates trust, so every doubt counts against it. A `conflicts` is only ever a suspicion.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from hivenode.node.relations.judging.alignment import align
from hivenode.node.relations.judging.differences import differences, plainly_contradicts
from hivenode.node.relations.judging.features import features
from hivenode.node.relations.judging.meaning import Meaning, Meanings, is_the_fitted_model
from hivenode.node.relations.judging.reading import Statement, overlap, read
from hivenode.node.relations.judging.scoring import Evidence, Verdict, verdict
from hivenode.node.relations.judging.series import is_series
from hivenode.node.relations.judging.weights import BY_MODEL, BY_WORDS
from hivenode.node.search.semantic.model import Model

# Raise this whenever a rule or a word list changes a verdict, and each node judges its memories again.
_RULES_VERSION = 2


class _Scale(NamedTuple):
    """How close an old memory must be for each outcome."""

    near_if_closest: float
    """A contradiction that shares no words may be barely close, but it is usually the closest."""
    near: float
    compared: float
    same: float


_COSINES = _Scale(near_if_closest=0.3, near=0.4, compared=0.4, same=0.45)
_OVERLAPS = _Scale(near_if_closest=0.15, near=0.2, compared=0.2, same=0.4)
# Within the first distance of the closest neighbour, another is as close. Beyond the second it is not named.
_TIED, _FAR_BEHIND = 0.03, 0.25
# The model's time grows with the text. Once this much is embedded, the other candidates are judged by words.
_EMBEDDED_CHARS = 250
# Each call also has a fixed cost, so a text counts as at least this long, and at most three are embedded.
_CALL_CHARS = 90
_LEAD_IN_CHARS = 40
_EXCERPT_WORDS = 3


class Judgement(NamedTuple):
    verdict: Verdict
    closeness: float
    """From 0 to 1, to order the neighbours in a reply."""


class _Candidate(NamedTuple):
    statement: Statement
    closeness: float
    is_copy: bool = False
    meanings: tuple[Meaning, Meaning] | None = None
    """The new statement's and its own, if it was embedded."""


class Judge:
    """It judges by words alone unless the model is the one that it was fitted on. Threads can share it."""

    def __init__(self, model: Model | None) -> None:
        self._meanings = Meanings(model) if model and is_the_fitted_model(model) else None
        self._scale = _COSINES if self._meanings else _OVERLAPS
        self.uses_model: bool = self._meanings is not None
        recipe = (_RULES_VERSION, self._scale, BY_WORDS, BY_MODEL if self.uses_model else None)
        self.version: bytes = hashlib.sha256(repr(recipe).encode()).digest()[:4]

    def compare(self, new: str, olds: Sequence[tuple[str, float | None]]) -> list[Judgement]:
        """One judgement for each older text, which comes with the cosine of the stored vectors if known."""
        return [
            Judgement(verdict(found, BY_MODEL if found.is_by_model else BY_WORDS), found.closeness)
            for found in self.examine(new, olds)
        ]

    def forget(self) -> None:
        """Drops the vectors of every text that the judge has seen."""
        if self._meanings:
            self._meanings.forget()

    def examine(self, new: str, olds: Sequence[tuple[str, float | None]]) -> list[Evidence]:
        """What `compare` goes by. The weights are fitted on this."""
        cosines = [cosine if self.uses_model else None for _, cosine in olds]
        found = [Evidence(_clamped(cosine or 0)) for cosine in cosines]
        places = [at for at, each in enumerate(cosines) if each is None or each >= _COSINES.near_if_closest]
        if not places:
            return found
        statement = read(new)
        candidates = [self._candidate(new, statement, olds[at][0], cosines[at]) for at in places]
        if self._meanings and statement.is_understood:
            candidates = _with_closest_embedded(self._meanings, statement, candidates)
        for at, candidate in zip(places, candidates, strict=True):
            found[at] = self._evidence(statement, candidate, candidates)
        return found

    def _candidate(self, new_text: str, new: Statement, old_text: str, cosine: float | None) -> _Candidate:
        if new_text.split() == old_text.split():
            return _Candidate(new, 1.0, is_copy=True)
        old = read(old_text)
        shared = overlap(new, old)
        if not self.uses_model:
            return _Candidate(old, shared)
        if cosine is None or not (new.is_english and old.is_english):
            # The model finds all texts in a script that it cannot read alike. This predicts a fair cosine.
            return _Candidate(old, min(2.5 * shared, 0.25 + 0.75 * shared))
        # A long `why` in a stored vector lowers the cosine, and leaves the overlap as it is.
        return _Candidate(old, _clamped(max(cosine, shared)))

    def _evidence(self, new: Statement, candidate: _Candidate, neighbours: list[_Candidate]) -> Evidence:
        old, closeness, scale = candidate.statement, candidate.closeness, self._scale
        if candidate.is_copy:
            return Evidence(closeness, is_near=True, is_copy=True)
        behind = _closest(neighbours) - closeness
        is_near = behind <= _FAR_BEHIND and closeness >= (
            scale.near if behind > _TIED else scale.near_if_closest
        )
        if not (new.words and old.words and (candidate.meanings or closeness >= scale.compared)):
            return Evidence(closeness, is_near)

        alignment = align(new, old, candidate.meanings)
        found = differences(alignment)
        is_understood = new.is_understood and old.is_understood
        is_understood &= all(meaning.is_complete for meaning in candidate.meanings or ())
        is_close_enough = closeness >= scale.same and len(alignment.pairs) > 1
        may_conflict = any(found) or not alignment.is_near_copy
        # An excerpt must keep enough to name its subject, which the model's closeness helps to tell.
        is_excerpt = candidate.meanings and len(alignment.pairs) >= _EXCERPT_WORDS and alignment.is_near_copy
        has_the_same_words = is_excerpt or not (alignment.new.unmatched or alignment.old.unmatched)
        may_be_same = is_understood and is_close_enough and not any(found)
        return Evidence(
            closeness,
            is_near,
            is_copy=may_be_same and has_the_same_words and behind <= _TIED,
            may_be_same=may_be_same,
            may_conflict=may_conflict and not is_series(new, old, [each.statement for each in neighbours]),
            plainly_contradicts=plainly_contradicts(alignment, found),
            is_by_model=candidate.meanings is not None,
            features=features(alignment, found, behind),
        )


def surely_differ(one: str, other: str) -> bool:
    """Whether the words alone show a differing number, name or negation. The order does not matter."""
    first, second = read(one), read(other)
    if not (first.is_whole and second.is_whole):
        # Only so much is read, so long texts are read from shortly before the place where they part.
        parting = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
        start = max(0, (min(len(one), len(other)) if parting is None else parting) - _LEAD_IN_CHARS)
        first, second = read(one[start:]), read(other[start:])
    return any(
        found.changed_number or found.changed_name or found.negation
        for found in (differences(align(first, second)), differences(align(second, first)))
    )


def _with_closest_embedded(
    meanings: Meanings, new: Statement, candidates: list[_Candidate]
) -> list[_Candidate]:
    """The candidates, of which the closest now have their meanings and the cosine of the texts themselves."""
    found, embedded_chars = list(candidates), 0
    lowest = max(_COSINES.compared, _closest(candidates) - _FAR_BEHIND)
    for at, candidate in sorted(enumerate(candidates), key=lambda each: -each[1].closeness):
        if candidate.closeness < lowest or embedded_chars >= _EMBEDDED_CHARS:
            break
        if candidate.statement.is_understood and not candidate.is_copy:
            both = meanings.of(new), meanings.of(candidate.statement)
            found[at] = candidate._replace(
                closeness=_clamped(float(both[0].whole @ both[1].whole)), meanings=both
            )
            embedded_chars += max(len(candidate.statement.text), _CALL_CHARS)
    return found


def _closest(candidates: list[_Candidate]) -> float:
    """A copy of the new text is left out, or it would hide what the text contradicts."""
    return max((each.closeness for each in candidates if not each.is_copy), default=0.0)


def _clamped(closeness: float) -> float:
    return min(1.0, max(0.0, closeness))
