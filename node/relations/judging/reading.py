"""Reading a text into the words that the judge compares, each with its place in the sentence."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from propcache import cached_property

from hivenode.node.relations.judging import lexicon
from hivenode.node.relations.judging.quantities import Quantity, quantity_at
from hivenode.node.search.thesaurus import STAND_INS
from hivenode.node.text.analyser import stem

# Only the start of a longer text is read, which bounds the time that any text takes.
_READ_CHARS = 600
_READ_TOKENS = 130
# A text that is cut can never be judged the same, so less of it is worth reading.
_TOKENS_IF_CUT = 60
# The commonest few thousand words make up most of any text, and each is taken apart only once.
_REMEMBERED_SPELLINGS = 4_096

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = f"(?:[^\\W{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(
    rf"(?:(?<![\w)`])(?:--?|~?\.{{0,2}}/|[.@!$€£]))?{_LETTER}+"
    rf"(?:(?:[-./:=@'\\]{{1,3}}|(?<=\d),(?=\d)){_LETTER}+)*(?:(?:\+\+|#)(?!\w))?|[<>!=]=|\S"
)
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_CAMEL_CASE = re.compile("[a-z]{2,}[A-Z][a-z]")
_CONTRACTION = re.compile(r"'(?:s|re|ve|ll|d|m)$")
_BRITISH = re.compile(r"(?<=\w{3})(?:is(?=ation|e[ds]?$|ing$|er)|our(?=s?$|ed$|ite))")
_PUNCTUATION = frozenset("\"'`*_#[]{}“”‘«»")
_SENTENCE_ENDS = frozenset(".!?;。")
_OPENINGS = _SENTENCE_ENDS | {":"}
_CLAUSE_ENDS = frozenset(",:()-–—、")
_CONTRASTS = {
    ("with", "no"),
    ("instead", "of"),
    ("rather", "than"),
    ("place", "of"),
    ("opposed", "to"),
    ("other", "than"),
}
_BOUND_OPENERS = frozenset(phrase[0] for phrase in lexicon.BOUNDS)


@dataclass(slots=True, eq=False)
class Word:
    """A word that carries content. Function words and negators leave only their mark on these."""

    key: str
    """The stem of a plain word, and the lower-case spelling of anything else."""
    spelling: str
    parts: frozenset[str]
    """The stems that it is made of: `retry_count` has `retri` and `count`."""
    span: tuple[int, int]
    sentence: int
    clause: int
    after: str
    """The function word that comes before it, leaving out articles, or "" if a content word does."""
    quantity: Quantity | None = None
    is_name: bool = False
    is_code: bool = False
    """Whether it is a path, a flag or an identifier, in which every character counts."""
    is_negated: bool = False
    """Whether it follows a negation in its clause."""
    is_denied: bool = False
    """Whether its clause as a whole is negative. Two negatives, as in "not disabled", cancel."""
    is_denial: bool = False
    """Whether it is itself a word such as "forbidden"."""
    is_short_acronym: bool = False
    """Whether it is like "PR" or "API", which writers use for ordinary words."""
    is_count: bool = False
    """Whether it is a quantity that is meant as one, which "weekly" and "one" often are not."""
    weight: float = 1.0
    """How much of the statement's sense it carries."""


class _Spelling(NamedTuple):
    """What a word is wherever it stands. `Word` explains each field."""

    key: str
    parts: frozenset[str]
    is_name: bool
    is_code: bool
    is_short_acronym: bool


@dataclass
class Statement:
    """A new statement is compared with several old ones, so it keeps what each comparison asks of it."""

    text: str
    """As much of the text as was read."""
    tokens: list[str]
    words: list[Word]
    is_whole: bool
    is_english: bool
    negations: int
    tells_of_change: bool

    @property
    def is_understood(self) -> bool:
        """Whether all of it was read, in the one language whose negations the judge knows."""
        return self.is_whole and self.is_english

    @cached_property
    def token_set(self) -> frozenset[str]:
        return frozenset(self.tokens)

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset([word.key for word in self.words])

    @cached_property
    def has_quantity(self) -> bool:
        return any(word.quantity for word in self.words)

    @cached_property
    def parts(self) -> frozenset[str]:
        return frozenset().union(*[word.parts for word in self.words])

    @cached_property
    def salient_parts(self) -> frozenset[str]:
        return frozenset().union(*[word.parts for word in self.words if word.weight >= 1])

    @cached_property
    def compounds(self) -> dict[str, int]:
        """Each two words in a row, spelt as one, with the place of the first."""
        return {one.spelling + other.spelling: at for at, (one, other) in enumerate(pairwise(self.words))}

    @cached_property
    def places_by_handle(self) -> dict[str, list[int]]:
        """For each handle that a word of another statement may have, the words here that it may be like."""
        places: dict[str, list[int]] = {}
        for at, word in enumerate(self.words):
            for handle in (*handles(word), *lexicon.SYNONYMS.get(word.key, ()), *STAND_INS.get(word.key, ())):
                places.setdefault(handle, []).append(at)
        return places


def handles(word: Word) -> tuple[str, ...]:
    """Two words can be alike only if they have one of these in common, or a word list joins them."""
    found = (word.key, *word.parts)
    if word.quantity:
        return (*found, word.quantity.written)
    return (*found, "not") if word.is_denial else found


def read(whole_text: str) -> Statement:
    # A lone surrogate cannot be encoded, so it is replaced before the tokenizer meets it.
    start = whole_text[:_READ_CHARS].encode(errors="replace").decode()
    text = unicodedata.normalize("NFKC", start).replace("’", "'")[:_READ_CHARS]
    matches = list(_TOKEN.finditer(text))
    is_whole = max(len(whole_text), len(text)) < _READ_CHARS and len(matches) <= _READ_TOKENS
    matches = matches if is_whole else matches[:_TOKENS_IF_CUT]
    tokens = [match[0].lower() for match in matches]
    if "'" in text:
        tokens = [_CONTRACTION.sub("", token) if "'" in token else token for token in tokens]
    words, negations = _words(matches, tokens)
    return Statement(
        text=text[: matches[-1].end()] if matches else "",
        tokens=[token for token in tokens if token not in _PUNCTUATION],
        words=words,
        is_whole=is_whole,
        is_english=_is_english(text, tokens),
        negations=negations,
        tells_of_change=not (
            lexicon.CHANGE_WORDS.isdisjoint(tokens) and lexicon.CHANGE_PHRASES.isdisjoint(pairwise(tokens))
        ),
    )


def _words(matches: list[re.Match[str]], tokens: list[str]) -> tuple[list[Word], int]:
    """The content words of a text, and the number of its negations."""
    words: list[Word] = []
    negative_clauses: set[int] = set()
    sentence = clause = negations = resume_at = 0
    after, previous, is_negated = "", ".", False
    for at, token in enumerate(tokens):
        if at < resume_at or token in _PUNCTUATION or token == "/":
            continue
        following = tokens[at + 1] if at + 1 < len(tokens) else ""
        if found := quantity_at(tokens, at):
            quantity, resume_at = found[0], at + found[1]
            span = (matches[at].start(), matches[resume_at - 1].end())
            key = quantity.amount + quantity.unit
            words.append(Word(key, token, frozenset([key]), span, sentence, clause, after, quantity))
            words[-1].is_count, words[-1].is_negated, after = not quantity.is_implied, is_negated, ""
        elif token in _BOUND_OPENERS and (bound := _bound_at(tokens, at)):
            limit, resume_at = bound
            span = (matches[at].start(), matches[resume_at - 1].end())
            words.append(Word(stem(limit), limit, frozenset([stem(limit)]), span, sentence, clause, after))
            words[-1].is_negated, after = is_negated, ""
        elif token in _SENTENCE_ENDS or token in _CLAUSE_ENDS or token in lexicon.CLAUSE_OPENERS:
            # "Never push or merge" denies both verbs, and "never do this: push" denies what follows.
            is_pending = after == "not" and previous != "no" and token in (",", ":")
            if is_pending:
                continue
            if not (token == "or" and is_negated):
                clause, is_negated = clause + 1, False
            sentence, after = sentence + (token in _SENTENCE_ENDS), token
        elif token in ("to", "over", "than") and _ends_preference(tokens, at):
            clause, is_negated, negations, after = clause + 1, True, negations + 1, "not"
            negative_clauses.add(clause)
        elif (token, following) in _CONTRASTS or token in lexicon.PHRASE_NEGATORS:
            clause, is_negated, negations, after = clause + 1, True, negations + 1, "not"
            negative_clauses.add(clause)
            resume_at = at + 1 + (token not in lexicon.PHRASE_NEGATORS)
        elif token in lexicon.CLAUSE_NEGATORS or token.endswith("n't"):
            is_negated, negations, after = True, negations + 1, "not"
            negative_clauses.add(clause)
            resume_at = at + 1 + (following == "longer")
        elif token in lexicon.FUNCTION_WORDS and not (
            matches[at][0] in ("US", "IT", "A") and previous not in _OPENINGS
        ):
            after = after if token in lexicon.ARTICLES or after == "not" else token
        elif token not in ("instead", "rather"):
            spelt = _spelling(matches[at][0], token, previous in _OPENINGS)
            word = Word(spelt.key, token, spelt.parts, matches[at].span(), sentence, clause, after)
            _, _, word.is_name, word.is_code, word.is_short_acronym = spelt
            is_past = (token, following) == ("used", "to") and previous not in lexicon.AUXILIARIES
            if meant := "formerly" if is_past else lexicon.PHRASAL_VERBS.get((token, following)):
                word.key, word.parts, resume_at = stem(meant), frozenset([stem(meant)]), at + 2
                word.spelling = meant
            word.is_negated, after = is_negated, ""
            words.append(word)
            if word.key in lexicon.DENYING_WORDS or token == "off":
                word.is_denial, negations = True, negations + 1
                negative_clauses ^= {clause}
        previous = token
    for word in words:
        word.is_denied = word.clause in negative_clauses
        if word.is_name or word.is_count:
            word.weight = 1.5
        elif word.is_denial or word.key in lexicon.LIGHT_WORDS:
            word.weight = 0.3
    return words, negations


def _bound_at(tokens: list[str], at: int) -> tuple[str, int] | None:
    """The word for a phrase such as "no more than" that comes before a number, and where the phrase ends."""
    for end in (at + 2, at + 3):
        meant = lexicon.BOUNDS.get(tuple(tokens[at:end]))
        if meant and end < len(tokens) and quantity_at(tokens, end):
            return meant, end
    return None


def _ends_preference(tokens: list[str], at: int) -> bool:
    """Whether this is the "to" of "prefers tabs to spaces", which turns down what follows."""
    for start in range(at - 1, max(at - 8, -1), -1):
        if tokens[start] in lexicon.PREFERRING_WORDS:
            return tokens[at] == "than" or (start < at - 1 and tokens[start] not in ("rather", "better"))
        if tokens[start] in _SENTENCE_ENDS or tokens[start] in ("to", "over", "than"):
            break
    return False


@lru_cache(_REMEMBERED_SPELLINGS)
def _spelling(matched: str, token: str, opens_sentence: bool) -> _Spelling:
    written = matched[: len(token)]
    bare = token.replace("-", "").replace("'", "")
    is_code = (
        len(token) > 1 and (not bare.isalpha() or token[0] == "-" or _is_slug(token)) and token.isascii()
    )
    is_code |= bool(_CAMEL_CASE.match(written))
    has_capital = any(map(str.isupper, written[opens_sentence:]))
    if is_code or not token.isascii():
        # Case matters in a short flag: `-d` is not `-D`.
        key = written if token[0] == "-" and len(token) == 2 else token
    else:
        # An acronym's plural, as in "PRs", is too short for the stemmer.
        key = _stem(token[:-1] if written[:-1].isupper() and written[-1] == "s" and len(token) > 2 else bare)
    parts = frozenset(_stem(part.lower()) for part in _PART.findall(written)) or frozenset([key])
    is_short_acronym = not is_code and len(key) <= 3 and written[:2].isupper()
    return _Spelling(key, parts, is_code or has_capital, is_code, is_short_acronym)


def _is_slug(token: str) -> bool:
    """Whether it is a name such as `team-data-archive`, and not a phrase such as "end-to-end"."""
    return token.count("-") > 1 and lexicon.FUNCTION_WORDS.isdisjoint(token.split("-"))


def _stem(word: str) -> str:
    return stem(_BRITISH.sub(lambda match: "iz" if match[0] == "is" else "or", word))


def _is_english(text: str, tokens: list[str]) -> bool:
    if not text.isascii() and sum(not letter.isascii() and letter.isalnum() for letter in text) > 2:
        return False
    foreign = sum(map(lexicon.FOREIGN_WORDS.__contains__, tokens))
    return not foreign or 2 * foreign <= sum(map(lexicon.FUNCTION_WORDS.__contains__, tokens))


def overlap(one: Statement, other: Statement) -> float:
    """The share of their words that two statements have in common, from 0 to 1."""
    # In a statement as short as "we use tabs", even a light word is a fair part of what is said.
    is_short = max(len(one.words), len(other.words)) <= 3
    ones, others = (one.parts, other.parts) if is_short else (one.salient_parts, other.salient_parts)
    return len(ones & others) / math.sqrt(len(ones) * len(others) or 1)
