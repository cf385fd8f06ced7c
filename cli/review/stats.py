"""The review queue's figures as a person reads them."""

import shlex

from hivenode.cli.render import local_time
from hivenode.cli.terminal import counted, table
from hivenode.node.home.layout import FIRST
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.review import (
    LEAST_VERDICTS,
    MOST_APPROVED,
    PolicyStats,
    ReasonStats,
    ReviewStatistics,
)

TUNING_RULE = (
    f"A policy needs {LEAST_VERDICTS} verdicts on one reason in one project, with at most "
    f"{MOST_APPROVED:.0%} approved."
)


def place_of(row: ReasonStats | PolicyStats) -> str:
    return (row.project or "global") + f" (hive {row.hive})" * (row.hive != FIRST)


def tune_command(hive: str) -> str:
    return "hivenode owner tune" + f" --hive {shlex.quote(hive)}" * (hive != FIRST)


def _advice(row: ReasonStats) -> str:
    if row.proposed_policy:
        return f"`{tune_command(row.hive)}` would reject these at once"
    if row.policy:
        is_doubtful = (row.approval_rate or 0) > MOST_APPROVED
        return "a policy is in force" + ", which the verdicts no longer bear out" * is_doubtful
    return "" if row.tunable else "always left to the owner"


def stats_lines(stats: ReviewStatistics) -> list[str]:
    rows = [("PROJECT", "REASON", "HELD", "APPROVED", "REJECTED", "BY POLICY", "WAITING", "APPROVAL", "")]
    for row in stats.reasons:
        held, approved, rejected, automatic, waiting = (
            f"{count:,}"
            for count in (row.held, row.approved, row.rejected, row.rejected_by_policy, row.waiting)
        )
        rate = "-" if row.approval_rate is None else f"{row.approval_rate:.0%}"
        rows.append(
            (place_of(row), row.reason, held, approved, rejected, automatic, waiting, rate, _advice(row))
        )
    lines = table(rows) if stats.reasons else ["Nothing has been held for review."]
    if stats.policies:
        lines += ["", "Policies in force:", *policy_lines(stats.policies)]
    if stats.reasons and not any(row.proposed_policy for row in stats.reasons):
        lines += ["", f"Tuning would change nothing. {TUNING_RULE}"]
    return lines


def policy_lines(policies: list[PolicyStats]) -> list[str]:
    rows = [
        (
            f"  {each.id[:SHORT_ID]}",
            place_of(each),
            each.reason,
            f"since {local_time(each.since)}",
            f"has rejected {counted(each.rejected, 'write')}",
        )
        for each in policies
    ]
    return table(rows)
