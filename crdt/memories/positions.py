"""Reads what an English decision is for, and what it is against.

"Switch the session cache from Redis to Memcached" takes two positions: against Redis and for Memcached, each
for the purpose "session cache". Each clause is also a position as a whole, so "Never deploy on Fridays" is
against "deploy Fridays". Wording that these rules do not know gives only the latter, which matches little.

Decisions are listed in the store under their positions, so a change to this reading must list them again.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hivenode.crdt.memories.clauses import clauses, stems


class Position(NamedTuple):
    is_for: bool
    topic: tuple[str, ...]
    # The words that say what the topic is for, or where. None of them means "in general".
    purpose: frozenset[str] = frozenset()
    # "Use Redis" and "Stop using Redis" are firm. What is said in passing is not: "Postgres over Redis" rules
    # out no other use of Redis, and "Delete old keys in Redis" does not choose it.
    is_firm: bool = False


_CHOOSE = r"(?:cho(?:o?se|sen)|pick(?:ed)?|prefer(?:red)?|favou?r|adopt(?:ed)?|(?:going|go|went) with)"
_USE = (
    rf"(?:(?:keep|continue|start|resume|go back to) using|us(?:e|es|ing)|{_CHOOSE}|stick with|allow|permit"
    r"|stay (?:on|with)|standardi[sz]ed? on|rel(?:y|ies) on|depends? on|bring back|go back to|reintroduce)"
)
_MOVE = r"(?:switch|mov|migrat|chang|port|transition)(?:e|ed|ing)?"
_DROP = (
    rf"(?:(?:stop(?:ped)?|quit) using|{_MOVE} (?:off(?: of)?|away from)|g[eo]t(?:ting)? rid of|phas\w+ out"
    r"|rip out|(?:drop(?:p)?|remov|retir|ditch|abandon|deprecat|decommission|sunset|ban(?:n)?)(?:e|ed|ing)?"
    r"|forbid|prohibit|disallow|no)"
)
_FORBIDDEN = r"(?:forbidden|banned|prohibited|disallowed|off limits)"
_PLACE = r"(?:for|in|on|as|from|across|within|inside|throughout|at|to|when)"
_THING = rf"(?P<thing>(?:(?! {_PLACE} ).)+)(?P<after> .*)?"
_IS = r"(?:is|are|(?:will|must|should|may|can)(?= not be| be)|ha(?:s|ve)(?= been))"

_CONDITION = re.compile(
    r"\b(?:if|unless|except|until|without|only|when|where|while|that|which|who|whose|outside|other|non|yet"
    r"|besides|alone)\b"
)
_NEGATION = re.compile(
    rf"\b(?:not|no(?!-)|avoid|^stop(?:ped)?(?= (?:\w+ )?\w+ing\b)"
    rf"|forbid|prohibit|disallow|^ban|{_FORBIDDEN})\b"
)
_PARTIAL_NEGATION = re.compile(r"\bnot\b.*\b(?:always|all|every|just)\b")
_OPPOSITES = {
    re.compile(r"\bdisable[ds]?\b|\bturn(?:ed)? off\b"): "not enable",
    re.compile(r"\bturn(?:ed)? on\b"): "enable",
    re.compile(r"\b(?:is|are) optional\b"): "is not required",
    re.compile(r"\bmandatory\b"): "required",
    re.compile(r"^(?:drop|remov|end)\w* support for\b"): "not support",
}
# "Secrets are stored in Vault" is compared as "stored secrets in Vault".
_PASSIVE = re.compile(r"^(.+?) (?:is|are|be) +(\w+ed)\b")
_LEADING_PURPOSE = re.compile(r"((?:for|in|on) [^,:]+?)(?:[,:](?: we)?| we) (.+)")
# In "Redis for sessions and Postgres for orders", the orders are no purpose of Redis.
_SECOND_PAIR = re.compile(r"(\b(?:for|in|on|with) .+?)(?:,| and) \S+(?: \S+)? (?:for|in|on|with) .*")
_CONTRAST = re.compile(
    rf"(?P<chosen>.+?),? (?:instead of|rather than|in place of|(?P<over>over)) "
    rf"(?P<lead>(?:{_PLACE}|with|by) )?{_THING}"
)
_SWITCHES = [
    re.compile(pattern)
    for pattern in (
        rf"{_MOVE}(?P<before> .+?)?(?: back)? (?:away from|from|off) (?P<old>.+?) (?:on)?to {_THING}",
        rf"(?:replac|swap)\w*(?: out)? (?P<old>.+?)(?P<before> (?:in|on|as|for) .+?)? (?:with|by) {_THING}",
        rf"swap\w*(?: out)?(?P<before>) (?P<old>.+?) for {_THING}",
        rf"(?P<old>.+?)(?P<before>) {_IS}(?: be| been| being)? replaced (?:with|by) {_THING}",
        rf"{_DROP}(?P<before>) (?P<old>.+?) in favou?r of {_THING}",
        rf"{_MOVE}(?P<before> .+?)?(?: back)?(?P<old>) to {_THING}",
    )
]
_REJECTIONS = [
    re.compile(pattern)
    for pattern in (
        rf"{_DROP} {_THING}",
        rf"{_MOVE}(?P<before> .+?) (?:off(?: of)?|away from) {_THING}",
        rf"(?P<before>.+ )?not (?:be |going to |to )?{_USE} {_THING}",
        rf"(?P<thing>.+?) {_IS}(?: now| be| been| being)? (?:not (?:be |to be )?(?:allowed|permitted|used)"
        rf"|{_FORBIDDEN}|dropped|removed|retired|deprecated)(?P<after> .*)?",
    )
]
_AVOIDANCE = re.compile(rf"avoid(?: using)? {_THING}")
_ADOPTIONS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<thing>.+?) {_IS}(?: now| be)? (?:allowed|permitted|used)(?P<after> .*)?",
        rf"(?P<before>.+? )??{_USE} {_THING}",
        r"(?P<thing>\S+(?: \S+)?) is our(?P<after> .*)",
    )
]
_MEANS = re.compile(rf" (?:with|in|on|as|via|through|by|to) (?=((?:(?! (?:{_PLACE}|with|by|via) ).)+))")
_LIST_SEPARATOR = re.compile(r",? (?:and|or|nor) |, ")


def read_positions(text: str) -> list[Position]:
    found = (position for clause in clauses(text) for position in _clause_positions(clause))
    return list(dict.fromkeys(position for position in found if position.topic))


def _clause_positions(clause: str) -> Iterator[Position]:
    if leading := _LEADING_PURPOSE.fullmatch(clause):
        clause = f"{leading[2]} {leading[1]}"
    for pattern, plainer in _OPPOSITES.items():
        clause = pattern.sub(plainer, clause)
    condition = _CONDITION.search(clause)
    main_end = condition.start() if condition else len(clause)
    negations = len(_NEGATION.findall(clause, 0, main_end))
    if negations > 1 or _PARTIAL_NEGATION.search(clause, 0, main_end):
        return
    affirmed = _PASSIVE.sub(r"\2 \1", _NEGATION.sub("", clause[:main_end]))
    yield Position(not negations, stems(affirmed + clause[main_end:]))
    # A condition may be all that keeps two decisions apart, so such a clause is only compared whole.
    if not condition:
        clause = _SECOND_PAIR.sub(r"\1", clause)
        yield from _negative_positions(clause) if negations else _positive_positions(clause)


def _negative_positions(clause: str) -> list[Position]:
    if _contrast(clause):
        return []
    if match := _AVOIDANCE.fullmatch(clause):
        return _about(match["thing"], _purpose(match), is_for=False)
    return _rejections(clause)


def _positive_positions(clause: str) -> list[Position]:
    if match := _contrast(clause):
        return _contrasted(match)
    if match := _first_match(_SWITCHES, clause):
        purpose = _purpose(match)
        return _about(match["old"], purpose, is_for=False) + _about(match["thing"], purpose, is_for=True)
    if rejections := _rejections(clause):
        return rejections
    if match := _first_match(_ADOPTIONS, clause):
        return _about(match["thing"], _purpose(match), is_for=True, is_firm=True)
    # "Store sessions in Redis" is for Redis, and the rest of the clause is its purpose.
    return [
        Position(True, stems(means[1]), frozenset(stems(clause[: means.start()] + clause[means.end(1) :])))
        for means in _MEANS.finditer(clause)
    ]


def _rejections(clause: str) -> list[Position]:
    match = _first_match(_REJECTIONS, clause)
    return _about(match["thing"], _purpose(match), is_for=False, is_firm=True) if match else []


def _contrast(clause: str) -> re.Match[str] | None:
    """Match "X instead of Y". `over` counts only after a verb of choice, and so not in "JSON over HTTP"."""
    match = _CONTRAST.fullmatch(clause)
    return None if match and match["over"] and not re.search(_CHOOSE, match["chosen"]) else match


def _contrasted(match: re.Match[str]) -> list[Position]:
    chosen_clause = match["chosen"] + (match["after"] or "")
    chosen = _positive_positions(chosen_clause)
    # "Use mocks in unit tests, not in integration tests" contrasts two purposes, and not two things.
    if match["lead"] and any(position.is_firm for position in chosen):
        return chosen
    if not all(position.is_for for position in chosen):
        return chosen
    purpose = chosen[-1].purpose if chosen else frozenset(stems(chosen_clause))
    return [Position(True, stems(chosen_clause)), *chosen, *_about(match["thing"], purpose, is_for=False)]


def _first_match(patterns: list[re.Pattern[str]], clause: str) -> re.Match[str] | None:
    return next((match for pattern in patterns if (match := pattern.fullmatch(clause))), None)


def _purpose(match: re.Match[str]) -> frozenset[str]:
    around = (match.groupdict().get(side) or "" for side in ("before", "after"))
    return frozenset(stems(" ".join(around))) - {"from", "to", "instead", "back", "within", "throughout"}


def _about(things: str, purpose: frozenset[str], *, is_for: bool, is_firm: bool = False) -> list[Position]:
    """One position on each thing in a list such as "Redis or Memcached"."""
    return [Position(is_for, stems(thing), purpose, is_firm) for thing in _LIST_SEPARATOR.split(things)]
