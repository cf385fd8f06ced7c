"""A proposal's view, as a pure function of its entries and today's grants."""

from collections import Counter
from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.bodies import (
    Decide,
    Evaluate,
    Event,
    Lifecycle,
    Propose,
    Reason,
    Supersede,
    decode_act,
    decode_device_body,
)
from hivenode.crdt.entry import Entry
from hivenode.crdt.entryset import EntrySet
from hivenode.crdt.governance import Authority
from hivenode.crdt.memory.details import ProposalDetail, Recorded, Standing
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.proposals.naming import OWNER, event_id, key_of, proposal_id, reason_hash, seed_of
from hivenode.crdt.proposals.rules import after, flaw_in, in_conflict


class _Said(NamedTuple):
    recorded: Recorded
    entry: Entry
    event: Event


def role_for(event: Event) -> str:
    return "evaluator" if isinstance(event, Evaluate) else "decider"


def fold_proposal(
    entries: EntrySet,
    authority: Authority,
    candidates: Sequence[tuple[Entry, Propose]],
    counted: Sequence[Entry],
) -> MemoryView | None:
    sound = [
        (entry, body)
        for entry, body in candidates
        if proposal_id(entries.hive, body, seed_of(entry.author, entry.body or b"")) == entry.subject
    ]
    if not sound:
        return None
    first, candidate = min(sound, key=lambda pair: pair[0].position)
    recorded = Recorded(first.subject, first.id, key_of(first.author, candidate))
    if flaw := flaw_in(candidate):
        detail = ProposalDetail(
            recorded, Standing("quarantined"), quarantine=((first.id, flaw),), quarantined=1
        )
        return MemoryView(
            first.subject, first.subject, "refuted", candidate.project, "proposal", detail=detail
        )
    copies = {entry.id for entry, _ in sound}
    ledger = _Ledger(entries, authority, candidate, recorded)
    return MemoryView(
        id=first.subject,
        subject=first.subject,
        state="active",
        project=candidate.project,
        kind="proposal",
        text=candidate.change,
        why=candidate.why,
        created_ms=first.time_ms,
        detail=ledger.fold([entry for entry in counted if entry.id not in copies and entry.body]),
    )


class _Ledger:
    def __init__(
        self, entries: EntrySet, authority: Authority, candidate: Propose, recorded: Recorded
    ) -> None:
        self._entries = entries
        self._authority = authority
        self._candidate = candidate
        self._recorded = recorded
        self._id = recorded.id
        self._quarantine: list[tuple[bytes, str]] = []
        self._reasons: dict[bytes, bytes] = {}
        # Counted entries that are something other than an evaluation.
        self._not_evaluations = {recorded.entry}

    def fold(self, counted: list[Entry]) -> ProposalDetail:
        events = self._admitted(counted)
        evaluations = [said for said in events.values() if isinstance(said.event, Evaluate)]
        evaluations.sort(key=lambda said: (said.entry.time_ms, said.entry.id))
        standings = self._lifecycle(events)
        named = {head for each in standings for head in _heads(events[each].event)}
        heads = tuple(sorted(standings.keys() - named))
        sides = [standings[head] for head in heads]
        return ProposalDetail(
            candidate=self._recorded,
            standing=in_conflict(sides) if sides[1:] else sides[0] if sides else Standing(),
            heads=heads or (self._id,),
            evaluations=tuple(said.recorded for said in evaluations),
            lifecycle=tuple(self._with_reason(events[each]) for each in standings),
            quarantine=tuple(sorted(self._quarantine)[: limits.QUARANTINED]),
            quarantined=len(self._quarantine),
        )

    def _with_reason(self, said: _Said) -> Recorded:
        assert isinstance(said.event, Lifecycle)
        return msgspec.structs.replace(said.recorded, reason=self._reasons.get(said.event.reason))

    def _admitted(self, counted: list[Entry]) -> dict[bytes, _Said]:
        """The events that are well formed, authorised and within their author's quota, once each."""
        events: dict[bytes, _Said] = {}
        used: Counter[tuple[bytes, str]] = Counter()
        for entry in sorted(counted, key=lambda entry: entry.position):
            body = decode_act(entry.body) if entry.is_act else decode_device_body(entry.body)
            if not isinstance(body, Evaluate):
                self._not_evaluations.add(entry.id)
            if isinstance(body, Reason):
                if flaw := flaw_in(body):
                    self._quarantine.append((entry.id, flaw))
                else:
                    self._reasons.setdefault(reason_hash(entry.body or b""), entry.id)
                continue
            if not isinstance(body, (Evaluate, Lifecycle)):
                if body is None or not entry.is_act:
                    self._quarantine.append(
                        (entry.id, "it is malformed, or of a kind that does not belong here")
                    )
                continue
            author, role = OWNER if entry.is_act else entry.author, role_for(body)
            recorded = Recorded(event_id(self._id, author, entry.body or b""), entry.id, key_of(author, body))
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
                    events[recorded.id] = _Said(recorded, entry, body)
        return events

    def _is_granted(self, entry: Entry, event: Event) -> bool:
        role, entries = self._authority.roles.get(event.grant or b""), self._entries
        return (
            role is not None
            and (role.device, role.agent, role.role) == (entry.author, event.agent, role_for(event))
            and all(entries.is_within(entries.reach(entry.author, cut), entry.id) for cut in role.cuts)
        )

    def _lifecycle(self, events: dict[bytes, _Said]) -> dict[bytes, Standing]:
        """Where each lifecycle event that holds leaves the proposal, earlier events first."""
        graph = {each: _heads(said.event) for each, said in sorted(events.items()) if _heads(said.event)}
        standings: dict[bytes, Standing] = {}
        ancestors: dict[bytes, set[bytes]] = {}
        for each in filter(graph.__contains__, TopologicalSorter(graph).static_order()):
            _, entry, event = events[each]
            assert isinstance(event, Lifecycle)
            known = {self._id: Standing(), **standings}
            sides = [known[head] for head in event.heads if head in known]
            earlier = {step for head in event.heads for step in ancestors.get(head, ())}
            ancestors[each] = earlier.union(event.heads)
            # The owner's resolution stays even if one side of the conflict is later discounted.
            if len(sides) < len(event.heads) and not (entry.is_act and event.heads[1:]):
                outcome: Standing | str = "it follows an event that does not count"
            elif earlier.intersection(event.heads):
                outcome = "its heads are not in conflict"
            else:
                outcome = self._step(in_conflict(sides) if event.heads[1:] else sides[0], each, event)
            if isinstance(outcome, str):
                self._quarantine.append((entry.id, outcome))
            else:
                standings[each] = outcome
        return standings

    def _step(self, before: Standing, event_id: bytes, event: Lifecycle) -> Standing | str:
        successor = None
        if isinstance(event, Supersede):
            successor = proposal_id(self._entries.hive, self._candidate, event.seed)
            if successor == self._id:
                return "a proposal cannot supersede itself"
        if isinstance(event, Decide) and not all(map(self._may_be_evaluation, event.considered)):
            return "it considers something that is not an evaluation of this proposal"
        return after(before, event, event_id, successor)

    def _may_be_evaluation(self, entry_id: bytes) -> bool:
        """A decision outlives the erasing or discounting of what it considered."""
        entry = self._entries.get(entry_id)
        return entry is not None and entry.subject == self._id and entry_id not in self._not_evaluations


def _heads(event: Event) -> tuple[bytes, ...]:
    return event.heads if isinstance(event, Lifecycle) else ()
