"""Writing to the ledger: a retry does nothing, and what the views would quarantine is refused."""

from collections.abc import Iterator

import msgspec

from hivenode.crdt import bodies, limits
from hivenode.crdt.authoring import Author
from hivenode.crdt.bodies import Decide, Evaluate, Event, EventBody, Lifecycle, Propose, Supersede
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.details import ProposalDetail, Recorded
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.verbs import require_unforgotten
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.proposals.fold import role_for
from hivenode.crdt.proposals.naming import event_id, key_of, proposal_id, seed_of
from hivenode.crdt.proposals.rules import after, flaw_in
from hivenode.crdt.replica import Replica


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


def body_of(replica: Replica, recorded: Recorded) -> Event:
    entry = replica.entries.get(recorded.entry)
    body = entry and bodies.decode_device_body(entry.body)
    assert isinstance(body, Event)
    return body


def candidate_of(replica: Replica, view: MemoryView) -> Propose:
    candidate = body_of(replica, detail_of(view).candidate)
    assert isinstance(candidate, Propose)
    return candidate


def is_retry(replica: Replica, proposal: bytes, author: bytes, event: Event) -> bool:
    """Raises if its key was used for something else."""
    if flaw := flaw_in(event):
        raise HivenodeError("invalid", f"{flaw}; correct that, and send it again")
    bodies.require_readable(event)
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
        author.append(replica, proposal, candidate)
    return proposal


def record(replica: Replica, author: Author, view: MemoryView, event: EventBody) -> None:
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
    require_in_turn(replica, view, event)
    author.append(replica, view.id, msgspec.structs.replace(event, grant=grant))


def require_in_turn(replica: Replica, view: MemoryView, event: Event) -> None:
    detail = detail_of(view)
    if isinstance(event, Evaluate) and len(detail.evaluations) >= limits.EVALUATIONS:
        raise HivenodeError("quota", f"it has {limits.EVALUATIONS} evaluations; decide it, or submit a retry")
    if not isinstance(event, Lifecycle):
        return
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
