"""Reads a request for the class of work that it asks for, and the system that it needs.

A request usually says first what is to be done, and then what that is about: "write a blog post about the
security fix" is work for a writer. So its leading verb counts most, and words count less once a word such as
"about" has passed. Its resemblance to examples of each class counts too.

The result is a chance for each class, so that a request which says little leaves the choice to other things.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from math import exp
from typing import NamedTuple, TypeVar

from hivenode.node import limits
from hivenode.node.dispatch import vocabulary
from hivenode.node.dispatch.examples import resemblances
from hivenode.node.dispatch.vocabulary import GENERAL
from hivenode.node.dispatch.words import stems_of, words_of
from hivenode.node.text.analyser import stem

T = TypeVar("T")
_Phrase = tuple[str, ...]
_Table = dict[_Phrase, dict[str, float]]

_SURE, _LIKELY, _LEADING_VERB, _OTHER_VERB = 3.0, 1.0, 2.5, 0.4
# These verbs start requests of every class.
_WEAK_VERBS = "add make change build move write check try find read watch which does"
_WEAK_VERB = 1.2
_TOPIC_FACTOR, _REPEAT_FACTOR = 0.55, 0.6
# What a class has before any word is read. Most requests are for a coder.
_PRIORS = {"code": 0.9, GENERAL: 0.7}
# The most that the symptoms in a request give to `code` if it asks for nothing else, and what each gives.
_SYMPTOMS, _SYMPTOM = 1.8, 0.9
# A speciality comes before a built-in class that fits as well.
_SPECIALITY_FACTOR = 1.4
# What a resemblance is multiplied by, and the one that a custom class has, since it has no examples.
_RESEMBLANCE, _CUSTOM_RESEMBLANCE = 0.25, -2.0
# The lead in points that makes a class e times as likely as another.
_SPREAD = 0.7
_LONGEST_PHRASE = 4
_PREAMBLE = """
    please pls plz can could would will you someone somebody anyone we i d ll s need needs want to should must
    let lets hey hi ok so now just quickly also then and kindly help me us time todo urgent asap like have get
"""
_TOPIC = (
    "about for on of that so before after because since when regarding covering explaining announcing from in"
)
# Code, such as `parse_row()`, `fooBar` or `src/app.py`.
_IDENTIFIER = re.compile(
    r"\w\(\)|[a-z]_[a-z]|\b[a-z]{2,}[A-Z][a-z]|\w\.(?:py|[jt]sx?|rs|go|java|kt|rb|c|cpp|cs|php)\b"
)


def _phrases(terms: str) -> list[_Phrase]:
    return [stems_of(" ".join(term.split())) for term in terms.split(",")]


def _matches(stems: list[str], table: Mapping[_Phrase, T]) -> Iterator[tuple[int, _Phrase, T]]:
    """Each phrase of the table that is in the text, with its place.

    The longest at a place takes its words.
    """
    at = 0
    while at < len(stems):
        candidates = (tuple(stems[at : at + length]) for length in range(_LONGEST_PHRASE, 0, -1))
        phrase = next(filter(table.__contains__, candidates), ())
        if phrase:
            yield at, phrase, table[phrase]
        at += len(phrase) or 1


@cache
def _tables(speciality: str | None) -> tuple[_Table, _Table]:
    """What each verb, and each other term, says for a speciality or else for each built-in class."""
    verbs: _Table = defaultdict(dict)
    terms: _Table = defaultdict(dict)
    classes = {speciality: vocabulary.SPECIALITIES[speciality]} if speciality else vocabulary.CLASSES
    for name, words in classes.items():
        for verb in words.verbs.split(","):
            verbs[tuple(verb.split())][name] = (
                _WEAK_VERB if verb.strip() in _WEAK_VERBS.split() else _LEADING_VERB
            )
        for weight, listed in ((_LIKELY, words.likely), (_SURE, words.sure)):
            for phrase in _phrases(listed):
                terms[phrase][name] = weight
    for phrase in () if speciality else _phrases(vocabulary.ODD_JOBS):
        terms[phrase][GENERAL] = _LIKELY
    return dict(verbs), dict(terms)


@cache
def _symptoms() -> dict[_Phrase, None]:
    return dict.fromkeys(_phrases(vocabulary.SYMPTOMS))


@cache
def _class_by_name() -> dict[_Phrase, str]:
    known = vocabulary.CLASSES | vocabulary.SPECIALITIES
    names = {name: f"{name}, {words.names}" for name, words in known.items()}
    names[GENERAL] = vocabulary.GENERAL_NAMES
    return {phrase: name for name, listed in names.items() for phrase in _phrases(listed)}


def classes_of(typed: str | None) -> list[str]:
    """The classes in what a session has given, such as `Tester, database`.

    Each known one has its own name.
    """
    names = filter(None, (name.strip() for name in re.split("[,/]", typed or "")))
    return [_class_by_name().get(stems_of(name), name) for name in names]


class Reading(NamedTuple):
    # How likely the work is to be of each class.
    chances: dict[str, float]
    systems: frozenset[str]

    @property
    def work_class(self) -> str | None:
        """The likeliest class, unless the request says too little."""
        best = max(self.chances, key=self.chances.__getitem__)
        return best if self.chances[best] >= 0.5 else None


def read_request(text: str, present_classes: Iterable[str] = ()) -> Reading:
    """A class that has no vocabulary fits a request that has the words of its name."""
    text = text[: limits.DISPATCH_CHARS]
    words, custom = words_of(text), sorted(set(present_classes) - {GENERAL, *vocabulary.CLASSES})
    stems, (weights, leading) = list(map(stem, words)), _weights(words)
    pieces: dict[str, dict[_Phrase, float]] = {name: {} for name in (GENERAL, *vocabulary.CLASSES, *custom)}

    def note(name: str, phrase: _Phrase, score: float) -> None:
        pieces[name][phrase] = max(score, pieces[name].get(phrase, 0))

    for verbs, terms in map(_tables, (None, *filter(vocabulary.SPECIALITIES.__contains__, custom))):
        # Only a verb's plain form gives an order: "test the form" does, and "tests are slow" does not.
        for at, phrase, scores in _matches(words, verbs):
            for name, score in scores.items():
                note(name, ("verb", *phrase), (score if at in leading else _OTHER_VERB) * weights[at])
        for at, phrase, scores in _matches(stems, terms):
            for name, score in scores.items():
                note(name, phrase, score * weights[at])
    for name in filter(vocabulary.is_unknown, custom):
        for at in (at for at, word in enumerate(words) if _names_the_class(word, name)):
            note(name, (stems[at],), _SURE * (1 + weights[at]) / 1.5)
    note("code", ("identifier",), 1.5 * _LIKELY * bool(_IDENTIFIER.search(text)))
    if all(_total(found.values()) < _LEADING_VERB for name, found in pieces.items() if name != "code"):
        note("code", ("symptoms",), min(_SYMPTOM * len(list(_matches(stems, _symptoms()))), _SYMPTOMS))
    alike = resemblances(text)
    points = {
        name: _PRIORS.get(name, 0)
        + _total(found.values()) * (_SPECIALITY_FACTOR if name in custom else 1)
        + _RESEMBLANCE * alike.get(name, _CUSTOM_RESEMBLANCE)
        for name, found in pieces.items()
    }
    odds = {name: exp((own - max(points.values())) / _SPREAD) for name, own in points.items()}
    # Names of systems are not stemmed, since a window is not Windows.
    systems = frozenset(system for *_, system in _matches(words, _systems()) if system)
    return Reading({name: own / sum(odds.values()) for name, own in odds.items()}, systems)


def _weights(words: list[str]) -> tuple[list[float], set[int]]:
    """How much the word at each place counts, and the places where a clause can have its verb."""
    preamble, topic = set(_PREAMBLE.split()), set(_TOPIC.split())
    weights, leading, weight, is_leading = [], set(), 1.0, True
    for at, word in enumerate(words):
        if not word[0].isalnum():
            weight, is_leading = 1.0, True
        elif word in ("and", "then"):
            is_leading = True
        elif is_leading:
            leading.add(at)
            is_leading = word in preamble
        weight = _TOPIC_FACTOR if word in topic and not is_leading else weight
        # What follows "and" is a second thing to do, and the first says more.
        weights.append(weight * (0.7 if at in leading and words[at - 1 : at] in (["and"], ["then"]) else 1))
    return weights, leading


def _total(scores: Iterable[float]) -> float:
    return sum(score * _REPEAT_FACTOR**rank for rank, score in enumerate(sorted(scores, reverse=True)))


def _names_the_class(word: str, work_class: str) -> bool:
    """`translate` names the class `translator`, and `databases` the class `database`."""
    own = stem(word)
    return any(
        own == other or (min(len(own), len(other)) >= 6 and own[:6] == other[:6])
        for other in stems_of(work_class)
        if other not in stems_of("agent bot worker expert specialist engineer dev and")
    )


@cache
def _systems() -> dict[_Phrase, str | None]:
    listed: dict[str | None, str] = {None: vocabulary.NOT_SYSTEMS}
    listed.update(vocabulary.SYSTEMS.items())
    return {tuple(term.split()): system for system, terms in listed.items() for term in terms.split(",")}
