"""Text to terms, for prose, identifiers, paths and scripts that use no spaces.

These are the *plain* terms, which every text has, and whose stems are English. `languages.py` gives the
further terms of a text that may be in another language. Queries are made of the same terms.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from whoosh.lang.snowball.english import EnglishStemmer
from whoosh.support.charset import accent_map

from hivenode.crdt.memories.text import normalise
from hivenode.node.text.english import IRREGULAR, STOP_WORDS

# Raise this whenever the terms of any text change, and each node rebuilds its index.
VERSION = 6

_TERM_CHARS = 64
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
# Indic vowel signs are not word characters to `re`, and would cut every word apart.
_LETTER = f"(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_PIECE = re.compile(
    f"([{_UNSPACED}]+)|({_LETTER}+(?:[-_./:'\\\\]{{1,3}}{_LETTER}+)*(?:(?:\\+\\+|#)(?!\\w))?|[\u2600-\u27bf\U0001f300-\U0001faff])"
)
# Accents that compose with nothing, such as the dot that lower-casing leaves of a Turkish capital I, and the
# vowel marks of Hebrew and Arabic, which are mostly left out.
_MARKS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u05bf-\u05c7\u064b-\u065f\u0670\u055b-\u055e]")
# A word of prose is all letters, and is no part of an identifier or a path.
_PROSE = f"(?:[^\\W\\d_{_UNSPACED}]|[\u0900-\u0963\u0971-\u0dff])"
_PROSE_WORD = re.compile(
    f"(?<![^\\W{_UNSPACED}])(?<![./\\\\\u0900-\u0963\u0971-\u0dff]){_PROSE}{{1,{_TERM_CHARS}}}+(?![./:\\\\]?[^\\W{_UNSPACED}])"
)
# The same for a text in ASCII, which it reads three times as fast.
_ASCII_PROSE_WORD = re.compile(rf"(?<![\w./\\])[A-Za-z]{{1,{_TERM_CHARS}}}+(?![./:\\]?\w)", re.ASCII)
_HIRAGANA = re.compile("[\u3040-\u309f]+")
_HANGUL = re.compile("[\uac00-\ud7af]+")
_SEPARATOR = re.compile(r"[-_./:'\\]+")
# The short word that is elided in "l'authentification" or "dell'azienda".
_ELISION = re.compile(r"(?:[cdjlmnst]|\w{0,5}qu|\w{1,3}ll|un)'(?=\w{2})", re.IGNORECASE)
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=[0-9]+$)")
_PLURAL_ACRONYM = re.compile(r"[A-Z]{2,}s")
_QUANTITY = re.compile(r"([0-9]+)([A-Za-z]{1,3})")
_SPELLING = re.compile(r"\b[a-z]{4,24}\b")
_FLAG = re.compile(r"(?<![\w-])-[a-z]\w{0,30}")
_RUN_WORD = re.compile(f"[{_UNSPACED}]|{_LETTER}+(?:(?:\\+\\+|#)(?!\\w))?")
_CONTRACTION = re.compile(r"(?:n't|'s|'re|'ve|'ll|'d|'m)$", re.IGNORECASE)

_stem = EnglishStemmer().stem


def terms(text: str, *, is_query: bool = False) -> list[str]:
    found: list[str] = []
    stopped: list[str] = []
    if text.isascii():
        # The same terms by a shorter way: no piece spans a space, and most chunks have been seen before.
        for chunk in text.split():
            found += (_cached_chunk_terms if len(chunk) <= _TERM_CHARS else _chunk_terms)(chunk)
        if found:
            return found
    for run, word in _PIECE.findall(_plain(text)):
        if run:
            found += _run_terms(run, is_query)
        elif word_terms := _word_terms(word):
            found += word_terms
        else:
            stopped.append(word.casefold()[:_TERM_CHARS])
    # A text made only of stop words can still be found by them.
    return found or stopped


def terms_of_chunk(chunk: str) -> Sequence[str]:
    """The terms of a stretch of text that has no white space. A stop word has none."""
    if chunk.isascii():
        return _word_terms(chunk) if chunk.isalpha() else _chunk_terms(chunk)
    return () if has_only_stop_words(_plain(chunk)) else terms(chunk)


def _plain(text: str) -> str:
    return text if text.isascii() else _MARKS.sub("", unicodedata.normalize("NFKC", normalise(text)))


def prose_words(text: str) -> list[str]:
    """The words of a text that can show its language, as they are written."""
    return _ASCII_PROSE_WORD.findall(text) if text.isascii() else _PROSE_WORD.findall(_plain(text))


def _run_terms(run: str, is_query: bool) -> list[str]:
    """The terms of a run of a script that has no spaces, in which overlapping pairs stand in for words.

    Single characters are indexed too, but a query uses one only if it stands alone. A query also leaves out
    the grammar that all sentences share: Japanese writes that in hiragana, and Korean at the end of a word.
    """
    if not is_query:
        return [*_pairs(run), *run]
    if _HANGUL.fullmatch(run):
        run = run[: max(len(run) - 2, 2)]
    parts = list(filter(None, _HIRAGANA.split(run))) or [run]
    return [term for part in parts for term in _pairs(part) or part]


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _word_terms(word: str) -> tuple[str, ...]:
    """`src/parseHttpHeader` gives itself, `src`, `parsehttpheader`, `parse`, `http` and `header`."""
    if word.isalpha() and word[1:].islower():
        return (term,) if (term := _term(word)) else ()
    word = _CONTRACTION.sub("", word)
    word = word[elided.end() :] if (elided := _ELISION.match(word)) else word
    parts = _SEPARATOR.split(word)
    spellings = [word] if len(parts) > 1 else []
    for part in parts:
        humps = list(quantity.groups()) if (quantity := _QUANTITY.fullmatch(part)) else _HUMP.split(part)
        spellings += [part, *humps] if len(humps) > 1 else humps
    # The stemmer leaves the "s" of many an acronym's plural, such as "PRs" and "GPUs".
    plurals = filter(_PLURAL_ACRONYM.fullmatch, spellings)
    singulars = [plural[:-1] for plural in plurals if _term(plural) != _term(plural[:-1])]
    return tuple(term for spelling in (*spellings, *singulars) if (term := _term(spelling)))


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    return tuple([term for _, word in _PIECE.findall(chunk) for term in _word_terms(word)])


_cached_chunk_terms = lru_cache(maxsize=1 << 14)(_chunk_terms)


def _without_case_or_accents(text: str) -> str:
    return text.lower() if text.isascii() else text.casefold().translate(accent_map)


def _term(spelling: str) -> str:
    folded = _without_case_or_accents(spelling)[:_TERM_CHARS]
    if folded in STOP_WORDS and spelling not in ("IT", "US", "CAN"):
        return ""
    return stem(folded) if folded.isascii() and folded.isalpha() else folded


@lru_cache(maxsize=1 << 15)
def stem(word: str) -> str:
    return str(_stem(IRREGULAR.get(word, word)))


def has_only_stop_words(text: str) -> bool:
    return not any(run or _word_terms(word) for run, word in _PIECE.findall(text))


def spellings(text: str) -> set[str]:
    """A text's plain words in lower case and unstemmed, which a mistyped word is compared with."""
    return set(_SPELLING.findall(text.lower()))


def flags(text: str) -> list[str]:
    """The command-line flags in a text, such as `-rf`.

    They are indexed so that a query with a known flag searches for it, and does not exclude the word `rf`.
    """
    return _FLAG.findall(text.lower()) if "-" in text else []


def run_of(text: str) -> str:
    """A text's words in order, with one space around each, so that a phrase can be found as a substring."""
    plain = _MARKS.sub("", unicodedata.normalize("NFKC", normalise(text))).casefold().translate(accent_map)
    return f" {' '.join(_RUN_WORD.findall(plain))} "


def is_mostly_unspaced(text: str) -> bool:
    """Whether a text is in Chinese, Japanese, Korean or Thai, where a character or two make a word."""
    return not text.isascii() and sum(len(run) if run else -2 for run, _ in _PIECE.findall(text)) > 0
