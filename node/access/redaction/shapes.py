"""What a string looks like by itself: words, random characters, or a mask."""

import re
from itertools import pairwise

from hivenode.node.access.redaction.vocabulary import is_long_naming_word

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# Words or numbers with single separators between them, and no other symbol.
SEPARATOR = re.compile(r"[-_.:/+=,' ]")
JOINED_WORDS = re.compile(rf"[^\W_]+(?:{SEPARATOR.pattern}[^\W_]+)*\+?")

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W\d_A-Za-z]+")
_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_HEX = re.compile(r"[0-9a-f]{12,}|[0-9A-F]{12,}")
_PRONOUNCEABLE = re.compile(r"(?:[^aeiouy]{0,4}+[aeiouy]{1,3}+)++[^aeiouy]{0,4}")
# Each letter, and the letters that commonly follow it in English. About half of all pairs are not here.
_FOLLOWERS = """
    a:bcdefgiklmnprstuvwxyz b:abeijlorsuy c:acehiklorstuy d:abdegilmorsuvy e:abcdefgijklmnopqrstuvwxy
    f:aefilortuy g:aeghilmnorsu h:aeilmnortuy i:abcdefgklmnopqrstuvxz j:aeiosu k:aeilnsuy l:acdefiklmopstuvy
    m:abeilmopsuy n:acdefgijklnostuvy o:abcdefgijklmnoprstuvwxy p:adehiloprstuy q:lu r:abcdefgiklmnoprstuvy
    s:acehiklmnopqstuwy t:acehilmoprstuwy u:abcdefgilmnoprst v:aeioy w:aehilnors x:aceipt y:aceilmnopst
    z:aeioyz
"""
_COMMON_PAIRS = frozenset((entry[0], letter) for entry in _FOLLOWERS.split() for letter in entry[2:])
# Words that are run together, as in `webhook`, meet in a rare pair.
_LETTERS_PER_RARE_PAIR = 6
# These make names such as `Ed25519PrivateKey` look more random than they are.
_ALGORITHM = re.compile(
    r"(?i)(?:ed|x)25519|ed448|(?:sha|aes)(?:128|256|384|512)|pkcs[0-9]+|oauth2|base64|x509"
)
# Such as a licence key.
_GROUPS = re.compile(
    r"(?=.*[A-Za-z])(?=.*[0-9])(?:[A-Z0-9]{4,6}(?:-[A-Z0-9]{4,6}){2,}|[0-9a-f]{4}(?:-[0-9a-f]{4}){2,})"
)
_MASK = re.compile(r"[xX]{8}|[*•]{3}|\.\.\.|…|(?<![A-Za-z0-9])[xX]{3,}(?![A-Za-z0-9])|[_-]0{16,}$")


def words_in(value: str) -> list[str]:
    """`dbPassword2` and `DB_PASSWORD_2` both give db, password and 2."""
    return [piece.lower() for piece in _PIECE.findall(value)]


def is_masked(value: str) -> bool:
    """Whether a value is already masked, as `ghp_xxxxxxxx`, `sk-...` and `****1234` are."""
    mask = _MASK.search(value)
    return mask is not None and not any(len(run) >= 16 and is_random(run) for run in _MASK.split(value))


def is_random(value: str) -> bool:
    """Whether a machine seems to have drawn the value, or a part of it."""
    if UUID.search(value) or _GROUPS.fullmatch(value):
        return True
    return any(_HEX.fullmatch(run) or _is_random_run(run) for run in _RUN.findall(_ALGORITHM.sub("-", value)))


def is_jumbled(value: str) -> bool:
    """Whether it mixes the cases with little that reads as words, like a generated password with symbols."""
    has_both_cases = value not in (value.lower(), value.upper())
    if len(value) < 8 or not has_both_cases:
        return False
    pieces = words_in(value)
    return _share_of_words(pieces) < 0.5 and not _is_a_name(pieces)


def _is_a_name(pieces: list[str]) -> bool:
    """Whether the pieces include a real word, as those of `AWSKMSConfigRef` do despite looking random."""
    return any(map(is_long_naming_word, pieces)) and sum(map(str.isdigit, pieces)) <= 1


def _is_random_run(run: str) -> bool:
    pieces = words_in(run)
    if _is_a_name(pieces):
        return False
    if len(run) >= 16 and (len(run) < 2.8 * len(pieces) or sum(map(str.isdigit, pieces)) >= 3):
        return True
    is_broken_up = len(pieces) >= 4
    has_long_gibberish = len(run) >= 16 and not run.isdigit()
    return (is_broken_up or has_long_gibberish) and _share_of_words(pieces) < 0.6


def _share_of_words(pieces: list[str]) -> float:
    in_words = sum(len(piece) for piece in pieces if _reads_as_word(piece))
    return in_words / (sum(map(len, pieces)) or 1)


def _reads_as_word(piece: str) -> bool:
    if len(piece) < 3 or not _PRONOUNCEABLE.fullmatch(piece):
        return False
    rare_pairs = sum(pair not in _COMMON_PAIRS for pair in pairwise(piece) if piece.isascii())
    return rare_pairs <= len(piece) // _LETTERS_PER_RARE_PAIR
