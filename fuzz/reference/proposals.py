"""Each proposal's status, as `docs/proposals.md` words it.

It does not know the ledger's limits or what makes an event's text malformed, since no history goes near them.
"""

from typing import NamedTuple

from hivenode.crdt.proposals.bodies import (
    AcceptOrReject,
    Evaluate,
    LifecycleEvent,
    Propose,
    RollBack,
    Supersede,
)
from hivenode.crdt.proposals.naming import OWNER, event_id, proposal_id, seed_of


class _Point(NamedTuple):
    """A point in a proposal's life."""

    status: str
    decision: bytes | None = None
    was_accepted: bool = False
    # The statuses that it has had since its last decision or conflict.
    since: tuple[str, ...] = ()


def judge_proposals(government, hive):
    """(status, heads, how many evaluations count) by proposal id, for those that are not hidden."""
    said = [*government.read(Propose | Evaluate | LifecycleEvent), *government.acts]
    judged = {}
    for entry, body in said:
        is_candidate = isinstance(body, Propose) and entry.subject == proposal_id(
            hive, body, seed_of(entry.author, entry.body)
        )
        is_hidden = entry.subject in government.erased_memories or government.is_forgotten(entry.subject)
        if is_candidate and not is_hidden:
            events = {
                event_id(entry.subject, OWNER if other.is_act else other.author, other.body): (other, event)
                for other, event in said
                if other.subject == entry.subject
                and isinstance(event, Evaluate | LifecycleEvent)
                and (other.is_act or government.grants(other, event))
            }
            judged[entry.subject] = _Life(government, hive, entry.subject, body, events).outcome()
    return judged


class _Life:
    def __init__(self, government, hive, proposal, candidate, events):
        self.government, self.hive = government, hive
        self.proposal, self.candidate = proposal, candidate
        self.steps = {name: pair for name, pair in events.items() if isinstance(pair[1], LifecycleEvent)}
        self.evaluations = len(events) - len(self.steps)
        self._points = {proposal: _Point("draft")}

    def outcome(self):
        counted = {name for name in self.steps if self._point(name)}
        followed = {head for name in counted for head in self.steps[name][1].heads}
        heads = counted - followed or {self.proposal}
        status = "conflicted" if len(heads) > 1 else self._point(*heads).status
        return status, heads, self.evaluations

    def _point(self, name):
        """Where an event leaves the proposal, or None if it does not count."""
        if name not in self._points:
            before = name in self.steps and self._before(*self.steps[name])
            self._points[name] = before and self._after(before, name, *self.steps[name])
        return self._points[name]

    def _before(self, entry, event):
        sides = [self._point(head) for head in event.heads]
        if len(sides) == 1:
            return sides[0]
        # The owner's resolution of a conflict outlasts the sides that stop counting. A decider's does not.
        if not all(sides) and not entry.is_act:
            return None
        sides = list(filter(None, sides))
        decisions = [side.decision for side in sides]
        shared = decisions[0] if len(set(decisions)) == 1 else None
        return _Point("conflicted", shared, {side.was_accepted for side in sides} == {True})

    def _undoes_a_supersession(self, event):
        """Whether some way back from an event meets a supersession before it meets a decision."""
        earlier = [self.steps[head][1] for head in event.heads if head in self.steps and self._point(head)]
        return any(
            isinstance(each, Supersede) or (isinstance(each, RollBack) and self._undoes_a_supersession(each))
            for each in earlier
        )

    def _after(self, before, name, entry, event):
        if isinstance(event, AcceptOrReject):
            # Deciding a superseded proposal again is how the owner breaks a cycle of supersessions.
            grant = None if entry.is_act else self.government.cited_grant(event)[1]
            if grant and grant.spares_superseded and self._undoes_a_supersession(event):
                return None
            is_open = before.status in ("draft", "conflicted", "superseded")
            if not is_open or not all(each in self.government.entries for each in event.considered):
                return None
            return _Point(
                "accepted" if event.accepts else "rejected", name, before.was_accepted or event.accepts
            )
        if isinstance(event, RollBack):
            status, is_possible = "rolled_back", before.was_accepted
        else:
            status = "superseded"
            is_possible = proposal_id(self.hive, self.candidate, event.seed) != self.proposal
        is_undecided_conflict = before.status == "conflicted" and not before.decision
        if not is_possible or is_undecided_conflict or status in before.since:
            return None
        return before._replace(status=status, since=(*before.since, status))
