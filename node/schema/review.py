"""The review queue and the audit."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.node.schema.fields import Limit, ReadFields, Worktree
from hivenode.node.schema.memories import Memory
from hivenode.node.schema.operation import Request, operation
from hivenode.node.schema.sources import ConversationMessage

# A policy is proposed once a reason has this many verdicts in a project, with at most this share approved.
LEAST_VERDICTS, MOST_APPROVED = 5, 0.1


class Teaching(Struct, kw_only=True):
    """The session in which a memory was taught."""

    session: str
    agent: str
    device_name: str
    messages: Annotated[
        list[ConversationMessage], Meta(description="Those that led up to it, if this device has them.")
    ] = []


class ReviewItem(Struct, kw_only=True):
    id: Annotated[str, Meta(description="The id of the memory that waits.")]
    reason: Annotated[
        str,
        Meta(
            description="`correction`, `no_reason`, `vague`, `reversal`, `capsule`, `resembles_forgotten`, "
            "`for_review`, `taught` or `mined`."
        ),
    ]
    memory: Memory
    against: Annotated[list[Memory], Meta(description="What it would replace or reverse.")]
    conversation: Annotated[Teaching | None, Meta(description="For `for_review` and `taught`.")] = None


class ReviewQueue(Struct):
    items: list[ReviewItem]
    omitted: int


class ReasonStats(Struct, kw_only=True):
    """What became of the writes that waited for one reason in one project."""

    hive: str
    project: str | None
    reason: str
    held: Annotated[int, Meta(description="The sum of the next four.")]
    approved: int
    rejected: Annotated[int, Meta(description="By the owner's own verdict.")]
    rejected_by_policy: int
    waiting: int
    approval_rate: Annotated[float | None, Meta(description="Of the owner's verdicts, if there are any.")]
    tunable: Annotated[bool, Meta(description="Whether a policy can cover this reason.")]
    policy: Annotated[str | None, Meta(description="The id of the one in force.")]
    proposed_policy: Annotated[
        str | None, Meta(description="The id of the one that `owner tune` would sign.")
    ]


class PolicyStats(Struct, kw_only=True):
    id: str
    hive: str
    project: str | None
    reason: str
    since: str
    rejected: Annotated[int, Meta(description="The writes that it rejected, and that are still rejected.")]


class ReviewStatistics(Struct, kw_only=True):
    reasons: list[ReasonStats]
    policies: Annotated[list[PolicyStats], Meta(description="Those in force.")]


class Finding(Struct, kw_only=True):
    problem: Annotated[
        str,
        Meta(
            description="`conflict`, `contradiction`, `suspected_conflict`, `contested`, `code_changed`, "
            "`code_gone`, `unlinked_correction`, `near_duplicate`, `volatile`, `stale`, `aged_decision` or "
            "`broken_link`."
        ),
    ]
    memories: list[Memory]
    command: Annotated[str, Meta(description="What settles it, if `advice` holds.")]
    advice: str


class Findings(Struct):
    findings: list[Finding]
    omitted: int


@operation("review", ReviewQueue, writes=False)
class Review(ReadFields, Request[ReviewQueue], kw_only=True):
    """Held writes, and corrections that another voice resists, oldest first."""

    limit: Limit = 100
    rejected: Annotated[bool, Meta(description="List instead what policies have rejected, newest first.")] = (
        False
    )


@operation("review_stats", ReviewStatistics, writes=False)
class ReviewStats(ReadFields, Request[ReviewStatistics], kw_only=True):
    """The owner's verdicts by reason and project, what tuning would do, and the policies in force."""


@operation("audit", Findings, writes=False)
class Audit(ReadFields, Request[Findings], kw_only=True):
    """The memories that conflict, or may be out of date, with what settles each. It changes nothing."""

    limit: Limit = 100
    worktree: Worktree = None
