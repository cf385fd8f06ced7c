"""The proposal ledger."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

from hivenode.crdt import limits
from hivenode.node.schema.fields import NOT_BLANK, Caller, Id, Limit, Name, Offset, Project, ReadFields
from hivenode.node.schema.operation import Request, operation, published_as

Status = Literal["draft", "accepted", "rejected", "superseded", "rolled_back", "conflicted"]
Visibility = Literal["restricted", "internal", "public"]
Result = Literal["pass", "fail", "inconclusive"]
Reference = Annotated[str, Meta(max_length=limits.LINK_CHARS, pattern=NOT_BLANK)]
Head = Annotated[str, Meta(max_length=33 * limits.LINKS, description="The proposal's `head`, as you saw it.")]
# As a request's `task`, this stands for the task that the caller holds.
HELD_TASK = "."


class Attribution(Struct, kw_only=True):
    id: str
    entry: str
    time: str
    device: str | None
    device_name: str | None
    agent: str
    by_owner: bool
    session: str | None
    task: str | None
    # It is absent and not null, so that a ledger without tasks compiles to the bytes that 0.1.0 wrote.
    task_id: Annotated[
        str | UnsetType, Meta(description="The task that its author held and named. Absent if there is none.")
    ] = UNSET
    commit: str | None
    why: str


class Cited(Struct, kw_only=True):
    label: str
    digest: Annotated[str, Meta(description="SHA-256, in hex.")]
    size: int
    type: str
    visibility: Annotated[str, Meta(description="The narrower of the producer's and the owner's.")]
    retention_days: Annotated[int, Meta(description="Declared, and not enforced.")]
    content: str | None


class Evaluation(Attribution, kw_only=True):
    method: str
    result: str
    metrics: dict[str, float]
    links: list[str]
    evidence: list[Cited]


class Transition(Attribution, kw_only=True):
    action: Literal["accepted", "rejected", "superseded", "rolled_back"]
    heads: Annotated[list[str], Meta(description="What its author had seen.")]
    considered: list[str] = []
    no_evaluation: bool = False
    superseded_by: str | None = None
    revision: Annotated[str | None, Meta(description="The revision that was reverted.")] = None
    reference: str | None = None


class Quarantined(Struct, kw_only=True):
    proposal: str
    entry: str
    device_name: str | None
    diagnostic: str


class Proposal(Attribution, kw_only=True):
    status: Status
    head: Annotated[
        str, Meta(description="A draft's is its id. A conflict's has each of `heads`, with commas.")
    ]
    heads: list[str]
    project: str | None
    kind: str
    subject: str
    revision: str
    change: str
    evidence: list[Cited]
    supersedes: Annotated[
        str | None, Meta(description="A request. Only an authority's event carries it out.")
    ]
    retries: str | None
    superseded_by: str | None
    evaluations: list[Evaluation]
    decision: Annotated[Transition | None, Meta(description="It stays after a supersession or a rollback.")]
    lifecycle: list[Transition]
    quarantine: list[Quarantined]
    quarantined: Annotated[int, Meta(description="How many there are, listed or not.")]
    hive: Annotated[
        str | UnsetType, Meta(description="In `proposal_show` and `proposal_list`, unless it is the first.")
    ] = UNSET


class WrittenProposal(Proposal, kw_only=True):
    idempotency_key: Annotated[str, Meta(description="The idempotency key that was used.")]
    event: Annotated[str, Meta(description="The id of what this call recorded.")]
    redacted: list[str]
    remarks: list[str]


class Proposals(Struct):
    proposals: Annotated[list[Proposal], Meta(description="Newest first.")]
    omitted: int
    quarantine: list[Quarantined]


class Compiled(Struct, kw_only=True):
    json: str
    markdown: str
    snapshot: Annotated[str, Meta(description="A digest of the proposals, which both texts carry.")]
    proposals: int


@published_as("Offered")
class OfferedEvidence(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Evidence: give its `content`, or its `digest` and `size`."""

    label: Name
    type: Name = "text/plain"
    content: Annotated[str | None, Meta(description="It is stored only if it is not restricted.")] = None
    digest: Annotated[str, Meta(pattern="^[0-9a-fA-F]{64}$")] | None = None
    size: Annotated[int, Meta(ge=0, le=2**62)] | None = None
    visibility: Visibility = "restricted"
    retention_days: Annotated[int, Meta(ge=0, le=2**31)] | None = None


Offers = Annotated[list[OfferedEvidence], Meta(max_length=limits.PROPOSAL_ITEMS)]


class Mutation(Caller, kw_only=True):
    why: Annotated[str, Meta(max_length=limits.WHY_CHARS, pattern=NOT_BLANK)]
    idempotency_key: Annotated[
        Name | None, Meta(description="An exact retry under it does nothing. By default, a new one.")
    ] = None
    task: Annotated[
        Name | None,
        Meta(description="The id of a task that you hold, `.` for the only one, or any other text."),
    ] = None
    commit: Name | None = None


@operation("proposal_submit", WrittenProposal, writes=True)
class ProposalSubmit(Mutation, Request[WrittenProposal], kw_only=True):
    """Record a candidate change, as a draft. It can never be altered."""

    kind: Annotated[Name, Meta(description="Such as `skill`, `prompt` or `workflow`.")]
    subject: Reference
    revision: Name
    change: Annotated[str, Meta(max_length=limits.TEXT_CHARS, pattern=NOT_BLANK)]
    evidence: Offers = []
    supersedes: Id | None = None
    retries: Id | None = None
    project: Project | None = None
    is_global: bool = field(default=False, name="global")


@operation("proposal_evaluate", WrittenProposal, writes=True)
class ProposalEvaluate(Mutation, Request[WrittenProposal], kw_only=True):
    """Record an evaluation. The agent needs the `evaluator` grant."""

    id: Id
    method: Name
    result: Result
    metrics: Annotated[dict[Name, float], Meta(max_length=limits.PROPOSAL_ITEMS)] = {}
    links: Annotated[list[Reference], Meta(max_length=limits.PROPOSAL_ITEMS)] = []
    evidence: Offers = []


@operation("proposal_decide", WrittenProposal, writes=True)
class ProposalDecide(Mutation, Request[WrittenProposal], kw_only=True):
    """Accept or reject. The agent needs the `decider` grant."""

    id: Id
    head: Head
    decision: Literal["accept", "reject"]
    considered: Annotated[list[Id], Meta(max_length=limits.EVALUATIONS)] = []
    no_evaluation: bool = False


@operation("proposal_supersede", WrittenProposal, writes=True)
class ProposalSupersede(Mutation, Request[WrittenProposal], kw_only=True):
    """Record that another proposal on the same subject takes its place. It needs the `decider` grant."""

    id: Id
    head: Head
    by: Id


@operation("proposal_rollback", WrittenProposal, writes=True)
class ProposalRollback(Mutation, Request[WrittenProposal], kw_only=True):
    """Record that an accepted change was reverted elsewhere. It needs the `decider` grant."""

    id: Id
    head: Head
    revision: Name
    reference: Reference


LifecycleRequest = ProposalDecide | ProposalSupersede | ProposalRollback


class PreparedLifecycle(Struct, kw_only=True):
    proposal: bytes
    body: Annotated[bytes | None, Meta(description="What to sign, or null if this is a retry.")]
    idempotency_key: str
    event: str
    redacted: list[str]
    remarks: list[str]


@operation("prepare_lifecycle", PreparedLifecycle, writes=True)
class PrepareLifecycle(Request[PreparedLifecycle], kw_only=True):
    """Check one of these for the owner, store its reason, and give the act to sign."""

    decide: ProposalDecide | None = None
    supersede: ProposalSupersede | None = None
    rollback: ProposalRollback | None = None

    @property
    def ids(self) -> list[str]:
        """The proposal that it is about, so that a refusal can say which hive has that."""
        return [each.id for each in (self.decide, self.supersede, self.rollback) if each]


@operation("proposal_show", Proposal, writes=False)
class ProposalShow(Caller, Request[Proposal], kw_only=True):
    """One proposal, with all its events."""

    id: Id


@operation("proposal_list", Proposals, writes=False)
class ProposalList(ReadFields, Request[Proposals], kw_only=True):
    """Proposals that are past the draft."""

    kind: Name | None = None
    subject: Reference | None = None
    revision: Name | None = None
    status: Status | None = None
    lineage: Annotated[
        Id | None, Meta(description="Those joined to this one by retries and supersessions.")
    ] = None
    evaluator: Name | None = None
    method: Name | None = None
    task: Annotated[
        Name | None,
        Meta(description="Those submitted for a task: its id, `.` for any that you hold, or their text."),
    ] = None
    drafts: bool = False
    quarantine: bool = False
    offset: Offset = 0
    limit: Limit = 100


@operation("proposal_compile", Compiled, writes=False)
class ProposalCompile(ReadFields, Request[Compiled], kw_only=True):
    """The ledger as JSON and Markdown, from one snapshot. Equal replicas give equal bytes."""
