"""`owner tune`, which turns the owner's repeated verdicts into policies, and ends those again."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.passphrase import PassphraseFileOption
from hivenode.cli.owner.signing import AUTHORITY, UnlockedOwner
from hivenode.cli.project import named_project
from hivenode.cli.review.stats import TUNING_RULE, place_of, policy_lines, tune_command
from hivenode.cli.terminal import confirm, counted, hint, is_interactive, say, table
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import SetPolicy
from hivenode.node.home.layout import FIRST
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.review import PolicyStats, ReasonStats, ReviewStats


def tune(
    run: Invocation,
    ids: Annotated[
        list[str] | None,
        Argument(metavar="[POLICY]...", help="Only these, from `--dry-run` or `hivenode review --stats`."),
    ] = None,
    project: Annotated[str | None, Option(metavar="NAME", help="Only this project. By default, all.")] = None,
    undo: Annotated[
        bool, Option("--undo", help="End policies, and return what they rejected to the review queue.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what it would sign.")] = False,
    yes: Annotated[bool, Option("--yes", help="At a terminal, do not ask.")] = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Reject at once the sorts of write that you nearly always reject.

    With five or more verdicts on one reason in one project, and a tenth or fewer approved, it signs a policy.
    The writer is told why, and the write is kept: `hivenode review --rejected` lists it, and you can still
    approve it.

    \b
    Examples:
      hivenode owner tune --dry-run
      hivenode owner tune
      hivenode owner tune --undo 7c41d09a
    """
    stats = run.call(ReviewStats(project=named_project(project)))
    # A read of one project also covers the global memories, and one without --hive covers every hive.
    covered = [each for each in (stats.policies if undo else stats.reasons) if each.project or not project]
    covered = [each for each in covered if _id_of(each)]
    chosen = _named([each for each in covered if run.hive or each.hive == FIRST], ids or [], undo=undo)
    others = sorted({each.hive for each in covered if not run.hive and each.hive != FIRST})
    elsewhere = [f"For the hive {hive}, run `{tune_command(hive)}{' --undo' * undo}`." for hive in others]
    reply = {
        "signed": False,
        "policies": [
            {"id": _id_of(each), "project": each.project, "reason": each.reason, "in_force": not undo}
            for each in chosen
        ],
    }
    if not chosen:
        nothing = "No policy is in force." if undo else f"There is nothing to tune. {TUNING_RULE}"
        run.reply(reply, [nothing, *elsewhere])
        return
    plan = _plan(chosen)
    if dry_run:
        run.reply(reply, [*plan, "Nothing was signed.", *elsewhere])
        return
    (hint if run.as_json else say)(*plan)
    if is_interactive() and not yes and not confirm("Sign that?"):
        raise HivenodeError("invalid", "nothing was changed")
    _sign(run, chosen, passphrase_file, ends=undo)
    run.reply({**reply, "signed": True}, [*_outcome(chosen), *elsewhere])


def _id_of(row: ReasonStats | PolicyStats) -> str:
    return row.id if isinstance(row, PolicyStats) else row.proposed_policy or ""


def _named(
    rows: list[ReasonStats | PolicyStats], prefixes: list[str], *, undo: bool
) -> list[ReasonStats | PolicyStats]:
    named = {}
    for prefix in prefixes:
        wanted = prefix.strip().lower()
        matches = [each for each in rows if wanted and _id_of(each).startswith(wanted)]
        if not matches:
            listing = "`hivenode review --stats`" if undo else "`hivenode owner tune --dry-run`"
            which = "in force" if undo else "that is due"
            raise HivenodeError("not_found", f"no policy {which} has the id {prefix!r}; {listing} lists them")
        if matches[1:]:
            raise HivenodeError("invalid", f"several policies' ids start with {wanted}; give more of the id")
        named[_id_of(matches[0])] = matches[0]
    return list(named.values()) or rows


def _plan(chosen: list[ReasonStats | PolicyStats]) -> list[str]:
    if ended := [each for each in chosen if isinstance(each, PolicyStats)]:
        return ["These policies end, and what they rejected waits for review again:", *policy_lines(ended)]
    rows = [
        (
            f"  {_id_of(each)[:SHORT_ID]}",
            place_of(each),
            each.reason,
            f"you approved {each.approved:,} of {each.approved + each.rejected:,}",
        )
        for each in chosen
        if isinstance(each, ReasonStats)
    ]
    return ["New writes that are held for these reasons will be rejected at once:", *table(rows)]


def _sign(
    run: Invocation, chosen: list[ReasonStats | PolicyStats], passphrase_file: Path | None, *, ends: bool
) -> None:
    acts = [(AUTHORITY, SetPolicy(reason=each.reason, project=each.project, ends=ends)) for each in chosen]
    UnlockedOwner(run, passphrase_file).sign(acts)


def _outcome(chosen: list[ReasonStats | PolicyStats]) -> list[str]:
    policies = counted(len(chosen), "policy", "policies")
    if isinstance(chosen[0], PolicyStats):
        returned = sum(each.rejected for each in chosen)
        return [f"Ended {policies}, and returned {counted(returned, 'write')} to `hivenode review`."]
    waiting = sum(each.waiting for each in chosen if isinstance(each, ReasonStats))
    return [
        f"Signed {policies}. To end one: `{tune_command(chosen[0].hive)} --undo POLICY`",
        *[f"What was held before still waits for your verdict: {counted(waiting, 'write')}."] * bool(waiting),
    ]
