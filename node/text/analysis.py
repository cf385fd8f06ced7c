"""All the terms of a text: the plain ones, and those of the other languages that it may be in."""

from typing import NamedTuple

from hivenode.node.text.analyser import prose_words, terms
from hivenode.node.text.languages import guess_languages, script_of, stop_word_in, terms_in


class Analysis(NamedTuple):
    # The plain terms, in order and with their repeats.
    words: list[str]
    # Its terms in other languages, and the codes of those languages.
    stems: set[str]
    languages: set[str]
    is_surely_foreign: bool


def analyse(text: str) -> Analysis:
    words, plain = prose_words(text), terms(text)
    guesses = guess_languages(words)
    stems: set[str] = set()
    for guess in guesses:
        own = {word for word in words if script_of(word) == guess.script}
        stems.update(term for word in own for term in terms_in(guess.languages, word))
        if guess.is_sure:
            # Otherwise "why does the worker die?" would find every German sentence. A longer stop word stays,
            # since it may well be an English term too.
            stopped = (word for word in own if len(word) < 4 and guess.languages[0] in stop_word_in(word))
            dropped = {term for word in stopped if not word.isupper() for term in terms(word)}
            plain = [term for term in plain if term not in dropped] or plain
    languages = {code for guess in guesses for code in guess.languages}
    return Analysis(plain, stems, languages, any(guess.is_sure for guess in guesses))


def every_term(text: str) -> set[str]:
    analysis = analyse(text)
    return analysis.stems.union(analysis.words)
