"""What an event must satisfy.

The writer refuses an event that breaks these rules, and the fold quarantines one. A diagnostic is fixed text,
and never quotes the event.
"""

import math
import re
from collections.abc import Iterator, Sequence

import msgspec

from hivenode.crdt.governance.settings import VISIBILITIES
from hivenode.crdt.memories.text import normalise
from hivenode.crdt.proposals.bodies import (
    AcceptOrReject,
    Evaluate,
    LifecycleEvent,
    ProposalEvent,
    Propose,
    Supersede,
)
from hivenode.crdt.proposals.view import LifecycleState

SCHEMES = ("https", "http", "git", "ssh", "urn", "doi")
ONLY_THE_OWNER = "it has been superseded, so only the owner can decide it again"

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_PROSE = ("why", "change", "content")
_LINK = re.compile(rf"(?:{'|'.join(SCHEMES)}):\S+", re.IGNORECASE)
_LOOKS_LIKE_A_LINK = re.compile(
    r"\s*(?:[a-z][a-z0-9+.-]*://|(?:javascript|vbscript|data|file|ftp|mailto|blob):)", re.IGNORECASE
)


def _texts(value: object, field: str = "") -> Iterator[tuple[str, str]]:
    """Every string within a value, each after the name of the field that holds it."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, tuple):
        for member in value:
            yield from _texts(member, field)
    elif isinstance(value, msgspec.Struct):
        for name, member in msgspec.structs.asdict(value).items():
            yield from _texts(member, name)


def flaw_in(event: ProposalEvent) -> str | None:
    """What is wrong with an event taken by itself, or None if it is well formed."""
    for field, text in _texts(event):
        if _CONTROL.search(text) or (field not in _PROSE and ("\n" in text or "\t" in text)):
            return f"`{field}` has a control character"
        if not normalise(text) and field != "content":
            return f"`{field}` is empty"
        is_link = field == "links" or (field == "reference" and _LOOKS_LIKE_A_LINK.match(text))
        if is_link and not _LINK.fullmatch(text):
            return f"a link must have no spaces, and one of the schemes {', '.join(SCHEMES)}"
    if event.why is None and not isinstance(event, LifecycleEvent):
        return "`why` is missing"
    for item in event.evidence if isinstance(event, (Propose, Evaluate)) else ():
        if item.content is not None and item.visibility not in VISIBILITIES[1:]:
            return "restricted evidence has its content"
    if isinstance(event, Evaluate):
        finite = {name for name, value in event.metrics if math.isfinite(value)}
        return (
            None if len(finite) == len(event.metrics) else "a metric is repeated, or is not a finite number"
        )
    if isinstance(event, LifecycleEvent) and not 0 < len(event.heads) == len(set(event.heads)):
        return "its heads are missing or repeated"
    return _flaw_in_decision(event) if isinstance(event, AcceptOrReject) else None


def _flaw_in_decision(decision: AcceptOrReject) -> str | None:
    if decision.considered:
        return "it is marked `no_evaluation`, and considers one" if decision.no_evaluation else None
    if decision.accepts:
        return "an acceptance must name an evaluation that it considered"
    return None if decision.no_evaluation else "it considers no evaluation, and is not marked `no_evaluation`"


def state_after(
    state: LifecycleState,
    event: LifecycleEvent,
    event_id: bytes,
    successor: bytes | None,
    *,
    may_revive: bool,
) -> LifecycleState | str:
    """Where an event leaves a proposal, or why it cannot follow.

    `may_revive` is whether its author may decide a proposal that has been superseded.
    """
    replace = msgspec.structs.replace
    if isinstance(event, AcceptOrReject):
        if state.status not in ("draft", "conflicted", "superseded"):
            return "it is already decided"
        # A new decision breaks a cycle of supersessions, or ends a conflict with one. The fold of one subject
        # cannot see a cycle, and a decider could make either by hand. So that decision is the owner's.
        if state.was_superseded and not may_revive:
            return ONLY_THE_OWNER
        status = "accepted" if event.accepts else "rejected"
        return LifecycleState(status, event_id, None, event.accepts or state.was_accepted)
    if state.status == "conflicted" and state.decision is None:
        return "it is conflicted, and must be decided again first"
    if isinstance(event, Supersede):
        superseded = replace(state, status="superseded", successor=successor, was_superseded=True)
        return "it is already superseded" if state.successor else superseded
    if state.was_rolled_back or not state.was_accepted:
        return "only what was accepted can be rolled back, and only once"
    return replace(state, status="rolled_back", was_rolled_back=True)


def in_conflict(sides: Sequence[LifecycleState]) -> LifecycleState:
    """The state of a proposal with concurrent heads.

    It keeps a decision or acceptance that all share, and the fact that any of them was superseded.
    """
    decisions = {side.decision for side in sides}
    was_accepted = bool(sides) and all(side.was_accepted for side in sides)
    return LifecycleState(
        "conflicted",
        decisions.pop() if len(decisions) == 1 else None,
        was_accepted=was_accepted,
        was_superseded=any(side.was_superseded for side in sides),
    )
