"""A query's words in the languages other than English that a population has."""

from collections import defaultdict
from functools import lru_cache

from hivenode.node.search.catalog import Catalog, Population
from hivenode.node.search.text_terms import MAY_BE_FOREIGN, language_label
from hivenode.node.search.vocabulary import Vocabulary
from hivenode.node.text.analyser import prose_words, terms
from hivenode.node.text.languages import (
    JOINER,
    LANGUAGES,
    Guess,
    folded,
    guess_languages,
    has_an_english_stop_word,
    script_of,
    stop_word_in,
    terms_in,
)

# A stemmer misses many forms, as it does "déploiement" for "déployer". So two stems also count as one word
# if they start with the same letters: at least this many, and at least this share of the shorter stem.
_SHARED_LETTERS, _SHARED_PART = 5, 0.7
# A word that is searched for by itself and finds nothing needs fewer.
_SHARED_LETTERS_ALONE = 3
# With so few letters in common, neither may have more than this many left over.
_ENDING_LETTERS = 2
_NEIGHBOURS = 200
# A stem of this length is also looked for inside longer ones, such as compounds. That reads a language's
# whole vocabulary, so it is done only for a few words.
_INNER_LETTERS, _INNER_WORDS, _INNER_STEMS = 5, 3, 30_000
# Arabic makes many plurals by changing a word's long vowels and its feminine ending.
_WITHOUT_LONG_VOWELS = str.maketrans("", "", "\u0627\u0648\u064a\u0621\u0626\u0629\u0649")
_ROOT_LETTERS = 3
# A query of up to this many words that are all stop words is searched for as it is.
_BARE_WORDS = 2
_LABELS = [(code, language_label(code)) for code in LANGUAGES]


@lru_cache(maxsize=4)
def _languages_of(query: str) -> tuple[list[str], list[Guess], bool]:
    """A query's words, their languages, and whether they are surely English. Each hive asks for the same."""
    words = list(dict.fromkeys(prose_words(query)))
    guesses = guess_languages(words)
    return words, guesses, not guesses and has_an_english_stop_word(words)


@lru_cache(maxsize=2_048)
def _terms_of(word: str, languages: tuple[str, ...], is_alone: bool) -> tuple[str, ...]:
    """A word's term in each of the languages that it could be a content word of."""
    script, stopped = script_of(word), () if len(word) > 3 or is_alone else stop_word_in(word)
    codes = [code for code in languages if LANGUAGES[code].script == script and code not in stopped]
    return tuple(terms_in(codes, word))


@lru_cache(maxsize=4_096)
def _plain_terms(word: str) -> list[str]:
    return terms(word)[:1]


def _languages_in(catalog: Catalog, population: Population) -> tuple[str, ...]:
    if not catalog.holders(MAY_BE_FOREIGN, population, up_to=1):
        return ()
    return tuple([code for code, label in _LABELS if catalog.holders(label, population, up_to=1)])


class ForeignWords:
    def __init__(self, query: str, catalog: Catalog, population: Population) -> None:
        self._catalog = catalog
        # The plain terms of the query's stop words.
        self.stopped: set[str] = set()
        # For each plain term, the query's words that give it.
        self._words: dict[str, list[str]] = defaultdict(list)
        self.is_surely_foreign = self._is_surely_english = False
        present = self._present = _languages_in(catalog, population)
        words, guesses, is_english = _languages_of(query)
        self._is_alone = len(words) == 1
        self._is_bare = len(words) <= _BARE_WORDS
        if not (present or guesses):
            return
        self.is_surely_foreign = any(guess.is_sure for guess in guesses)
        self._is_surely_english = is_english
        spoken = {
            code
            for guess in guesses
            for code in guess.languages
            if guess.is_sure or (code in present and not self._is_bare)
        }
        if self.is_surely_foreign and not self._is_bare:
            self._present = tuple(code for code in present if code in spoken) or present
        content = [word for word in words if spoken.isdisjoint(stop_word_in(word))] if spoken else words
        content = content or (words if self._is_bare else [])
        self.stopped = {term for word in set(words).difference(content) for term in terms(word)}
        for word in content:
            for plain in _plain_terms(word):
                self.stopped.discard(plain)
                self._words[plain].append(word)

    def stems(self, plain: str) -> list[str]:
        """The terms, in the population's languages, of the query's words that give a plain term."""
        stems: list[str] = []
        for word in self._words.get(plain, ()):
            stems += _terms_of(word, self._present, self._is_alone)
        return stems

    def near(self, plain: str, *, is_missing: bool) -> list[str]:
        """The terms that are probably other forms of a query's word, which may have no exact match."""
        found: list[str] = []
        least = _SHARED_LETTERS_ALONE if is_missing and self._is_bare else _SHARED_LETTERS
        stems = [] if self._is_surely_english else self.stems(plain)
        for term in stems:
            code, _, stem = term.partition(JOINER)
            language, word, vocabulary = (
                code + JOINER,
                folded(self._words[plain][-1]),
                self._catalog.vocabulary,
            )
            for spelling in {stem, word}:
                neighbours = vocabulary.starting_with(language + spelling[:least], _NEIGHBOURS)
                found += [
                    other
                    for other in (neighbours if len(spelling) >= least else ())
                    if _are_forms(other[len(language) :], spelling, len(stem))
                ]
            if len(self._words) <= _INNER_WORDS:
                found += _with_the_same_core(term, vocabulary)
        return [term for term in dict.fromkeys(found) if term not in stems]


def _with_the_same_core(term: str, vocabulary: Vocabulary) -> list[str]:
    """The terms of the same language that differ from a term at its start, or in its middle."""
    code, _, stem = term.partition(JOINER)
    root = stem.translate(_WITHOUT_LONG_VOWELS)
    if len(root) < _ROOT_LETTERS if code == "ar" else len(stem) < _INNER_LETTERS:
        return []
    others = vocabulary.starting_with(code + JOINER, _INNER_STEMS)
    if code == "ar":
        return [other for other in others if other.translate(_WITHOUT_LONG_VOWELS) == code + JOINER + root]
    # An Indonesian prefix can swallow a root's first letter.
    swallowed = f"id{JOINER}{stem[1:]}"
    return [other for other in others if stem in other or other == swallowed]


def _are_forms(stored: str, spelling: str, stem_letters: int) -> bool:
    shared, (shorter, longer) = _shared_letters(stored, spelling), sorted((len(stored), stem_letters))
    is_near_whole = shared >= _SHARED_LETTERS or longer - shared <= _ENDING_LETTERS
    return shared >= _SHARED_PART * shorter and is_near_whole


def _shared_letters(one: str, other: str) -> int:
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))
