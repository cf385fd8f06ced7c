"""What the rules have in common: what they find, and how they describe a place where a secret may stand."""

from collections.abc import Callable, Iterator
from enum import Enum, IntEnum, auto
from typing import NamedTuple

REDACTED = "[redacted]"


class FoundSecret(NamedTuple):
    start: int
    end: int
    # The sort of secret, as a reply's `redacted` names it.
    label: str


class Rule(NamedTuple):
    # The rule can find nothing in a text that holds none of these, in lower case.
    clues: tuple[str, ...]
    find: Callable[[str], Iterator[FoundSecret]]


class Expected(Enum):
    """What a place would hold, if it held a secret."""

    PASSWORD = auto()  # A person may have chosen it, so it can be plain words.
    PIN = auto()  # It is a few digits.
    KEY = auto()  # A machine issued it, so plain words are only its name.
    POSSIBLE_KEY = auto()  # The place often holds other things, as it does after the bare word "key".


class Certainty(IntEnum):
    """How sure a place makes it that what stands there is the value itself."""

    DISTANT = 0  # `the password, if it asks, ... X`: X is merely in the same sentence.
    NEARBY = 1  # `the password X`: X is usually the sentence's next word.
    STATED = 2  # `the password is X`, `password: X`: X may describe the password.
    ASSIGNED = 3  # `password = X`: X may be a variable.
    LITERAL = 4  # `DB_PASSWORD=X`, `password = "X"`: X is the value, or a placeholder for it.
