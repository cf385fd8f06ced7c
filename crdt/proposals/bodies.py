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


Exhibits = Annotated[tuple[EvidenceItem, ...], Meta(max_length=limits.PROPOSAL_ITEMS)]
Reference = Annotated[str, Meta(min_length=1, max_length=limits.LINK_CHARS)]


class ProposalEvent(DeviceBody, frozen=True, kw_only=True):
    """Part of a proposal. Its `why` is the motivation, rationale or reason."""

    key: Name
    task: Name | None = None
    commit: Name | None = None
    # The act that gives its author the role. A candidate and the owner need none.
    grant: EntryId | None = None


class Propose(ProposalEvent, frozen=True, kw_only=True, tag="propose"):
    subject_kind: Name
    subject_ref: Reference
    revision: Name
    change: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    project: Project | None = None
    evidence: Exhibits = ()
    supersedes: MemoryId | None = None
    retries: MemoryId | None = None


class Evaluate(ProposalEvent, frozen=True, kw_only=True, tag="evaluate"):
    method: Name
    result: Name
    metrics: Annotated[tuple[tuple[Name, float], ...], Meta(max_length=limits.PROPOSAL_ITEMS)] = ()
    links: Annotated[tuple[Reference, ...], Meta(max_length=limits.PROPOSAL_ITEMS)] = ()
    evidence: Exhibits = ()


class Reason(ProposalEvent, frozen=True, kw_only=True, tag="reason"):
    """A lifecycle event's free text. It is apart, so that it can be erased while the event stays."""

    # For a rollback.
    revision: Name | None = None
    reference: Reference | None = None


class LifecycleEvent(ProposalEvent, frozen=True, kw_only=True):
    """A decider's entry, or an act. An act names the device that it was signed on."""

    heads: Links
    # The hash of what its reason says.
    reason: MemoryId
    device: Key | None = None


class AcceptOrReject(LifecycleEvent, frozen=True, kw_only=True, tag="decide"):
    accepts: bool
    considered: Annotated[tuple[EntryId, ...], Meta(max_length=limits.EVALUATIONS)] = ()
    no_evaluation: bool = False


class Supersede(LifecycleEvent, frozen=True, kw_only=True, tag="supersede"):
    # The successor's seed. Its id follows from that and this proposal's subject, which it thus shares.
    seed: MemoryId


class RollBack(LifecycleEvent, frozen=True, kw_only=True, tag="roll_back"):
    pass


LifecycleBody = AcceptOrReject | Supersede | RollBack
EventBody = Propose | Evaluate | Reason | LifecycleBody
