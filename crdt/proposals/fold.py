"""A proposal's view, as a pure function of its entries and today's grants.

A proposal starts with its *candidate*, and gathers evaluations and *lifecycle events*: decisions,
supersessions and rollbacks. Each lifecycle event names the ones that it follows, so they form a graph:

    candidate --- accept, on the desk
        |
        +-------- reject, on the laptop

The *heads* are the lifecycle events that no other follows. With one head, the proposal has the state that
this event left. With several, as here, it is conflicted until a decision names them all.

Once a supersession is among the events that a decision follows, that decision counts only if it is the
owner's, or cites a grant that 0.1.0 signed. The grant sets the rule, because a decider chooses its own
events' fields and dates, and so could pass a new event off as an old one. Nothing depends on the order in
which events arrive.

An entry that is malformed, unauthorised, over its author's quota or out of turn is *quarantined*: it has no
effect, and the view says why.
"""

from collections import Counter
from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.log.body import Body
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.entryset import EntrySet
from hivenode.crdt.proposals.bodies import (
    AcceptOrReject,
    Evaluate,
    EventBody,
    LifecycleEvent,
    ProposalEvent,
    Propose,
    Reason,
    Supersede,
)
from hivenode.crdt.proposals.naming import (
    OWNER,
    event_id,
    key_of,
    proposal_id,
    reason_hash,
    seed_of,
    topic_of,
)
from hivenode.crdt.proposals.rules import flaw_in, in_conflict, state_after
from hivenode.crdt.proposals.view import CountedEvent, LifecycleState, ProposalDetail, ProposalView
from hivenode.crdt.views.fold import Fold, FoldInput


class _DecodedEvent(NamedTuple):
    recorded: CountedEvent
    entry: Entry
    event: ProposalEvent


def role_for(event: ProposalEvent) -> str:
    """The role that an agent must have been granted in order to write this event."""
    return "evaluator" if isinstance(event, Evaluate) else "decider"


def subject_for(hive: bytes, entry: Entry, event: EventBody) -> bytes:
    """The subject that an event belongs under, which is its proposal's id.

    A candidate's is a hash of what it says. Any other event goes where its proposal is.
    """
    if isinstance(event, Propose):
        return proposal_id(hive, event, seed_of(entry.author, entry.body or b""))
    return entry.subject


def title_of(event: EventBody) -> str:
    return event.change if isinstance(event, Propose) else ""


def fold_proposal(inputs: FoldInput, decoded: Sequence[tuple[Entry, EventBody]], fold: Fold) -> Fold:
    """Make the proposal's view, once its candidate has arrived.

    The proposal then takes over its subject, and other kinds' views there are dropped. Any entry under it may
    count as an event or be listed as quarantined, so all are kept.
    """
    candidates = [(entry, event) for entry, event in decoded if isinstance(event, Propose)]
    if not candidates:
        return fold
    first, candidate = min(candidates, key=lambda pair: pair[0].position)
    recorded = CountedEvent(
        first.subject, first.id, key_of(first.author, candidate), author=first.author, time_ms=first.time_ms
    )
    if flaw := flaw_in(candidate):
        detail = ProposalDetail(
            recorded, LifecycleState("quarantined"), quarantine=((first.id, flaw),), quarantined=1
        )
        proposal = ProposalView(
            id=inputs.subject, subject=inputs.subject, project=candidate.project, is_live=False, detail=detail
        )
    else:
        copies = {entry.id for entry, _ in candidates}
        others = [(entry, body) for entry, body in inputs.counted if entry.id not in copies and entry.body]
        proposal = ProposalView(
            id=inputs.subject,
            subject=inputs.subject,
            project=candidate.project,
            text=candidate.change,
            why=candidate.why,
            created_ms=first.time_ms,
            detail=_EventFold(inputs.entries, inputs.authority, candidate, recorded).fold(others),
        )
    kept = [entry.id for entry, _ in inputs.counted]
    return Fold([inputs.with_rulings(proposal)], kept=kept, opened_by=first.id)


class _EventFold:
    """Works out one proposal's detail from the entries other than its candidate. It is used once."""

    def __init__(
        self, entries: EntrySet, authority: Authority, candidate: Propose, recorded: CountedEvent
    ) -> None:
        self._entries = entries
        self._authority = authority
        self._candidate = candidate
        self._candidate_event = recorded
        self._id = recorded.id
        # The id of each quarantined entry, with the diagnostic.
        self._quarantine: list[tuple[bytes, str]] = []
        # The id of each Reason entry, by the hash with which lifecycle events name it.
        self._reasons: dict[bytes, bytes] = {}
        # Counted entries that are something other than an evaluation.
        self._not_evaluations = {recorded.entry}

    def fold(self, counted: list[tuple[Entry, Body | None]]) -> ProposalDetail:
        events = self._valid_events(counted)
        evaluations = [decoded for decoded in events.values() if isinstance(decoded.event, Evaluate)]
        evaluations.sort(key=lambda decoded: (decoded.entry.time_ms, decoded.entry.id))
        states = self._lifecycle(events)
        named = {head for each in states for head in _heads(events[each].event)}
        heads = tuple(sorted(states.keys() - named))
        sides = [states[head] for head in heads]
        return ProposalDetail(
            candidate=self._candidate_event,
            state=in_conflict(sides) if sides[1:] else sides[0] if sides else LifecycleState(),
            heads=heads or (self._id,),
            evaluations=tuple(decoded.recorded for decoded in evaluations),
            lifecycle=tuple(self._with_reason(events[each]) for each in states),
            quarantine=tuple(sorted(self._quarantine)[: limits.QUARANTINED]),
            quarantined=len(self._quarantine),
            topic=topic_of(self._candidate),
            task=self._candidate.task_id,
        )

    def _with_reason(self, decoded: _DecodedEvent) -> CountedEvent:
        assert isinstance(decoded.event, LifecycleEvent)
        return msgspec.structs.replace(decoded.recorded, reason=self._reasons.get(decoded.event.reason))

    def _valid_events(self, counted: list[tuple[Entry, Body | None]]) -> dict[bytes, _DecodedEvent]:
        """The events that are well formed, authorised and within their author's quota, once each."""
        events: dict[bytes, _DecodedEvent] = {}
        used: Counter[tuple[bytes, str]] = Counter()
        for entry, body in sorted(counted, key=lambda pair: pair[0].position):
            if not isinstance(body, Evaluate):
                self._not_evaluations.add(entry.id)
            if isinstance(body, Reason):
                if flaw := flaw_in(body):
                    self._quarantine.append((entry.id, flaw))
                else:
                    self._reasons.setdefault(reason_hash(entry.body or b""), entry.id)
                continue
            if not isinstance(body, (Evaluate, LifecycleEvent)):
                if body is None or not entry.is_act:
                    self._quarantine.append(
                        (entry.id, "it is malformed, or of a kind that does not belong here")
                    )
                continue
            author, role = OWNER if entry.is_act else entry.author, role_for(body)
            recorded = CountedEvent(
                event_id(self._id, author, entry.body or b""),
                entry.id,
                key_of(author, body),
                author=author,
                time_ms=entry.time_ms,
            )
            if not entry.is_act and not self._is_granted(entry, body):
                self._quarantine.append((entry.id, f"its author had no grant as {role}"))
            elif flaw := flaw_in(body):
                self._quarantine.append((entry.id, flaw))
            elif recorded.id not in events:
                used[author, role] += 1
                if used[author, role] > (
                    limits.EVALUATIONS if role == "evaluator" else limits.LIFECYCLE_EVENTS
                ):
                    self._quarantine.append((entry.id, "it is over its author's quota"))
                else:
                    events[recorded.id] = _DecodedEvent(recorded, entry, body)
        return events

    def _is_granted(self, entry: Entry, event: ProposalEvent) -> bool:
        """Whether the event cites a grant of the right role to its writer, and no withdrawal cuts it off."""
        role, entries = self._authority.roles.get(event.grant or b""), self._entries
        return (
            role is not None
            and (role.device, role.agent, role.role) == (entry.author, event.agent, role_for(event))
            and all(entries.is_within(entries.reach(entry.author, cut), entry.id) for cut in role.cuts)
        )

    def _lifecycle(self, events: dict[bytes, _DecodedEvent]) -> dict[bytes, LifecycleState]:
        """The state after each valid lifecycle event, earlier events first. The others are quarantined."""
        graph = {
            each: _heads(decoded.event) for each, decoded in sorted(events.items()) if _heads(decoded.event)
        }
        states: dict[bytes, LifecycleState] = {}
        ancestors: dict[bytes, set[bytes]] = {}
        for each in filter(graph.__contains__, TopologicalSorter(graph).static_order()):
            _, entry, event = events[each]
            assert isinstance(event, LifecycleEvent)
            known = {self._id: LifecycleState(), **states}
            sides = [known[head] for head in event.heads if head in known]
            earlier = {step for head in event.heads for step in ancestors.get(head, ())}
            ancestors[each] = earlier.union(event.heads)
            # The owner's resolution of a conflict stays even if one side of it later stops counting.
            if len(sides) < len(event.heads) and not (entry.is_act and event.heads[1:]):
                outcome: LifecycleState | str = "it follows an event that does not count"
            elif earlier.intersection(event.heads):
                outcome = "its heads are not in conflict"
            else:
                before = in_conflict(sides) if event.heads[1:] else sides[0]
                outcome = self._step(before, each, event, may_revive=self._may_revive(entry, event))
            if isinstance(outcome, str):
                self._quarantine.append((entry.id, outcome))
            else:
                states[each] = outcome
        return states

    def _may_revive(self, entry: Entry, event: LifecycleEvent) -> bool:
        return entry.is_act or not self._authority.roles[event.grant or b""].spares_superseded

    def _step(
        self, before: LifecycleState, event_id: bytes, event: LifecycleEvent, *, may_revive: bool
    ) -> LifecycleState | str:
        """The state after one event, or the diagnostic if the event cannot follow `before`."""
        successor = None
        if isinstance(event, Supersede):
            successor = proposal_id(self._entries.hive, self._candidate, event.seed)
            if successor == self._id:
                return "a proposal cannot supersede itself"
        if isinstance(event, AcceptOrReject) and not all(map(self._may_be_evaluation, event.considered)):
            return "it considers something that is not an evaluation of this proposal"
        return state_after(before, event, event_id, successor, may_revive=may_revive)

    def _may_be_evaluation(self, entry_id: bytes) -> bool:
        """Whether an entry is under this proposal, and is not known to be other than an evaluation.

        The test is loose so that a decision stays when an evaluation is erased or stops counting.
        """
        entry = self._entries.get(entry_id)
        return entry is not None and entry.subject == self._id and entry_id not in self._not_evaluations


def _heads(event: ProposalEvent) -> tuple[bytes, ...]:
    return event.heads if isinstance(event, LifecycleEvent) else ()
