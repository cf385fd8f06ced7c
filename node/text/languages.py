"""Which of Snowball's languages a text may be in, and what its words are in those.

A memory is too short for anyone to be sure of its language, and a query may be one word. So the language is
never decided. A text's stop words and letters vote, the text is indexed under each of the few likeliest
languages, and a query is stemmed in every language that the hive has. For example, "Die Bücher liegen im
Wiki" gets the term `de|buch`, and so does the query "Buch" in a hive that has any German.

These terms come on top of the plain ones in `analyser.py`, so a wrong guess loses no match. The stemmers are
PyStemmer's, and the stop words are those of stopwords-iso.
"""

import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import chain, filterfalse
from typing import NamedTuple

import Stemmer
import stopwordsiso
from whoosh.support.charset import accent_map

from hivenode.node.text.english import STOP_WORDS

# What joins a language's code to a stem. No plain term has it.
JOINER = "|"
_ENGLISH, _LATIN = "en", "LATIN"


class Language(NamedTuple):
    stemmer: str
    # Scripts are named as Unicode's character names begin.
    script: str = _LATIN
    # In the Latin script, its letters beyond ASCII.
    letters: str = ""
    # The list of stop words to use, if it has none of its own.
    borrows: str | None = None
    # Common function words that the list lacks.
    more: str = ""


# Where the votes are equal, the earlier language is preferred.
LANGUAGES = {
    "de": Language("german", letters="äöüß"),
    "fr": Language("french", letters="àâæçéèêëîïôœùûüÿ"),
    "es": Language("spanish", letters="áéíñóúü"),
    "pt": Language("portuguese", letters="áàâãçéêíóôõú"),
    "it": Language("italian", letters="àèéìòù"),
    "nl": Language("dutch", letters="áéèëïóöü"),
    "tr": Language("turkish", letters="âçğıîöşûü"),
    "pl": Language("polish", letters="ąćęłńóśźż"),
    "fi": Language("finnish", letters="äåöšž"),
    "sv": Language("swedish", letters="åäéö"),
    "da": Language("danish", letters="åæéø"),
    "no": Language("norwegian", letters="åæéø"),
    "cs": Language("czech", letters="áčďéěíňóřšťúůýž"),
    "hu": Language("hungarian", letters="áéíóöőúüű"),
    "ro": Language("romanian", letters="ăâîșşțţ"),
    "id": Language("indonesian"),
    "ca": Language("catalan", letters="àçéèíïóòúü"),
    "lt": Language("lithuanian", letters="ąčęėįšųūž"),
    "et": Language(
        "estonian", letters="äõöüšž", more="kus kuhu kes kuidas miks millal milline mitu või ka ning iga"
    ),
    "hr": Language("serbian", letters="čćđšž", more="gde šta gdje zašto"),
    "eu": Language("basque", letters="ñ", more="dugu duzu ditugu daude naiz zara gara"),
    "ga": Language("irish", letters="áéíóú", more="tá bhfuil cá cad conas cathain cén atá"),
    "eo": Language("esperanto", letters="ĉĝĥĵŝŭ"),
    "st": Language("sesotho", letters="š"),
    "ru": Language("russian", "CYRILLIC"),
    "sr": Language("serbian", "CYRILLIC", borrows="hr", more="gde šta"),
    "el": Language("greek", "GREEK"),
    "ar": Language("arabic", "ARABIC"),
    "fa": Language("persian", "ARABIC"),
    "hi": Language("hindi", "DEVANAGARI", more="क्या कहाँ कब क्यों कैसा कैसी"),
    "ne": Language(
        "nepali",
        "DEVANAGARI",
        more="छ छन् हो हुन्छ थियो र मा को का की ले लाई पनि यो त्यो के कहाँ कहिले किन कसरी कति कुन",
    ),
    "hy": Language("armenian", "ARMENIAN", more="ինչ ինչու ինչպես որտեղ երբ քանի"),
    "ta": Language(
        "tamil",
        "TAMIL",
        more="ஒரு இந்த அந்த இது அது மற்றும் உள்ளது உள்ளன இல்லை என்ன எங்கே எப்படி எப்போது ஏன் யார்"
        " இருந்த இருந்து இருக்கும் முன் பின் மேல் கீழ் அல்லது ஆனால் என்று என்ற நான் நாம் நீங்கள் அவர் எந்த எத்தனை வேண்டும்",
    ),
    "yi": Language(
        "yiddish", "HEBREW", more="דער די דאָס און איז זענען אַ אַן אין פֿון צו מיט ניט וואָס וווּ ווי ווען"
    ),
}

_MARKS = re.compile("[\u0300-\u036f\u05b0-\u05c7\u093c]")
# A text is indexed under this many languages of one script at most.
_MOST_GUESSES = 5
_ENGLISH_WORDS = STOP_WORDS | {"no", "ok", "go", "up"}
_LONGER_ENGLISH_WORDS = frozenset(word for word in _ENGLISH_WORDS if len(word) > 1)
# This many stop words show a language even beside more English, as where a memory quotes an error.
_ENOUGH_VOTES = 3


class Guess(NamedTuple):
    """What is known of the language of a text's words in one script."""

    script: str
    # The likeliest first.
    languages: tuple[str, ...]
    # Whether those words are surely not English.
    is_sure: bool


def folded(word: str) -> str:
    """A word without case or accents, which people often leave out of a query."""
    if word.isascii():
        return word.lower()
    bare = _MARKS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(accent_map)


def script_of(word: str) -> str:
    return _LATIN if word[0].isascii() else unicodedata.name(word[0], "").partition(" ")[0]


@cache
def _languages_by_stop_word() -> dict[str, frozenset[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for code, language in LANGUAGES.items():
        for word in (*stopwordsiso.stopwords(language.borrows or code), *language.more.split()):
            found[folded(word)].add(code)
    # The library's English list has every country's two-letter code, and those are other languages' words.
    for word in (*_ENGLISH_WORDS, *(word for word in stopwordsiso.stopwords(_ENGLISH) if len(word) > 2)):
        found[word].add(_ENGLISH)
    # Many words have the same languages, and share one set.
    shared = cache(lambda codes: codes)
    return {word: shared(frozenset(codes)) for word, codes in found.items()}


@lru_cache(maxsize=1 << 13)
def stop_word_in(word: str) -> frozenset[str]:
    """The languages in which a word is a stop word."""
    lists = _languages_by_stop_word()
    codes = lists.get(folded(word), frozenset())
    # Serbian is written in two scripts. Its list is in the Latin one, into which its stemmer turns a word.
    if script_of(word) == "CYRILLIC" and "sr" in lists.get(
        terms_in(["sr"], word)[0].partition(JOINER)[2], ()
    ):
        return codes | {"sr"}
    return codes


def guess_languages(words: Iterable[str]) -> list[Guess]:
    """A guess for each script in which the words may be something other than English."""
    words = list(words)
    by_script: dict[str, set[str]] = defaultdict(set)
    if "".join(words).isascii():
        by_script[_LATIN] = set(words)
    else:
        for word in words:
            by_script[script_of(word)].add(word)
    return [guess for script, own in by_script.items() if (guess := _guess(script, own))]


def is_surely_english(words: Iterable[str]) -> bool:
    words = set(words)
    return has_an_english_stop_word(words) and not guess_languages(words)


def has_an_english_stop_word(words: Iterable[str]) -> bool:
    return not STOP_WORDS.isdisjoint(map(str.lower, words))


def _guess(script: str, words: set[str]) -> Guess | None:
    english = len(_LONGER_ENGLISH_WORDS.intersection(map(str.lower, words)))
    # A capitalised word with accents may be no more than a name in an English sentence.
    accented = [word for word in filterfalse(str.isascii, words) if not english or word[0].islower()]
    # In plain ASCII, a lone letter is more often a variable or an initial than a word.
    voting = [stop_word_in(word) for word in filter(stop_word_in, words) if len(word) > 1 or accented]
    foreign = [codes for codes in voting if _ENGLISH not in codes]
    may_be_english = script == _LATIN and english and not accented
    # Nearly every English text ends here, before any votes are counted.
    if may_be_english and len(foreign) < min(english, _ENOUGH_VOTES):
        return None
    scores = Counter(chain.from_iterable(voting))
    if may_be_english:
        most = max(Counter(chain.from_iterable(foreign)).values())
        if most < min(english, _ENOUGH_VOTES) or (
            most < _ENOUGH_VOTES and max(scores.values()) == scores[_ENGLISH]
        ):
            return None
    if script == _LATIN:
        letters = {letter for word in accented for letter in word.lower() if not letter.isascii()}
        for code, language in LANGUAGES.items() if letters else ():
            scores[code] += len(letters.intersection(language.letters)) - len(
                letters.difference(language.letters)
            )
    codes = [
        code
        for code, each in LANGUAGES.items()
        if each.script == script and (scores.get(code, 0) > 0 or script != _LATIN)
    ]
    codes.sort(key=scores.__getitem__, reverse=True)
    if not codes or (english and scores[codes[0]] < min(english, _ENOUGH_VOTES)):
        return None
    best = scores[codes[0]]
    close = tuple(code for code in codes if scores[code] >= best - 1)[:_MOST_GUESSES]
    return Guess(script, close, script != _LATIN or best >= scores[_ENGLISH] + 2)


class _Stemmers(dict[str, Callable[[str], str]]):
    def __missing__(self, code: str) -> Callable[[str], str]:
        self[code] = Stemmer.Stemmer(LANGUAGES[code].stemmer, 0).stemWord
        return self[code]


class _PerThread(threading.local):
    """A stemmer must not be shared between threads."""

    def __init__(self) -> None:
        self.stemmers = _Stemmers()


_THREAD = _PerThread()


def terms_in(codes: Iterable[str], word: str) -> list[str]:
    """A word's term in each of some languages."""
    stemmers, word = _THREAD.stemmers, word.replace("\u0130", "i")
    lowered, turkish = word.lower(), word.replace("I", "\u0131").lower()
    return [f"{code}{JOINER}{folded(stemmers[code](turkish if code == 'tr' else lowered))}" for code in codes]
