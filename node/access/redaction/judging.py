"""Whether the value in a secret's place is the secret itself.

It is not if it is one of the `stand_ins`. Otherwise the answer depends on the place: the less certain the
place, the more the value must look like a secret. `swordfish` is enough after `DB_PASSWORD=`, but after the
mere word "password" it takes something like `Sw0rdfish!`.
"""

import re

from hivenode.node.access.redaction import stand_ins
from hivenode.node.access.redaction.reading import Value
from hivenode.node.access.redaction.rules import Certainty, Expected
from hivenode.node.access.redaction.shapes import (
    JOINED_WORDS,
    SEPARATOR,
    UUID,
    is_jumbled,
    is_random,
    words_in,
)
from hivenode.node.access.redaction.vocabulary import NAMING, is_ordinary, is_used_in_names

# A value's beginning shows what it is, and judging must not cost more for a longer one.
_JUDGED_CHARS = 200
_WORD_OR_FLAG = re.compile(r"[A-Z]?[a-z]{0,15}|-[a-z].*")
# `Issue#1234` and `React@18` have the same shape.
_TYPICAL_PASSWORD = re.compile(
    r"(?=.{8})(?!(?i:issue|bug|ticket)#|\w+@[0-9]{1,2}$)\w+[!@#$%^&*][\w!@#$%^&*]*"
)
# A short prefix and an underscore more often begin a record's id.
_TYPICAL_KEY = re.compile(r"(?![a-z]{2,8}_|sha[0-9]|[\w-]+/[a-z]+/)[\w+/-]{20,}=*")

# These look at what follows a value. A word after it suggests that it is a part of the sentence, unless
# that word begins another clause or a command.
_BEGINS_ANEW = "and|but|for|on|now|this|last|today|yesterday|until|ssh|scp|sftp|rsync|ping"
_SENTENCE_GOES_ON = re.compile(rf",? (?!(?:{_BEGINS_ANEW})\b)(?:[A-Za-z0-9]+\b(?![@./=:])|\[redacted\])")
_CODE_GOES_ON = re.compile(r", ?\w+[=)]|,\r?\n|\):| (?:if|or|as|\||=) (?!(?:you|your|it|the|asked)\b)")
# In a shell, `<` and `>` come before a file's name, so they count only before a number.
_OPERATOR = re.compile(r" (?:(?:\?\??|\+|[=!]==?|[<>]=) |[<>*/%] -?[0-9]+(?:\.[0-9]+)?(?![\w-]|\.\w))")


def is_secret(value: Value, expected: Expected, certainty: Certainty) -> bool:
    text = value.text[:_JUDGED_CHARS]
    certainty = _allowing_for_quotes(value, expected, certainty)
    if len(text) < 4 and (certainty < Certainty.LITERAL or not text.isalnum()):
        return False
    if certainty <= Certainty.NEARBY and _WORD_OR_FLAG.fullmatch(text):
        return False
    if expected is Expected.PIN:
        return text.isdigit() and 4 <= len(text) <= 12 and certainty >= Certainty.STATED
    if not text.strip() or _stands_in(text, value, certainty):
        return False
    if certainty is Certainty.DISTANT:
        is_typical = expected is Expected.PASSWORD and bool(_TYPICAL_PASSWORD.fullmatch(text))
        return is_typical or (bool(_TYPICAL_KEY.fullmatch(text)) and is_random(text))
    if expected is Expected.PASSWORD:
        return _is_password(text, value.following, certainty)
    if " " in text:
        return False
    if expected is Expected.KEY and certainty >= Certainty.STATED:
        # People choose some keys, as in `SECRET_KEY=blue_monkey`. A string in code is more often a name.
        is_chosen = certainty is Certainty.LITERAL and not value.is_string and _are_unrelated_words(text)
        return is_chosen or _is_key(text, certainty)
    return _is_unmistakable_key(text, certainty)


def _allowing_for_quotes(value: Value, expected: Expected, certainty: Certainty) -> Certainty:
    """Adjust a place's certainty for the quotes around its value.

    A quoted string is neither a variable nor a part of the sentence, so it is more certain. Several words in
    backticks may be a command, so they are less certain.
    """
    if value.is_string and certainty >= Certainty.STATED:
        return Certainty.LITERAL
    if value.is_string and expected is Expected.PASSWORD and certainty is Certainty.NEARBY:
        return Certainty.STATED
    if value.quote == "`" and " " in value.text:
        return min(certainty, Certainty.STATED)
    return certainty


def _stands_in(text: str, value: Value, certainty: Certainty) -> bool:
    return (
        stand_ins.is_placeholder(text)
        or stand_ins.is_path(text, certainty)
        or stand_ins.is_expression(text, value.is_string)
        or (certainty < Certainty.LITERAL and stand_ins.is_technical(text))
        or (certainty < Certainty.ASSIGNED and stand_ins.is_citation(text))
        or (bool(_OPERATOR.match(value.following)) and text.isidentifier() and not is_random(text))
    )


def _is_password(text: str, following: str, certainty: Certainty) -> bool:
    if certainty is Certainty.LITERAL:
        return not stand_ins.is_message(text)
    if text.isdigit():
        is_whole_clause = certainty is Certainty.STATED and not _SENTENCE_GOES_ON.match(following)
        return certainty >= Certainty.STATED and len(text) >= (4 if is_whole_clause else 6)
    if len(text) < 6 or not any(map(str.isalpha, text)):
        return False
    if " " in text:
        return all(word.isalnum() and not is_ordinary(word) for word in text.lower().split())
    if is_random(text) or (len(text) >= 12 and is_jumbled(text)):
        return True
    words = words_in(text)
    has_digit = any(word.isdigit() for word in words)
    has_symbol = not JOINED_WORDS.fullmatch(text.strip("_").rstrip("!?"))
    if has_symbol:
        return has_digit or certainty >= Certainty.STATED or is_jumbled(text)
    if not has_digit:
        return _are_words_a_password(text, following, certainty)
    if stand_ins.is_numbered_variable(text):
        return False
    # `db-creds-v2` says where the password is kept, while `admin-pass-123` may well be one.
    parts = SEPARATOR.split(text)
    is_name = text.islower() and len(parts) > 1 and not NAMING.isdisjoint(words)
    if certainty is Certainty.STATED:
        return not is_name or any(part.isdigit() and len(part) > 1 for part in parts)
    return not is_name or certainty is Certainty.ASSIGNED


def _are_words_a_password(text: str, following: str, certainty: Certainty) -> bool:
    """Whether a value without digits or symbols is a password.

    Many words together are a passphrase, but a few could be a variable or a part of the sentence.
    """
    words = words_in(text)
    ordinary = sum(map(is_ordinary, words))
    if ordinary == len(words) or (text.isidentifier() and _CODE_GOES_ON.match(following)):
        return False
    is_capitalised = text[0].isupper() and text.rstrip("!").isalpha()
    if certainty is Certainty.ASSIGNED:
        return not following.startswith(")") and (is_capitalised or not _reads_as_variable(words))
    if _are_unrelated_words(text):
        return True
    if len(words) >= 4:
        return ordinary <= (1 if certainty is Certainty.STATED else 0) and NAMING.isdisjoint(words)
    ends_clause = not _SENTENCE_GOES_ON.match(following)
    return certainty is Certainty.STATED and ends_clause and (is_capitalised or not ordinary)


def _reads_as_variable(words: list[str]) -> bool:
    """Whether words read as a variable's name, as `acme_billing_password` does and `my_dog_rex` does not."""
    if len(words) == 1:
        return words[0] in NAMING
    telling = [is_used_in_names(word) or (word.endswith("ed") and is_ordinary(word)) for word in words]
    return telling[-1] or 2 * sum(telling) >= len(words)


# Words joined by underscores or hyphens. English often hyphenates two words, so with hyphens it takes three.
_COMPOUND = re.compile(r"[A-Za-z][a-z]{2,}(?:(?:_[A-Za-z][a-z]{2,})+|(?:-[A-Za-z][a-z]{2,}){2,})")


def _are_unrelated_words(text: str) -> bool:
    """Whether a text joins words that are not used in names: `blue_monkey`, but not `db_password`."""
    if not _COMPOUND.fullmatch(text):
        return False
    return not any(is_used_in_names(word) or is_ordinary(word) for word in words_in(text))


_COLOUR = re.compile(r"#[0-9A-Fa-f]{6,8}")
_SERIAL_NUMBER = re.compile(r"[0-9]{4}|[0-9][A-Za-z]{3}")
_WORDS_AND_NUMBER = re.compile(r"(?:[a-z]{4,}-){2,}[0-9]{2,3}")


def _is_key(text: str, certainty: Certainty) -> bool:
    if len(text) < 7 or _COLOUR.fullmatch(text):
        return False
    if is_random(text) or (len(text) >= (12 if text.isalnum() else 16) and is_jumbled(text)):
        return True
    if text.isdigit():
        return len(text) >= (8 if certainty is Certainty.LITERAL else 12)
    words = words_in(text)
    if JOINED_WORDS.fullmatch(text) and SEPARATOR.search(text):
        # `prod-db-2024` names a secret, unless the place is sure to hold one.
        is_sure = certainty >= Certainty.ASSIGNED or not text.islower()
        if is_jumbled(text) or (is_sure and _SERIAL_NUMBER.search(text)):
            return True
        return bool(_WORDS_AND_NUMBER.fullmatch(text)) and NAMING.isdisjoint(words)
    if any(word.isdigit() for word in words):
        is_class = text[0].isupper() and text.isalnum() and words[-1] in ("key", "token", "type", "types")
        return any(map(str.isalpha, text)) and not is_class and not stand_ins.is_numbered_variable(text)
    is_variable = len(words) > 1 and not NAMING.isdisjoint(words)
    return certainty >= Certainty.ASSIGNED and len(text) >= 20 and not is_variable


_ANOTHER_SETTING = re.compile(r"[\w.-]{1,40}=[^=]")


def _is_unmistakable_key(text: str, certainty: Certainty) -> bool:
    """Whether a value is a key even in a doubtful place: long, random, and not a name such as `job:<id>`."""
    if len(text) < 16 or _ANOTHER_SETTING.match(text) or not is_random(text):
        return False
    return certainty is Certainty.LITERAL or bool(UUID.match(text)) or not (UUID.search(text) or ":" in text)
