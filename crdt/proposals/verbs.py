"""Writing to the ledger: a retry does nothing, and what the views would quarantine is refused."""

from collections.abc import Iterator

import msgspec

from hivenode.crdt import bodies, limits
from hivenode.crdt.authoring import Author
from hivenode.crdt.bodies import Decide, Evaluate, Event, EventBody, Lifecycle, Propose, Reason, Supersede
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.details import ProposalDetail
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.verbs import require_unforgotten
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.proposals.fold import role_for
from hivenode.crdt.proposals.naming import event_id, key_of, proposal_id, seed_of
from hivenode.crdt.proposals.rules import after, flaw_in
from hivenode.crdt.replica import Replica
from hivenode.crdt.settings import THOUSAND, VISIBILITIES


def detail_of(view: MemoryView) -> ProposalDetail:
    assert isinstance(view.detail, ProposalDetail)
    return view.detail


def head_of(detail: ProposalDetail) -> str:
    return ",".join(head.hex() for head in detail.heads)


def successors(replica: Replica, proposal: bytes) -> Iterator[bytes]:
    """What supersedes it, and what supersedes that, once each. On a cycle the last is itself."""
    seen = set()
    while (view := replica.views.get(proposal)) and isinstance(view.detail, ProposalDetail):
        if (successor := view.detail.standing.successor) is None or successor in seen:
            return
        seen.add(proposal := successor)
        yield successor


def seed_for(replica: Replica, view: MemoryView) -> bytes:
    entry = replica.entries.get(detail_of(view).candidate.entry)
    assert entry and entry.body
    return seed_of(entry.author, entry.body)


def body_of(replica: Replica, entry_id: bytes) -> Event:
    entry = replica.entries.get(entry_id)
    body = entry and bodies.decode_device_body(entry.body)
    assert isinstance(body, Event)
    return body


def candidate_of(replica: Replica, view: MemoryView) -> Propose:
    candidate = body_of(replica, detail_of(view).candidate.entry)
    assert isinstance(candidate, Propose)
    return candidate


def require_sound(event: Event) -> None:
    if flaw := flaw_in(event):
        raise HivenodeError("invalid", f"{flaw}; correct that, and send it again")
    bodies.require_readable(event)


def is_retry(replica: Replica, proposal: bytes, author: bytes, event: Event) -> bool:
    """Raises if its key was used for something else."""
    require_sound(event)
    key = key_of(author, event)
    own = proposal if isinstance(event, Propose) else event_id(proposal, author, bodies.encode(event))
    views = replica.views.marked(Mark.IDEMPOTENCY, key.hex())
    used = [each.id for view in views for each in detail_of(view).events if each.key == key]
    if used and own not in used:
        raise HivenodeError("conflict", "that idempotency key was used for something else; give a new key")
    return bool(used)


def submit(replica: Replica, author: Author, candidate: Propose) -> bytes:
    proposal = proposal_id(replica.hive.id, candidate, seed_of(author.key, bodies.encode(candidate)))
    require_unforgotten(replica, proposal)
    if not is_retry(replica, proposal, author.key, candidate):
        _require_within_policy(replica, candidate)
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
    replica: Replica, author: Author, view: MemoryView, event: EventBody, reason: Reason | None = None
) -> None:
    """An evaluator's or a decider's event."""
    if is_retry(replica, view.id, author.key, event):
        return
    holder = author.key, event.agent, role_for(event)
    roles = replica.authority.roles.items()
    grant = next((act for act, r in roles if (r.device, r.agent, r.role) == holder and not r.cuts), None)
    if grant is None:
        raise HivenodeError(
            "unauthorized",
            f"the agent {event.agent} is no {holder[2]} on this device; the owner can run "
            f"`hivenode owner grant {author.key.hex()[:12]} {event.agent} {holder[2]}`",
        )
    if isinstance(event, Evaluate):
        _require_within_policy(replica, event)
        entries = (replica.entries.get(each.entry) for each in detail_of(view).evaluations)
        if sum(1 for entry in entries if entry and entry.author == author.key) >= limits.EVALUATIONS:
            raise HivenodeError(
                "quota", f"this device has given it {limits.EVALUATIONS} evaluations; submit a retry"
            )
    elif isinstance(event, Lifecycle):
        require_in_turn(replica, view, event)
    if reason:
        author.append(replica, view.id, reason)
    author.append(replica, view.id, msgspec.structs.replace(event, grant=grant))


def require_in_turn(replica: Replica, view: MemoryView, event: Lifecycle) -> None:
    detail = detail_of(view)
    if set(event.heads) != set(detail.heads):
        raise stale(detail)
    if len(detail.lifecycle) >= limits.LIFECYCLE_EVENTS:
        raise HivenodeError("quota", f"it has {limits.LIFECYCLE_EVENTS} lifecycle events; submit a retry")
    outcome = after(detail.standing, event, b"", b"")
    if (
        isinstance(event, Decide)
        and detail.standing.successor
        and view.id not in successors(replica, view.id)
    ):
        outcome = "it is superseded"
    if isinstance(event, Supersede):
        successor = proposal_id(replica.hive.id, candidate_of(replica, view), event.seed)
        if view.id in (successor, *successors(replica, successor)):
            raise HivenodeError(
                "invalid", "it would supersede itself, or close a cycle; name another successor"
            )
    if isinstance(outcome, str):
        raise HivenodeError("conflict", f"{outcome}; see `hivenode proposal show`, or submit a retry")


def stale(detail: ProposalDetail) -> HivenodeError:
    return HivenodeError(
        "stale", f"its head is now {head_of(detail)}; read it again with `hivenode proposal show`"
    )
