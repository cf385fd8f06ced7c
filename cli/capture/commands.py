"""The commands that start and stop capture, and the one that captures commits."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from msgspec import UNSET, Struct, UnsetType
from typer import Argument, Option

from hivenode.cli import daemon
from hivenode.cli.capture.commits import MOST_COMMITS, Selection
from hivenode.cli.capture.hook import hook_file, install_hook, remove_every_hook, remove_hook
from hivenode.cli.capture.recording import Found, record, with_decisions
from hivenode.cli.capture.settings import (
    HOW_TO_OPT_IN,
    OPTED_OUT,
    capture_home,
    chosen_sensitivity,
    is_opted_out,
)
from hivenode.cli.invocation import Invocation
from hivenode.cli.terminal import counted, hint, progress
from hivenode.crdt.errors import HivenodeError

_SHOWN_DECISIONS = 20


class CommitOutcome(Struct):
    commit: str
    text: str | None
    # `imported`, `held`, `duplicate` or `refused`.
    result: str
    id: str | None
    reason: str | None


class Captured(Struct, kw_only=True):
    # Whether any decision was new, and reaches agents without a review.
    captured: bool
    # The memory of the newest commit that states a decision. It is left out if none does.
    id: str | UnsetType | None = UNSET
    commits: int
    imported: int
    held: int
    duplicates: int
    refused: int
    decisions: list[CommitOutcome]


def capture_install(run: Invocation) -> None:
    """Record the decisions that this repository's commits state, from now on.

    A commit counts if it chooses something and says why, or has `Decision:` and `Why:` lines.

    \b
    Example:
      hivenode capture install
    """
    daemon.require_node(run.home)
    file = install_hook(run.home)
    run.reply(
        {"file": str(file)}, [f"Added to {file}. Commits that state a decision and its reason are now kept."]
    )
    if is_opted_out():
        hint(f"Warning: nothing is captured yet, because {OPTED_OUT}; {HOW_TO_OPT_IN}.")


def capture_remove(
    run: Invocation,
    everywhere: Annotated[
        bool, Option("--all", help="In every repository where this home installed it.")
    ] = False,
) -> None:
    """Take the post-commit hook out again.

    \b
    Examples:
      hivenode capture remove
      hivenode capture remove --all
    """
    if everywhere:
        folders, failures = remove_every_hook(run.home)
        if failures:
            raise HivenodeError(
                "unavailable", f"the hook stays in {', '.join(failures)}; put that right, and run this again"
            )
        run.reply(
            {"repositories": [str(folder) for folder in folders], "removed": bool(folders)},
            [f"Commits in {folder} are no longer captured." for folder in folders]
            or ["No repository is known to have the capture hook."],
        )
        return
    was_installed = remove_hook()
    lines = [
        "Commits here are no longer captured." if was_installed else "It is not installed in this repository."
    ]
    run.reply({"file": str(hook_file()), "removed": was_installed}, lines)


def capture_commit(
    run: Invocation,
    commit: Annotated[
        str, Argument(metavar="[COMMIT]", help="A commit, or a range such as v1.0..HEAD. By default, HEAD.")
    ] = "HEAD",
    more: Annotated[
        list[str] | None, Argument(metavar="MORE", help="Further commits or ranges, as for `git log`.")
    ] = None,
    last: Annotated[
        int | None, Option(metavar="N", min=1, max=MOST_COMMITS, help="The newest N commits that lead to it.")
    ] = None,
    with_ancestors: Annotated[bool, Option("--all", help="Every commit that leads to it.")] = False,
) -> None:
    """Record the decisions that a commit or a range of commits states, oldest first. The hook runs this.

    Running it again stores nothing twice.

    \b
    Examples:
      hivenode capture commit HEAD~1
      hivenode capture commit v1.0..HEAD
      hivenode capture commit --last 500
    """
    selection = Selection([commit, *(more or ())], with_ancestors, last)
    sensitivity, is_on = chosen_sensitivity(), not is_opted_out()
    commits, outcomes = 0, list[CommitOutcome]()

    def found() -> Iterator[Found]:
        nonlocal commits
        for each, decision in with_decisions(selection):
            commits += 1
            if is_on and decision and decision.is_captured_at(sensitivity):
                yield Found(each, decision)

    with progress(lambda: f"capturing: {commits:,} commits read, {len(outcomes):,} decisions"):
        for (each, decision), outcome in record(capture_home(run), found()):
            # The node took a secret out of the text, or refused it, so it is not repeated here.
            text = None if outcome.redacted or outcome.result == "refused" else decision.what
            outcomes.append(CommitOutcome(each.short_id, text, outcome.result, outcome.id, outcome.reason))
    results = Counter(each.result for each in outcomes)
    captured = Captured(
        captured=bool(results["imported"]),
        id=outcomes[-1].id if outcomes else UNSET,
        commits=commits,
        imported=results["imported"],
        held=results["held"],
        duplicates=results["duplicate"],
        refused=results["refused"],
        decisions=outcomes,
    )
    run.reply(
        captured, _lines(captured) if is_on else [f"Nothing was kept, because {OPTED_OUT}; {HOW_TO_OPT_IN}."]
    )


def _lines(captured: Captured) -> list[str]:
    def described(each: CommitOutcome) -> str:
        return f"{each.result}: {each.text or each.reason or 'a decision from which a secret was taken out'}"

    if captured.commits == 0:
        return ["That names no commit. In a range, write the older end first, as in v1.0..HEAD."]
    if captured.commits == 1:
        return [*map(described, captured.decisions)] or ["It states no decision with a reason."]
    commits = counted(captured.commits, "commit")
    if not captured.decisions:
        return [
            f"None of {commits} states a decision with a reason. `hivenode capture calibrate` has advice."
        ]
    news = [each for each in captured.decisions if each.result != "duplicate"]
    lines = [f"{each.commit} {described(each)}" for each in news[-_SHOWN_DECISIONS:]]
    if earlier := len(news[:-_SHOWN_DECISIONS]):
        lines.insert(0, f"({earlier:,} earlier ones are not shown. `--json` lists them all.)")
    lines.append(
        f"Kept {counted(captured.imported + captured.held, 'new decision')} from {commits}. "
        f"Here already: {captured.duplicates:,}. Refused: {captured.refused:,}."
    )
    return lines + [f"Waiting for the owner: {captured.held:,}. See `hivenode review`."] * bool(captured.held)
