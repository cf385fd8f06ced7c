"""Reading the events that a proposal's view names. Their texts stay in their entries."""

from hivenode.crdt.proposals.bodies import ProposalEvent, Propose
from hivenode.crdt.proposals.naming import seed_of
from hivenode.crdt.proposals.view import ProposalView
from hivenode.crdt.views.view_entries import ViewEntries


def event_of(entries: ViewEntries, entry_id: bytes) -> ProposalEvent:
    event = entries.body(entry_id)
    assert isinstance(event, ProposalEvent)
    return event


def candidate_of(entries: ViewEntries, proposal: ProposalView) -> Propose:
    candidate = entries.body(proposal.detail.candidate.entry)
    assert isinstance(candidate, Propose)
    return candidate


def seed_for(entries: ViewEntries, proposal: ProposalView) -> bytes:
    """What a supersession must carry in order to name this proposal as the successor."""
    entry = entries.get(proposal.detail.candidate.entry)
    assert entry and entry.body
    return seed_of(entry.author, entry.body)
