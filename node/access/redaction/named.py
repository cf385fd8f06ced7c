"""Secrets that follow their names. Each of the `names` is tried with each of the `connectives`."""

import re
from collections import Counter
from collections.abc import Iterator

from hivenode.node.access.redaction.connectives import CONNECTIVES
from hivenode.node.access.redaction.judging import is_secret
from hivenode.node.access.redaction.names import CLUES, SecretName, find_names
from hivenode.node.access.redaction.reading import Value, read_phrase, read_value
from hivenode.node.access.redaction.rules import Certainty, Expected, FoundSecret, Rule
from hivenode.node.access.redaction.shapes import UUID, is_random

_LOOK_BACK_CHARS = 120
# A value that is no secret may hold a name, as `auth=https://host/?token=X` does, so its names are tried too.
# Their values all run to the same end, so without this limit the time would grow with the length squared.
_READINGS_OF_ONE_END = 8

_DECLARES = re.compile(r"(?:\b(?:self\.|this\.|const |let |var |val )|\$)\w+ ?= ?$")
# A label such as "token: " with no word before it to say what the token is for. Vaults list their records'
# ids in that way.
_BARE_LABEL = re.compile(r"(?i)(?<![\w.-])(?<!\w )(?:secret|token|key): $")
_HASH = re.compile(r"[0-9a-f]{7,64}")
_ABOUT_A_HASH = re.compile(
    r"(?i)\b(?:commit|fix|hash|digest|checksum|fingerprint|id) (?:that|which|of|for) [\w -]*$"
)


def _find(text: str) -> Iterator[FoundSecret]:
    position = 0
    readings: Counter[int] = Counter()
    for name in find_names(text):
        if name.start < position:
            continue
        for value, certainty in _candidates(text, name):
            if value.start < position:
                continue
            if is_secret(value, name.expected, certainty) and not (
                _is_a_variable(text, value) or _is_an_id(text, name, value, certainty)
            ):
                position = value.end
                yield FoundSecret(value.start, value.end, "secret")
            elif len(value.text) > _LOOK_BACK_CHARS:
                readings[value.end] += 1
                if readings[value.end] >= _READINGS_OF_ONE_END:
                    position = value.end


def _candidates(text: str, name: SecretName) -> Iterator[tuple[Value, Certainty]]:
    """The values that may follow a name, one for each connective that fits.

    All of them are tried, because a sentence may hold both the old secret and the new.
    """
    for certainty, pattern, after, reach_chars in CONNECTIVES:
        connective = pattern.match(text, name.end)
        if not connective or (after and not after.search(text, max(name.start - reach_chars, 0), name.end)):
            continue
        may_be_phrase = name.expected is Expected.PASSWORD and certainty > Certainty.NEARBY
        if may_be_phrase and (phrase := read_phrase(text, connective.end())):
            yield phrase, Certainty.LITERAL
        yield read_value(text, connective.end()), certainty


def _is_a_variable(text: str, value: Value) -> bool:
    """Whether the value is a variable, as in `self.password = answer`, where a password would need quotes."""
    if value.quote or not value.text.isidentifier() or is_random(value.text[:_LOOK_BACK_CHARS]):
        return False
    return bool(_DECLARES.search(text, max(value.start - _LOOK_BACK_CHARS, 0), value.start))


def _is_an_id(text: str, name: SecretName, value: Value, certainty: Certainty) -> bool:
    """Whether the value is only an id.

    Examples are "no row has key <a UUID>" and "the commit that removed the password is <a hash>".
    """
    if certainty > Certainty.STATED or value.is_string:
        return False
    start = max(name.start - _LOOK_BACK_CHARS, 0)
    if UUID.fullmatch(value.text):
        is_mentioned = name.expected is Expected.POSSIBLE_KEY and certainty < Certainty.STATED
        return is_mentioned or bool(_BARE_LABEL.search(text, start, value.start))
    return bool(_HASH.fullmatch(value.text) and _ABOUT_A_HASH.search(text, start, name.start))


RULES = (Rule(CLUES, _find),)
