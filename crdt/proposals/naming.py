"""Ids are hashes of content. So a candidate cannot change, and an event written twice is one event."""

from hivenode.crdt.log.body import without
from hivenode.crdt.log.keys import digest
from hivenode.crdt.proposals.bodies import ProposalEvent, Propose
from hivenode.crdt.views.naming import casefolded

# Stands in for the author of an act, so that its ids do not depend on which owner key signed it.
OWNER = b"the owner".ljust(32)

# What may differ between a call and its retry.
_INCIDENTAL = frozenset(["salt", "saw", "session", "grant", "device"])


def seed_of(author: bytes, body: bytes) -> bytes:
    """A hash of who wrote an event and what it says, which is the same for a call and its retry."""
    return digest("proposal event", author + without(body, _INCIDENTAL))[:16]


def reason_hash(body: bytes) -> bytes:
    """The hash by which a lifecycle event names its Reason, whoever wrote that."""
    return seed_of(b"", body)


def topic_of(candidate: Propose) -> bytes:
    """A hash of the thing that a candidate would change."""
    return digest("proposal topic", f"{casefolded(candidate.subject_kind)}\n{candidate.subject_ref}".encode())


def proposal_id(hive: bytes, candidate: Propose, seed: bytes) -> bytes:
    """A proposal's id, which is also the subject of its entries."""
    return digest("proposal", hive + topic_of(candidate) + seed)[:16]


def event_id(proposal: bytes, author: bytes, body: bytes) -> bytes:
    return digest("proposal event id", proposal + seed_of(author, body))[:16]


def key_of(author: bytes, event: ProposalEvent) -> bytes:
    """A hash of an event's idempotency key. Each agent on each device has keys of its own."""
    return digest("idempotency key", author + f"{len(event.agent)} {event.agent}{event.key}".encode())[:16]
