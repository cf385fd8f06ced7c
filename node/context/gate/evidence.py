"""Describes how well each candidate fits a prompt, as named numbers.

A shared word counts by how *telling* it is: rare in this hive, and not an everyday word of software work. The
second half matters most in a small hive, where "add" and "file" are as rare as "Kafka".
"""

from collections.abc import Mapping
from itertools import pairwise
from math import log, log1p
from typing import NamedTuple

from hivenode.node.context.gate.candidates import Candidate, Candidates, Meaning
from hivenode.node.context.gate.quoted_errors import QuotableError
from hivenode.node.search.text_terms import words_and_extras
from hivenode.node.text.analyser import terms

Features = dict[str, float]

# A word that every team uses keeps this share of its weight.
_EVERYDAY_WEIGHT = 0.2
# A word that is at least this telling is called rare.
_RARE = 0.6
_LONGEST_RUN, _MOST_PARTS = 6, 3


class Evidence(NamedTuple):
    memory: bytes
    is_by_model: bool
    features: Features


class _Asked:
    """The prompt's terms, each with its weight."""

    def __init__(self, candidates: Candidates, everyday: Mapping[str, float]) -> None:
        self.plan, self.population = candidates.plan, max(candidates.population, 1)
        self.holders = candidates.holders
        # "Wi-Fi" gives three terms, which are not three pieces of evidence.
        self.parts: dict[str, float] = {}
        for word in candidates.prompt.text.split():
            own = terms(word, is_query=True)
            for term in own:
                self.parts[term] = max(self.parts.get(term, 0), min(len(own), _MOST_PARTS) ** -0.75)
        self.specific = {
            term: self.parts.get(term, 1)
            * (1 - (1 - _EVERYDAY_WEIGHT) * everyday.get(term, term.isdigit() / 2))
            for term in self.plan.asked
        }
        self.weights = {term: self.rarity(term) * specific for term, specific in self.specific.items()}
        self.total = sum(self.weights.values()) or 1.0
        self.order = terms(candidates.prompt.text, is_query=True)

    def rarity(self, term: str) -> float:
        """From 0 for a term that every memory has, to 1 for one that at most one has."""
        return 1 - log(max(self.holders.get(term, 0), 1)) / log(max(self.population, 30))


def evidence_for(candidates: Candidates, everyday: Mapping[str, float]) -> list[Evidence]:
    asked = _Asked(candidates, everyday)
    unknown = sum(weight for term, weight in asked.weights.items() if not asked.holders.get(term))
    size = log(asked.population) / 10
    of_prompt = {
        "bias": 1.0,
        "hive size": size,
        "prompt length": log1p(len(asked.weights)),
        "prompt weight": log1p(asked.total),
        "one or two words": float(len(asked.weights) <= 2),
        "has output": float(bool(candidates.prompt.output)),
        **{name: float(is_there) for name, is_there in candidates.prompt.cues.items()},
        # A prompt whose telling words the hive has never seen is about something else.
        "unknown share": unknown / asked.total,
        "unknown share by size": unknown / asked.total * size,
    }
    described = [of_prompt | _by_words(asked, each) for each in candidates.found]
    error = QuotableError(candidates.prompt.output, "")
    for candidate, features in zip(candidates.found, described, strict=True):
        is_quoted = candidates.prompt.output and error.is_quoted_in(candidate.passage)
        features["quotes the output"] = float(bool(is_quoted))
    _add_standing(described, "words", [each["shared weight"] for each in described])
    measured = []
    for candidate, features in zip(candidates.found, described, strict=True):
        if candidate.meaning:
            features |= _by_meaning(candidate.meaning, candidates.crowd_similarity, features)
            measured.append(features)
    _add_standing(measured, "meaning", [each["similarity"] for each in measured])
    _add_standing(measured, "both", [each["similarity"] + 0.3 * each["shared weight"] for each in measured])
    for features in described:
        features["shared weight by size"] = features["shared weight"] * size
    return [
        Evidence(candidate.memory, bool(candidate.meaning), features)
        for candidate, features in zip(candidates.found, described, strict=True)
    ]


def _by_words(asked: _Asked, candidate: Candidate) -> Features:
    words, extras = words_and_extras(candidate.passage)
    own = {*words, *extras}
    # For each of the prompt's terms, how fully the memory has it: 1, or less for a synonym or a misspelling.
    fits: dict[str, float] = {}
    # How unlikely it is that one memory has all of them by chance, as a logarithm.
    surprise = 0.0
    for clause in asked.plan.clauses:
        term = clause.meant or clause.term
        if term in asked.weights and term not in fits and not own.isdisjoint((clause.term, *clause.forms)):
            fits[term] = clause.weight * min(asked.rarity(clause.term) / max(asked.rarity(term), 0.01), 1)
            rarity = log(asked.population / max(asked.holders[clause.term], 1))
            surprise += clause.weight * rarity * asked.specific[term]
    gains = sorted((fit * asked.weights[term] for term, fit in fits.items()), reverse=True)
    best, second, third = [*gains, 0.0, 0.0, 0.0][:3]
    shared = sum(gains)
    pairs = set(pairwise(asked.order)).intersection(pairwise(words))
    opening = set(words[: max(len(words) // 3, 3)])
    return {
        "shared weight": log1p(shared),
        "shared words": log1p(sum(fit * asked.parts.get(term, 1) for term, fit in fits.items())),
        "best word": best,
        "second word": second,
        "third word": third,
        "rare words": log1p(sum(gain >= _RARE for gain in gains)),
        "stand-ins": sum(fit * asked.weights[term] for term, fit in fits.items() if term not in own),
        "identifiers": log1p(sum(not term.isalpha() and not term.isdigit() for term in fits)),
        "share of prompt": shared / asked.total,
        "share of memory": min(len(fits) / max(len(set(words)), 1), 1),
        "in its opening": log1p(sum(asked.weights[term] for term in opening.intersection(fits))),
        "surprise": max(min(surprise - log(asked.population), 15), -10) / 10,
        "shared pairs": log1p(
            sum(asked.weights.get(one, 0) + asked.weights.get(two, 0) for one, two in pairs)
        ),
        "longest run": longest_shared_run(asked.order, words, _LONGEST_RUN) / _LONGEST_RUN,
        "is a warning": float(candidate.kind in ("dead_end", "decision")),
        "is a preference": float(candidate.kind == "preference"),
    }


def _by_meaning(meaning: Meaning, crowd_similarity: float, by_words: Features) -> Features:
    similarity = meaning.similarity
    return {
        "similarity": similarity,
        "similarity of the whole": meaning.to_the_whole,
        "centred similarity": meaning.centred,
        "typical memory": meaning.typical_memory,
        "typical prompt": meaning.typical_prompt,
        "high similarity": max(similarity - 0.7, 0),
        "crowd": crowd_similarity,
        "similarity by size": similarity * by_words["hive size"],
        "similarity by length": similarity * by_words["prompt length"],
        "similarity by words": similarity * by_words["shared weight"],
    }


def _add_standing(described: list[Features], name: str, values: list[float]) -> None:
    """Say how far each candidate is behind the best by some measure, or ahead of the second."""
    first, second = sorted([*values, 0.0, 0.0], reverse=True)[:2]
    for features, value in zip(described, values, strict=True):
        features[f"behind in {name}"] = first - value
        features[f"ahead in {name}"] = max(value - second, 0)


def longest_shared_run(one: list[str], other: list[str], most: int) -> int:
    """The length of the longest run of terms that two texts share, up to `most`."""
    for length in range(1, most + 1):
        runs = {tuple(one[at : at + length]) for at in range(len(one) - length + 1)}
        if runs.isdisjoint(tuple(other[at : at + length]) for at in range(len(other) - length + 1)):
            return length - 1
    return most
