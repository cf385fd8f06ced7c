"""When two texts are one memory. Subjects are hashes of normalised text, so version 1 can never change."""

import re
import unicodedata
from functools import lru_cache

from hivenode.crdt.log.keys import digest

NORMALISATION = 1

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
# These change the order in which a text is shown, and `normalise` ignores them.
REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_JOINER = re.compile("['-]")


def normalise(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).translate(_STRAIGHT_QUOTES)
    words = text.split()
    if words and len(last := words[-1]) > 1 and last[-1] in ".!\u3002" and last[-2] != ".":
        words[-1] = last[:-1]
    return " ".join(
        [
            word if word.islower() or not (word.isalpha() or _is_plain(word)) else word.lower()
            for word in words
        ]
    )


def _is_plain(word: str) -> bool:
    """Whether a word's case carries no meaning, as in `Redis` or `Don't` but not `-R` or `MAX_SIZE`."""
    core = word.lstrip("(\"'").rstrip(")\"',;:.!?")
    return all(part.isalpha() for part in _JOINER.split(core))


# One write asks for its text's subject several times.
@lru_cache(maxsize=8)
def subject_of(hive: bytes, text: str) -> bytes:
    return digest("memory subject", hive + normalise(text).encode())[:16]
