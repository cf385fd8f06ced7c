"""Reads `chose X over Y` and its like from a decision, so that a reversal can be recognised."""

import re
from typing import NamedTuple

# A decision states its choice at its start, and a bound keeps the patterns quick.
_READ_CHARS = 300
_VERB = r"\b(?:cho(?:o?se|sen)|pick(?:ed)?|prefer(?:red)?|us(?:e|ed|ing)|adopt(?:ed)?|(?:going|go|went) with)"
_END = r"(?= (?:for|because|since|as|in|on|to|so|when|due)\b|[,;:(]|[.!]?$|[.!] )"
_PATTERNS = [
    re.compile(pattern + _END)
    for pattern in (
        rf"(?:.*{_VERB} |^)(?P<chosen>.+?),? (?:over|instead of|rather than|not) (?P<dropped>.+?)",
        r".*\b(?:switch|mov|migrat)\w* from (?P<dropped>.+?) to (?P<chosen>.+?)",
        r".*\breplac\w* (?P<dropped>.+?) (?:with|by) (?P<chosen>.+?)",
    )
]
_PURPOSE = re.compile(r" (?:for|in|on) ([^,;:(]+?)(?= because| since|[,;:(]|$)")
_LEADING_PURPOSE = re.compile(r"(?:for|in|on) (.+?)(?:[,:]| we\b| use\b| cho)")
_NEGATION = re.compile(r"\b(?:never|not|no|dont|avoid|stop)\b|n['\u2019]t\b")
_WORD = re.compile(r"\w[\w+#]*")
_ARTICLES = ("the", "a", "an", "our")


class Choice(NamedTuple):
    chosen: str
    dropped: str
    # The words that say what it was chosen for, if any do.
    purpose: frozenset[str]


def read_choice(text: str) -> Choice | None:
    plain = " ".join(text[:_READ_CHARS].casefold().split())
    for pattern in _PATTERNS:
        if match := pattern.match(plain):
            chosen, dropped = (" ".join(_words(match[name])) for name in ("chosen", "dropped"))
            purpose = _PURPOSE.match(plain, match.end()) or _LEADING_PURPOSE.match(plain)
            is_negated = _NEGATION.search(plain, 0, match.end("chosen"))
            if chosen and dropped and chosen != dropped and not is_negated:
                return Choice(chosen, dropped, frozenset(_words(purpose[1]) if purpose else ()))
    return None


def _words(phrase: str) -> list[str]:
    return [word for word in _WORD.findall(phrase) if word not in _ARTICLES]
