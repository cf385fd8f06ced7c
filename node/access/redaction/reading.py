"""Where a value ends, so that all of a secret is replaced and none of the punctuation around it."""

import re
from typing import NamedTuple

from hivenode.node.access.redaction.vocabulary import is_ordinary


class Value(NamedTuple):
    text: str
    start: int
    # The quotation mark that opened it, or "" if it stands bare.
    quote: str
    # A few characters of what comes after it.
    following: str

    @property
    def is_string(self) -> bool:
        """Whether it is a quoted string. Markdown's backticks and emphasis do not make it one."""
        return self.quote not in ("", "`", "**")

    @property
    def end(self) -> int:
        return self.start + len(self.text)


# `REDACTED` counts as the word that it replaced, so that a second reading agrees with the first.
_WORD_START = r"[A-Za-z0-9]|\[redacted"
_CLOSING_QUOTES = {'"': '"', "'": "'", "`": "`", '\\"': '\\"', "“": "”", "‘": "’", "«": "»", "**": "**"}
# Python and C# put a letter before some strings.
_OPENING_QUOTE = re.compile(r"""(?:[bruN@](?=["']))?(?:\"\"(?="\w)|''(?='\w))?(\\"|["'`“‘«]|\*\*(?=\w))""")
_QUOTED = {
    opening: re.compile(
        rf"(?:(?!{re.escape(closing)})(?:\\.|.)){{0,300}}+(?={re.escape(closing)}(?!{_WORD_START}))"
    )
    for opening, closing in _CLOSING_QUOTES.items()
}
_BARE = re.compile(
    r"""(?:
        (?! [&;,|][\w.-]{1,40}(?:\ [\w]{1,20}){0,2}[=:]    # The next setting of a query or a DSN.
          | &amp; | && | </ | <br | /> | \]\]>             # Markup, or the next command.
          | \\" | \\[nr](?:[\w-]{1,40}[=:]|\\|["'\s]|$)    # An escaped quote or line break.
          | '(?![A-Za-z0-9]|\[redacted) | (?<=[(\[=])'                  # A quote, unlike an apostrophe.
        )
        [^\s"`“”’»—，。、；）]
    )*+""",
    re.VERBOSE,
)
_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}
_BRACKET_CHARS = 2_000  # How far back an opening bracket is looked for.
_PHRASE = re.compile(
    r"[A-Za-z]{2,12}(?: [A-Za-z]{2,12}){2,23}+(?: [0-9]{1,4})?(?=[.,;)]?(?:\s*$|\r?\n)|[.,;] | [(#]|</)"
)


def read_value(text: str, start: int) -> Value:
    """Reads up to the closing quote, or else up to a space or the punctuation of the surrounding text."""
    if opening := _OPENING_QUOTE.match(text, start):
        start = opening.end()
        if quoted := _QUOTED[opening[1]].match(text, start):
            return _value(text, start, quoted[0], opening[1])
    bare = _BARE.match(text, start)
    return _value(
        text,
        start,
        _without_punctuation(bare[0] if bare else "", text[max(start - _BRACKET_CHARS, 0) : start]),
    )


def read_phrase(text: str, start: int) -> Value | None:
    """Reads a passphrase that has no quotes: a clause of words that do not make a sentence."""
    phrase = _PHRASE.match(text, start)
    if not phrase:
        return None
    words = phrase[0].lower().split()
    ordinary = sum(map(is_ordinary, words))
    is_long_list = len(words) >= 12 and ordinary * 3 < len(words) and "the" not in words
    return _value(text, start, phrase[0]) if is_long_list or not ordinary else None


def _value(text: str, start: int, content: str, quote: str = "") -> Value:
    end = start + len(content)
    return Value(content, start, quote, text[end : end + 24])


def _without_punctuation(bare: str, before: str) -> str:
    """Strip from the end of a value the punctuation that belongs to the surrounding text.

    A closing bracket is stripped if the text before the value opened one, and the value itself did not.
    """
    unopened = {
        closing: bare.count(closing) - bare.count(opening)
        for closing, opening in _BRACKETS.items()
        if closing in bare and opening in before
    }
    end = len(bare)
    while end:
        last = bare[end - 1]
        if unopened.get(last, 0) > 0:
            unopened[last] -= 1
        elif bare.endswith("**", 0, end) and not bare.endswith("***", 0, end):
            end -= 1
        elif last not in ".,;:\\" or bare.endswith("...", 0, end):
            break
        end -= 1
    return bare[:end]
