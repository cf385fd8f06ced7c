"""Reads what a question says about time and about kinds, such as "what did we decide last month?".

A guess about wording can be wrong, so a period or a kind only lifts the memories that fit it, and the reply
says how the question was read. A phrase about a time at which the hive has nothing stays plain words, because
it may be in a memory's text.
"""

import re
from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from hivenode.node import limits
from hivenode.node.clock import to_iso
from hivenode.node.schema.memories import ReadAs, Search
from hivenode.node.text.analyser import has_only_stop_words, terms
from hivenode.node.text.english import FRAME_WORDS
from hivenode.node.text.periods import ABSOLUTE, RELATIVE, Period, read_period

_ECHOED_CHARS = 300
_QUOTED = re.compile(r'["\u201c][^"\u201c\u201d]*["\u201d]|(?<!\S)-\S+')
_END = r"(?![\w/:-]|['\u2019]s\b|\.\w)"
_AS_OF = re.compile(rf"\bas (?:of|at) ({RELATIVE}|{ABSOLUTE}){_END}", re.IGNORECASE)
_PERIOD = re.compile(
    rf"\b(?:(since|before|back in|in|on(?! \d{{4}}(?![-/.]\d))|during|from|over) ({RELATIVE}|{ABSOLUTE})"
    rf"|(?<![\w./-])({RELATIVE})){_END}(?! of\b)",
    re.IGNORECASE,
)
# The group of `_PERIOD` that has no preposition. By itself, "today" is a word to search for.
_BARE_PERIOD = 3
# "We used to poll" is about the past, and "the tool that is used to poll" is not.
_PAST = re.compile(
    r"\b(?:previous(?:ly)?|formerly|originally|in the past|at first|before(?= ?[?.!]*$| (?:that|this|then)\b)"
    r"|(?:(?<=\bwe )|(?<=\bi )|(?<=\bit )|(?<=\bthey )|(?<=\byou )|(?<=\bthere )|(?<=\bwho )|(?<=\bwhat ))"
    r"used to|(?<!\bis )(?<!\bare )(?<!\bbe )"
    r"used to(?= (?:be|have|live|use|listen|point|run (?:on|in|at))\b| ?\?*$))\b",
    re.IGNORECASE,
)
_DID_USE_TO = re.compile(
    r"\bdid\b.{1,80}?\b(used? to(?= (?:be|have|live|use|listen|point|run|do)\b| ?\?*$))", re.IGNORECASE
)
_KIND_WORDS = {
    "decision": "decisions?|decided?",
    "preference": "preferences?|prefer(?:s|red)?",
    "dead_end": "dead[ _-]?ends?|ruled out|failed attempts?|(?:didn['\u2019]?t|did not) work",
    "idea": "(?<!any )(?<!no )ideas?|hypothes[ei]s",
    "task": "tasks?|to-?dos?",
    "note": "notes?",
    "instruction": "instructions?",
    "artifact": "art[ie]facts?",
}
_KINDS = {
    kind: re.compile(rf"\b(?:{words})\b(?![-_/]|\.\w)", re.IGNORECASE) for kind, words in _KIND_WORDS.items()
}
# Most queries name no kind, which this finds out in one pass.
_ANY_KIND = re.compile(rf"\b(?:{'|'.join(_KIND_WORDS.values())})", re.IGNORECASE)
_FRAMING = frozenset(
    terms(" ".join(FRAME_WORDS) + " list show all give open new change learn save remember record take tried")
)


class Question(Struct, kw_only=True):
    # The query, without the words that were read as a time.
    words: str
    as_of_ms: int | None = None
    period: Period | None = None
    is_about_the_past: bool = False
    kinds: list[str] = []
    remark: str | None = None

    @property
    def looks_back(self) -> bool:
        """Whether memories that have been replaced are among its answers."""
        return self.is_about_the_past or self.period is not None

    def has_only_a_frame(self) -> bool:
        """Whether it names a time or a kind and no subject, as "what did we decide?" does."""
        if not (self.looks_back or self.kinds or self.as_of_ms is not None) or _QUOTED.search(self.words):
            return False
        words = self.words
        for kind in self.kinds:
            words = _KINDS[kind].sub(" ", words)
        return has_only_stop_words(words) or _FRAMING.issuperset(terms(words))

    def read_as(self) -> ReadAs | None:
        if not (self.looks_back or self.kinds or self.as_of_ms is not None):
            return None
        return ReadAs(
            query=self.words[:_ECHOED_CHARS],
            as_of=None if self.as_of_ms is None else to_iso(self.as_of_ms),
            since=self.period and to_iso(self.period.start_ms),
            until=self.period and to_iso(self.period.end_ms),
            past=self.is_about_the_past,
            kinds=self.kinds,
        )


def read_question(request: Search, now_ms: int, has_any_before: Callable[[str, int], bool]) -> Question:
    """A request that has its own time, state or kind keeps it.

    `has_any_before` takes a date column of the index. An import is `stated` on its own date, though the hive
    believes it only from when it was `created` here.
    """
    query = (request.query or "")[: limits.QUERY_CHARS]
    # Phrases and exclusions are taken as they are written. This keeps the other words in their places.
    plain = _QUOTED.sub(lambda match: "\0" * len(match[0]), query)
    may_name_a_kind = not request.kind and _ANY_KIND.search(plain)
    kinds = [kind for kind, words in _KINDS.items() if words.search(plain)] if may_name_a_kind else []
    question = Question(words=query, kinds=kinds)
    if request.as_of is not None or request.valid_at is not None or request.state is not None:
        return question

    def without(start: int, end: int) -> str:
        return f"{query[:start].rstrip()} {query[end:].lstrip()}".strip()

    if found := _AS_OF.search(plain) or _PERIOD.search(plain):
        if found[0] == query.strip() and found.lastindex == _BARE_PERIOD:
            return question
        is_as_of, phrase = found.re is _AS_OF, f'"{found[0]}"'
        try:
            period = _period_of(found, now_ms)
        except (ValueError, OverflowError) as error:
            question.remark = f"{phrase} was read as plain words: {error}. Write it like 2026-03-01."
            return question
        end_ms = min(period.end_ms - 1, now_ms)
        rest = Question(words=without(*found.span()), kinds=kinds, period=period)
        if period.start_ms > now_ms and not is_as_of:
            question.remark = f"{phrase} was read as plain words, since it is in the future."
        elif not (has_any_before("stated_ms", period.end_ms) or rest.has_only_a_frame()):
            question.remark = (
                f"{phrase} was read as plain words, since nothing had been saved by {_day(end_ms)}."
            )
        elif is_as_of and has_any_before("created_ms", period.end_ms):
            question.words, question.as_of_ms = without(*found.span()), end_ms
            question.remark = f"Read {phrase} as what the hive believed on {_day(end_ms)}."
        else:
            question.words, question.period = rest.words, period
            days = dict.fromkeys((_day(period.start_ms) if period.start_ms else "the start", _day(end_ms)))
            question.remark = f"Read {phrase} as {' to '.join(days)}: what was said or held then comes first."
    elif found := _DID_USE_TO.search(plain) or _PAST.search(plain):
        group = found.lastindex or 0
        if words := without(*found.span(group)):
            question.words, question.is_about_the_past = words, True
            question.remark = (
                f'Read "{found[group]}" as a question about the past: replaced memories come first.'
            )
    return question


def _period_of(found: re.Match[str], now_ms: int) -> Period:
    period = read_period(found[found.lastindex or 0], now_ms)
    preposition = (found[1] or "").lower()
    if preposition == "since":
        return Period(period.start_ms, max(now_ms + 1, period.end_ms))
    return Period(0, period.start_ms) if preposition == "before" else period


def _day(time_ms: int) -> str:
    return datetime.fromtimestamp(time_ms / 1_000).date().isoformat()
