"""What the owner has ruled under one subject: forgets, pins and verdicts.

When several acts decide the same matter, such as whether one memory is pinned, an act is dropped if it is an
ancestor of another. Any that remain are concurrent, and the stricter wins: forget over unforget, unpin over
pin, and reject over approve.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from hivenode.crdt.governance.authority import Authority, latest_acts
from hivenode.crdt.governance.bodies import (
    Forget,
    GovernanceBody,
    Pin,
    Reject,
    Unforget,
    Unpin,
    Verdict,
    decode_governance,
)
from hivenode.crdt.governance.seen import resolve_saw
from hivenode.crdt.log.entry import Entry, Position
from hivenode.crdt.log.entryset import EntrySet


class Ruling(NamedTuple):
    """The verdict that stands on one memory, or on one correction."""

    approves: bool
    # How far the owner had seen each device's log. The verdict does not reach later statements.
    seen: dict[bytes, Position]


class Rulings(msgspec.Struct):
    is_forgotten: bool = False
    pinned: set[bytes] = set()
    # By memory, then by the replacement whose correction was judged, or None for the memory itself.
    verdicts: dict[bytes, dict[bytes | None, Ruling]] = {}


def read_rulings(entries: EntrySet, authority: Authority, counted_acts: Sequence[Entry]) -> Rulings:
    bodies = {act.id: body for act in counted_acts if (body := decode_governance(act.body))}
    by_matter: dict[object, list[Entry]] = defaultdict(list)
    for act in counted_acts:
        if act.id in bodies:
            by_matter[_matter(bodies[act.id])].append(act)

    rulings = Rulings()
    for acts in by_matter.values():
        latest = [bodies[act.id] for act in latest_acts(entries, acts)]
        winners = [body for body in latest if isinstance(body, (Forget, Unpin, Reject))] or latest
        match winners[0]:
            case Forget():
                rulings.is_forgotten = True
            case Pin(memory=memory):
                rulings.pinned.add(memory)
            case Verdict(memory=memory, replacement=replacement) as verdict:
                saw = [entry_id for body in winners for entry_id in body.saw]
                seen, _ = resolve_saw(entries, authority, acts[0].subject, saw)
                ruling = Ruling(not isinstance(verdict, Reject), seen)
                rulings.verdicts.setdefault(memory, {})[replacement] = ruling
    return rulings


def _matter(body: GovernanceBody) -> object:
    """A key that is equal for acts that decide the same thing, and so can override each other."""
    match body:
        case Forget() | Unforget():
            return Forget
        case Pin() | Unpin():
            return Pin, body.memory
        case Verdict():
            return Verdict, body.memory, body.replacement
    return None
