"""Decides when a prompt should bring a reminder to save something.

Agents seldom save unprompted, and what a user corrects or prefers is what they least want to say twice.
"""

import os
import re

from hivenode.node import limits
from hivenode.node.context.gate.prompts import has_a_subject, typed_and_pasted
from hivenode.node.home.environment import REMIND_EVERY, REMIND_PHRASES

_START = r"(?:^(?:[-*]\s|\d+\)\s)?|[.!?:,;]\s*|\b(?:and|but|so|please|also|ok|okay|no)\s+)"
_ASKS_TO_REMEMBER = re.compile(
    r"(?:^|[.!?:,;]\s*|\b(?:please|and|also|always|should|(?:can|could|will|would) you)\s+)"
    r"remember\b(?! when)"
    r"|\b(?:don't forget|do not forget|from now on|keep in mind|for future reference|make a note)\b",
    re.IGNORECASE | re.MULTILINE,
)
# Each of these is followed by the rule or the fact, and counts only if that has a subject.
_CORRECTS_OR_PREFERS = re.compile(
    rf"""{_START}(?:never(?!\ mind|\ seen|\ heard)|always)(?!\ \w*[^\Wsu]s\b)
    |{_START}(?:(?:don't|do\ not)\ (?:ever\b|(?=use\b|.{{1,60}}\ without\ asking))|stop\ (?=\w+ing\b))
    |^(?:no|nope|wrong),\ (?=use\ (?!the\b|that\b|this\b)|(?:\w+\ ){{1,3}}is\ (?:on|at|in)\ .*\d)
    |\bwe\ use\ (?=.{{1,60}}\b(?:not|instead\ of)\ \w)
    |\b(?:we|you\ should|you\ must|i\ want\ you\ to)\ (?:never|always)\b
        (?!\ (?:get|got|see|saw|hit|had|end|seem))
    |\b(?:i|we)(?:'d|\ would|\ really|\ much|\ generally)?
        \ (?:prefer|rather|hate|dislike|don't\ like|do\ not\ like)\b
    |\bi\ (?:always|never)\ (?:want|use)\b|\bi\ like\ (?:my|to\ have|it\ when)\b|\bmy\ preference\b
    |\b(?:going\ forward|in\ (?:the\ )?future|next\ time|as\ a\ rule|by\ convention|our\ convention)\b
    |\b(?:i(?:'ve|\ have)?\ (?:already\ )?told\ you|how\ many\ times\ (?:do|have|must)\ i
        |for\ the\ record|correction:)
    |\b(?:actually|fyi|btw|heads[\ -]up|no|nope|wrong)\b[,:.!\ -]{{1,4}}
        (?:we\b(?!\ (?:can|could|should|might|need)\b)|our\b
        |(?:\S+\ ){{1,5}}?(?:moved|lives|is\ now|are\ now|runs\ on)\b)
    |^(?:no|nope|wrong|actually)\b[,.!\ -]{{1,4}}
        (?=(?:don't|do\ not)\ use\b|(?:\S+\ ){{0,5}}(?:use|uses|is|it's|are)\ .{{1,80}}\b(?:not|instead)\ \w)
    |\b(?:that's|that\ is|this\ is)
        \ (?:wrong|incorrect|not\ (?:right|true|how\ we)|outdated|out\ of\ date|stale)\b
    |\bwe(?:'ve|\ have)?
        \ (?:switched|moved|migrated|stopped\ using|no\ longer|don't\ use|do\ not\ use|decided)\b
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_SENTENCE_REST = re.compile(r"[^\n]{0,300}?(?:[.!?](?=\s)|$)", re.MULTILINE)
_HOW = "The `remember` tool, with the channel `told`, keeps it for every agent and later sessions."
_ASKED = f"hivenode: the user may be asking for something to be remembered. {_HOW}"
_CORRECTED = (
    f"hivenode: the user may have corrected something, or stated a preference, that will matter again. {_HOW}"
)
_PERIODIC = (
    "hivenode: if this session has learnt something that a later one will need, save it with `remember`."
)


def reminder_for(prompt: str, turn: int) -> str | None:
    """`turn` counts the session's prompts since it was last reminded, this one included."""
    typed = "\n".join(typed_and_pasted(prompt[: limits.QUERY_CHARS])[0]).replace("\u2019", "'")
    phrases = [" ".join(each.casefold().split()) for each in os.environ.get(REMIND_PHRASES, "").split(",")]
    plain = " ".join(typed.casefold().split())
    if any(re.search(_as_whole_words(phrase), plain) for phrase in phrases if phrase not in ("", "off")):
        return _ASKED
    if "off" not in phrases:
        if _ASKS_TO_REMEMBER.search(typed):
            return _ASKED
        if any(_states_something(typed, match) for match in _CORRECTS_OR_PREFERS.finditer(typed)):
            return _CORRECTED
    every = os.environ.get(REMIND_EVERY, "").strip()
    return _PERIODIC if every.isdecimal() and 0 < int(every[:9]) <= turn else None


def _as_whole_words(phrase: str) -> str:
    """Only Latin letters make a boundary, since some scripts have no spaces."""
    return rf"(?<![a-z]){re.escape(phrase.replace(chr(0x2019), chr(39)))}(?![a-z])"


def _states_something(typed: str, match: re.Match[str]) -> bool:
    rest = _SENTENCE_REST.match(typed, match.end())
    is_question = bool(rest and rest[0].endswith("?"))
    return not is_question and has_a_subject(typed[match.end() : match.end() + 300])
