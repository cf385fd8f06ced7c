"""Turns a typed query into the terms to look for.

`"quoted words"` are a phrase, and `-word` is an exclusion. Everything else is plain words. A word that few
memories have also brings in stand-ins at a lower weight: synonyms, corrected typos and completions.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hivenode.crdt.names.aliases import Aliases
from hivenode.node import limits
from hivenode.node.search.catalog import Catalog, Population
from hivenode.node.search.foreign_words import ForeignWords
from hivenode.node.search.postings import Postings
from hivenode.node.search.thesaurus import STAND_INS
from hivenode.node.text.analyser import flags, run_of, spellings, stem, terms
from hivenode.node.text.english import FRAME_WORDS, STOP_WORDS

_OPERATOR = re.compile(r'(?<!\S)(-?)["\u201c]([^"\u201c\u201d]+)["\u201d]|(?<!\S)-(\w{2,}\S*|\w(?:\+\+|#))')
_FRAME_TERMS = frozenset(map(stem, FRAME_WORDS))
# Stand-ins are sought for this many words at most. A pasted page has no use for them, and finding them would
# be slow.
_GUESSED_WORDS = 24
# A word that this many memories have needs no stand-ins.
_PLENTY = 200
_ALIAS_WEIGHT, _TYPO_WEIGHT, _PREFIX_WEIGHT, _FORM_WEIGHT = 0.8, 0.7, 0.3, 0.5


class Clause(NamedTuple):
    term: str
    lists: Postings
    weight: float = 1.0
    # The query's term that this stands in for.
    meant: str | None = None
    # Other terms that count as this one, and whose postings are in `lists`.
    forms: Sequence[str] = ()


class Plan(NamedTuple):
    clauses: list[Clause]
    # The terms that the query asks about, whether or not any memory has them.
    asked: list[str]
    # The text without its exclusions.
    wanted: str
    phrases: list[str]
    excluded: list[str]
    is_surely_foreign: bool

    def terms(self) -> list[str]:
        """Every term that adds to a score."""
        return [term for clause in self.clauses for term in (clause.term, *clause.forms)]

    def allows(self, text: str) -> bool:
        """Whether a memory's text has every phrase and nothing excluded."""
        run = run_of(text)
        if not all(run_of(phrase) in run for phrase in self.phrases):
            return False
        words = set(terms(text))
        return not any(
            run_of(unwanted) in run or (len(own := terms(unwanted)) == 1 and own[0] in words)
            for unwanted in self.excluded
        )


def make_plan(
    query: str,
    catalog: Catalog,
    population: Population,
    aliases: Aliases,
    *,
    operators: bool,
    ignored: frozenset[str] = _FRAME_TERMS,
) -> Plan:
    """Plan a query. The `ignored` terms count only if it has no others."""
    phrases: list[str] = []
    excluded: list[str] = []

    def holders(term: str) -> int:
        return catalog.holders(term, population, up_to=_PLENTY)

    def take(match: re.Match[str]) -> str:
        sign, phrase, word = match.groups()
        is_flag = word and word[-1] not in "+#" and (word[0].isdigit() or any(map(holders, flags(match[0]))))
        if (
            is_flag
            or not run_of(phrase or word).strip()
            or len(phrases) + len(excluded) >= limits.QUERY_OPERATORS
        ):
            return match[0]
        (excluded if sign or word else phrases).append(phrase or word)
        return " " if sign or word else match[0]

    query = query[: limits.QUERY_CHARS]
    wanted = _OPERATOR.sub(take, query) if operators else query
    if not wanted.strip():
        wanted, excluded = query, []
    foreign = ForeignWords(wanted, catalog, population)
    typed = [term for term in dict.fromkeys(terms(wanted, is_query=True)) if term not in foreign.stopped]
    topical = ([term for term in typed if term not in ignored] or typed)[: limits.QUERY_TERMS]
    clauses = {}
    for term in (*topical, *flags(wanted)[:_GUESSED_WORDS]):
        forms = catalog.vocabulary.among(stems) if (stems := foreign.stems(term)) else []
        clauses[term] = Clause(term, catalog.lists(term, *forms), forms=forms)

    def guess(term: str, weight: float, meant: str) -> None:
        if term not in clauses:
            clauses[term] = Clause(term, catalog.lists(term), weight, meant)

    scarce = [term for term in topical[:_GUESSED_WORDS] if holders(term) < _PLENTY]
    for term in scarce:
        for other, weight in STAND_INS.get(term, {}).items():
            guess(other, weight, term)
        if forms := foreign.near(term, is_missing=not clauses[term].lists.size):
            clauses[forms[0]] = Clause(forms[0], catalog.lists(*forms), _FORM_WEIGHT, term, forms[1:])
    for name in aliases.names():
        if (own := terms(name)) and set(own).issubset(typed):
            for term in sorted({term for other in aliases.group(name) for term in terms(other)}):
                guess(term, _ALIAS_WEIGHT, own[0])
    words = spellings(wanted) - STOP_WORDS if scarce and not foreign.is_surely_foreign else set()
    for word in sorted(words) if len(words) <= _GUESSED_WORDS else ():
        if (meant := stem(word)) in scarce:
            for other in () if holders(meant) else catalog.vocabulary.one_slip_from(word):
                guess(stem(other), _TYPO_WEIGHT, meant)
            for other in catalog.vocabulary.sharing_a_start(word):
                guess(stem(other), _PREFIX_WEIGHT, meant)
    held = [clause for clause in clauses.values() if clause.lists.size]
    return Plan(held, topical, wanted, phrases, excluded, foreign.is_surely_foreign)
