"""What a proposal's entries say. The rules for changing a body are in `log/body.py`."""

from typing import Annotated

import msgspec
from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.log.body import DeviceBody, EntryId, Key, Links, MemoryId, Name, Project


class EvidenceItem(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One piece of a proposal's evidence."""

    label: Name
    digest: Key  # SHA-256
    size: Annotated[int, Meta(ge=0, le=2**62)]
    media_type: Name
    visibility: Name = "restricted"
    retention_days: Annotated[int, Meta(ge=0, le=2**31)] | None = None
    content: Annotated[str, Meta(max_length=limits.EVIDENCE_CHARS)] | None = None


EvidenceItems = Annotated[tuple[EvidenceItem, ...], Meta(max_length=limits.PROPOSAL_ITEMS)]
Reference = Annotated[str, Meta(min_length=1, max_length=limits.LINK_CHARS)]


class ProposalEvent(DeviceBody, frozen=True, kw_only=True):
    """The fields of every entry in a proposal. Its `why` is the motivation, rationale or reason."""

    # The idempotency key, by which a retry of the same call is recognised.
    key: Name
    task: Name | None = None
    commit: Name | None = None
    # The act that gives its author the role. A candidate and the owner need none.
    grant: EntryId | None = None
    # The task that its author held, and named. `task` is then that id in hex, and otherwise any text.
    task_id: MemoryId | None = None


class Propose(ProposalEvent, frozen=True, kw_only=True, tag="propose"):
    """The candidate: the change that is proposed. It opens the proposal, and never changes."""

    # What it would change. This is the proposal's topic, and not the subject of an entry.
    subject_kind: Name
    subject_ref: Reference
    revision: Name
    change: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    project: Project | None = None
    evidence: EvidenceItems = ()
    # Earlier proposals that this one asks to supersede, or tries again. Neither changes their status.
    supersedes: MemoryId | None = None
    retries: MemoryId | None = None


class Evaluate(ProposalEvent, frozen=True, kw_only=True, tag="evaluate"):
    method: Name
    result: Name
    metrics: Annotated[tuple[tuple[Name, float], ...], Meta(max_length=limits.PROPOSAL_ITEMS)] = ()
    links: Annotated[tuple[Reference, ...], Meta(max_length=limits.PROPOSAL_ITEMS)] = ()
    evidence: EvidenceItems = ()


class Reason(ProposalEvent, frozen=True, kw_only=True, tag="reason"):
    """A lifecycle event's free text. It is a separate entry, so that it can be erased and the event stay."""

    # Only the reason for a rollback has these two.
    revision: Name | None = None
    reference: Reference | None = None


class LifecycleEvent(ProposalEvent, frozen=True, kw_only=True):
    """An event that changes a proposal's status. A decider writes it, or the owner signs it as an act."""

    # The ids of the lifecycle events that it follows, or the proposal's id if it is the first.
    heads: Links
    # The `reason_hash` of its Reason entry.
    reason: MemoryId
    # For an act, the device that it was signed on.
    device: Key | None = None


class AcceptOrReject(LifecycleEvent, frozen=True, kw_only=True, tag="decide"):
    accepts: bool
    # The entries of the evaluations that it rests on. A rejection with none must set `no_evaluation`.
    considered: Annotated[tuple[EntryId, ...], Meta(max_length=limits.EVALUATIONS)] = ()
    no_evaluation: bool = False


class Supersede(LifecycleEvent, frozen=True, kw_only=True, tag="supersede"):
    # The successor's seed. The successor's id is worked out from this and from this proposal's topic, so a
    # proposal can only be superseded by one on the same topic.
    seed: MemoryId


class RollBack(LifecycleEvent, frozen=True, kw_only=True, tag="roll_back"):
    pass


LifecycleBody = AcceptOrReject | Supersede | RollBack
EventBody = Propose | Evaluate | Reason | LifecycleBody
