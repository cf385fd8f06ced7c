"""Reads back from a memory's entries what became of its hold. The view forgets that once it is approved."""

from typing import NamedTuple

from hivenode.crdt.governance.bodies import Verdict
from hivenode.crdt.governance.seen import NOTHING
from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.views.view_entries import ViewEntries


class HeldVerdict(NamedTuple):
    # Why the write was held.
    reason: str
    approves: bool
    # Where the verdict is in the owner's log.
    seq: int


def verdict_on_hold(entries: ViewEntries) -> HeldVerdict | None:
    """The owner's standing verdict on a memory, if it was held when the owner first judged it."""
    decoded = [(entry, entries.body(entry.id)) for entry in entries.counted()]
    decoded.sort(key=lambda pair: pair[0].position)
    acts = [(act, body) for act, body in decoded if isinstance(body, Verdict) and not body.replacement]
    ruling = entries.ruling()
    if not (acts and ruling):
        return None
    seen, seat = entries.seen_by(acts[0][1]), entries.authority.seat
    latest = {
        (seat(entry.author).device, body.agent): (entry.time_ms, body.held or "")
        for entry, body in decoded
        if isinstance(body, Claim)
        and seat(entry.author).position(entry) <= seen.get(seat(entry.author).device, NOTHING)
    }
    if not (latest and all(reason for _, reason in latest.values())):
        return None
    return HeldVerdict(max(latest.values())[1], ruling.approves, acts[-1][0].seq)


def rejecting_policy(entries: ViewEntries) -> bytes | None:
    """For a memory that was turned down, the policy that did it, or None if the owner did."""
    if entries.ruling():
        return None
    bodies = (entries.body(entry.id) for entry in sorted(entries.kept(), key=lambda entry: -entry.time_ms))
    policies = (body.policy for body in bodies if isinstance(body, Claim))
    return next(filter(entries.authority.has_policy, policies), None)
