"""Makes a rule from a pattern for the text that leads up to a secret."""

import re
from collections.abc import Iterator

from hivenode.node.access.redaction.judging import is_secret
from hivenode.node.access.redaction.reading import Value, read_value
from hivenode.node.access.redaction.rules import Certainty, Expected, FoundSecret, Rule


def place(clues: str, pattern: str, certainty: Certainty, expected: Expected = Expected.PASSWORD) -> Rule:
    """A rule that finds a value with a pattern, and reports it if it is judged to be a secret.

    The value is the pattern's group `value` if it has one, and otherwise what follows the pattern. The clues
    are separated by `|`.
    """
    label = "password" if expected is Expected.PASSWORD else "token"

    def find(text: str) -> Iterator[FoundSecret]:
        # Compiled on first use, and then cached by `re`. Compiling every rule would slow each node's start.
        compiled, position = re.compile(pattern), 0
        while match := compiled.search(text, position):
            if "value" in compiled.groupindex:
                value = Value(match["value"], match.start("value"), quote="", following="")
            else:
                value = read_value(text, match.end())
            if is_secret(value, expected, certainty):
                yield FoundSecret(value.start, value.end, label)
            position = max(value.end, match.end(), match.start() + 1)

    return Rule(tuple(clues.split("|")), find)
