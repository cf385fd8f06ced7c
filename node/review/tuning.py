"""What the owner has made of held writes, and which policies those verdicts call for.

Only a verdict that the owner signed counts. A write that a policy rejected has none, so a policy never feeds
its own figures, and it gains one if the owner later approves it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from hivenode.crdt.governance.policies import policy_id
from hivenode.crdt.memories.verdicts import HeldVerdict, verdict_on_hold
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.holds import TUNABLE
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.clock import to_iso
from hivenode.node.handlers import read_handler
from hivenode.node.review.queue import CORRECTION, rejected_by_policy, waiting_items
from hivenode.node.right_of_way import taking_turns
from hivenode.node.schema.review import (
    LEAST_VERDICTS,
    MOST_APPROVED,
    PolicyStats,
    ReasonStats,
    ReviewStatistics,
    ReviewStats,
)


class _Group(NamedTuple):
    """The writes that one policy would cover. The project is under its main name."""

    project: str | None
    reason: str


def _group(reader: ScopedReader, project: str | None, reason: str) -> _Group:
    return _Group(project and reader.project_aliases.main_name(project), reason)


@read_handler
def review_stats(reader: ScopedReader, request: ReviewStats) -> ReviewStatistics:
    projects = reader.projects(request)
    verdicts: dict[_Group, list[HeldVerdict]] = defaultdict(list)
    for view, verdict in _verdicts(reader):
        if is_among(view.project, projects):
            verdicts[_group(reader, view.project, verdict.reason)].append(verdict)
    waiting = Counter(
        _group(reader, item.view.project, item.reason)
        for item in waiting_items(reader).values()
        if is_among(item.view.project, projects)
    )
    automatic, by_policy = Counter[_Group](), Counter[bytes]()
    for view, policy in rejected_by_policy(reader):
        if is_among(view.project, projects):
            automatic[_group(reader, view.project, view.held or "")] += 1
            by_policy[policy] += 1
    groups = sorted({*verdicts, *waiting, *automatic}, key=lambda each: (each.project or "", each.reason))
    return ReviewStatistics(
        reasons=[_row(reader, each, verdicts[each], waiting[each], automatic[each]) for each in groups],
        policies=[
            PolicyStats(
                id=key.hex(),
                hive=reader.scope.hive,
                project=policy.project,
                reason=policy.reason,
                since=to_iso(policy.time_ms),
                rejected=by_policy[key],
            )
            for key, policy in reader.authority.policies.items()
            if policy.is_in_force and is_among(policy.project, projects)
        ],
    )


def _verdicts(reader: ScopedReader) -> Iterator[tuple[MemoryView, HeldVerdict]]:
    """One verdict for each item that has been in the queue.

    Settling an item can take several acts, as when approving a held write also ends what it replaces.
    """
    judged: set[bytes] = set()
    corrections: dict[bytes, tuple[MemoryView, HeldVerdict]] = {}
    for seq, view, replacement, approves in taking_turns(reader.verdicts()):
        if replacement:
            corrections[replacement.id] = replacement, HeldVerdict(CORRECTION, approves, seq)
        elif view.id not in judged and (verdict := verdict_on_hold(reader.entries_of(view.id))):
            judged.add(view.id)
            yield view, verdict
    yield from (pair for memory, pair in corrections.items() if memory not in judged)


def _row(
    reader: ScopedReader, group: _Group, verdicts: list[HeldVerdict], waiting: int, automatic: int
) -> ReasonStats:
    approved = sum(each.approves for each in verdicts)
    policies = reader.policies_for(group.reason, group.project)
    in_force = next((key for key, policy in policies.items() if policy.is_in_force), None)
    # An owner who ends a policy knows the verdicts so far, so those do not bring it back.
    ended_seq = max((policy.seq for policy in policies.values()), default=0)
    fresh = [each.approves for each in verdicts if each.seq > ended_seq]
    calls_for_one = len(fresh) >= LEAST_VERDICTS and sum(fresh) / len(fresh) <= MOST_APPROVED
    is_due = calls_for_one and group.reason in TUNABLE and not in_force
    return ReasonStats(
        hive=reader.scope.hive,
        project=group.project,
        reason=group.reason,
        held=len(verdicts) + waiting + automatic,
        approved=approved,
        rejected=len(verdicts) - approved,
        waiting=waiting,
        rejected_by_policy=automatic,
        approval_rate=round(approved / len(verdicts), 4) if verdicts else None,
        tunable=group.reason in TUNABLE,
        policy=in_force.hex() if in_force else None,
        proposed_policy=policy_id(group.reason, group.project).hex() if is_due else None,
    )
