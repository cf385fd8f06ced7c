"""Writing to the ledger: a retry does nothing, and what the views would quarantine is refused."""

from collections.abc import Iterator

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.settings import THOUSAND, VISIBILITIES
from hivenode.crdt.log.body import encode, require_readable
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
from hivenode.crdt.proposals.errors import NotGranted, OutOfTurn, StaleHead
from hivenode.crdt.proposals.events import candidate_of
from hivenode.crdt.proposals.fold import role_for
from hivenode.crdt.proposals.naming import OWNER, event_id, key_of, proposal_id, seed_of
from hivenode.crdt.proposals.quotas import require_room_for_draft, require_within_rate
from hivenode.crdt.proposals.rules import flaw_in, state_after
from hivenode.crdt.proposals.view import ProposalLookup, ProposalView
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.view_entries import ViewEntries
from hivenode.crdt.views.visibility import require_unforgotten


def successors(replica: Replica, proposal: bytes) -> Iterator[bytes]:
    """The proposal's successor, then that one's, and so on, once each.

    If the proposal is on a cycle, the last is the proposal itself.
    """
    seen = set()
    while (view := replica.views.get(proposal)) and view.kind == ProposalView.kind:
        if (successor := ProposalView.of(view).detail.state.successor) is None or successor in seen:
            return
        seen.add(proposal := successor)
        yield successor


def require_sound(event: ProposalEvent) -> None:
    if flaw := flaw_in(event):
        raise HivenodeError("invalid", f"{flaw}; correct that, and send it again")
    require_readable(event)


def is_retry(replica: Replica, proposal: bytes, author: bytes, event: ProposalEvent) -> bool:
    """Whether this event is already recorded. Raises if it is flawed, or its key was used for another."""
    require_sound(event)
    key = key_of(author, event)
    own = proposal if isinstance(event, Propose) else event_id(proposal, author, encode(event))
    views = replica.views.look_up(ProposalLookup.IDEMPOTENCY_KEY, key.hex())
    used = [each.id for view in views for each in ProposalView.of(view).detail.events if each.key == key]
    if used and own not in used:
        raise HivenodeError("conflict", "that idempotency key was used for something else; give a new key")
    return bool(used)


def submit(replica: Replica, author: Author, candidate: Propose) -> bytes:
    """Write a candidate, unless this is a retry. Returns the proposal's id."""
    proposal = proposal_id(replica.hive.id, candidate, seed_of(author.key, encode(candidate)))
    require_unforgotten(replica, proposal)
    if not is_retry(replica, proposal, author.key, candidate):
        _require_within_policy(replica, candidate)
        require_room_for_draft(replica, author, candidate.project)
        require_within_rate(replica, author, candidate.project)
        author.append(replica, proposal, candidate)
    return proposal


def _require_within_policy(replica: Replica, event: Propose | Evaluate) -> None:
    policy = replica.authority.settings
    widest, longest_days = policy.evidence_visibility, policy.evidence_retention_days // THOUSAND
    allowed = VISIBILITIES[: VISIBILITIES.index(widest) + 1]
    if any(
        each.visibility not in allowed or (each.retention_days or 0) > longest_days for each in event.evidence
    ):
        raise HivenodeError(
            "unauthorized",
            f"the owner allows evidence to be {widest} and kept {longest_days} days at most; narrow it",
        )


def record(
    replica: Replica, author: Author, view: ProposalView, event: EventBody, reason: Reason | None = None
) -> None:
    """Write an evaluator's or a decider's event, with its reason if it has one. A retry does nothing."""
    if is_retry(replica, view.id, author.key, event):
        return
    holder = author.key, event.agent, role_for(event)
    roles = replica.authority.roles.items()
    grant = next((act for act, r in roles if (r.device, r.agent, r.role) == holder and not r.cuts), None)
    if grant is None:
        raise NotGranted(*holder)
    if isinstance(event, Evaluate):
        _require_within_policy(replica, event)
        entries = (replica.entries.get(each.entry) for each in view.detail.evaluations)
        if sum(1 for entry in entries if entry and entry.author == author.key) >= limits.EVALUATIONS:
            raise HivenodeError(
                "quota", f"this device has given it {limits.EVALUATIONS} evaluations; submit a retry"
            )
        require_within_rate(replica, author, view.project)
    elif isinstance(event, LifecycleEvent):
        require_in_turn(replica, view, event, may_revive=not replica.authority.roles[grant].spares_superseded)
    if reason:
        author.append(replica, view.id, reason)
    author.append(replica, view.id, msgspec.structs.replace(event, grant=grant))


def record_owners_reason(
    replica: Replica, author: Author, view: ProposalView, event: LifecycleEvent, reason: Reason
) -> bool:
    """Write the reason for an event that the owner is about to sign. Returns False if that is a retry."""
    if is_retry(replica, view.id, OWNER, event):
        return False
    require_in_turn(replica, view, event, may_revive=True)
    author.append(replica, view.id, reason)
    return True


def require_in_turn(replica: Replica, view: ProposalView, event: LifecycleEvent, *, may_revive: bool) -> None:
    """Raise unless the event names the proposal's present heads, and may follow them."""
    detail = view.detail
    if set(event.heads) != set(detail.heads):
        raise StaleHead(detail)
    if len(detail.lifecycle) >= limits.LIFECYCLE_EVENTS:
        raise HivenodeError("quota", f"it has {limits.LIFECYCLE_EVENTS} lifecycle events; submit a retry")
    outcome = state_after(detail.state, event, b"", b"", may_revive=may_revive)
    if (
        isinstance(event, AcceptOrReject)
        and detail.state.successor
        and view.id not in successors(replica, view.id)
    ):
        outcome = "it is superseded"
    if isinstance(event, Supersede):
        successor = proposal_id(
            replica.hive.id, candidate_of(ViewEntries(replica, view.stored()), view), event.seed
        )
        if view.id in (successor, *successors(replica, successor)):
            raise HivenodeError(
                "invalid", "it would supersede itself, or close a cycle; name another successor"
            )
    if isinstance(outcome, str):
        raise OutOfTurn(outcome)
