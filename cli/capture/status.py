"""The `capture status` command. The hook prints nothing, so this is where its failures are explained."""

import os
from collections.abc import Iterator
from pathlib import Path

import typer
from msgspec import Struct

from hivenode.cli.capture import hook
from hivenode.cli.capture.commits import Commit, Selection, has_commits
from hivenode.cli.capture.recogniser import Decision, Sensitivity
from hivenode.cli.capture.recording import Found, record, with_decisions
from hivenode.cli.capture.settings import HOW_TO_OPT_IN, OPTED_OUT, chosen_sensitivity, is_opted_out
from hivenode.cli.invocation import Invocation
from hivenode.cli.project import current_project
from hivenode.cli.terminal import counted, progress
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home
from hivenode.node.repository import settings_of

_RECENT_COMMITS = 50
_INSTALL = "run `hivenode capture install`"
# A dry run of this shows whether a decision could be stored, even if no recent commit has one.
_TRIAL = Found(
    Commit("", "0", "", "2000-01-01T00:00:00Z", ""), Decision("Check that capture works", "a trial", "low")
)


class CaptureStatus(Struct, kw_only=True):
    installed: bool
    working: bool = False
    # Each gives a cause, and then the next step.
    problems: list[str]
    file: str
    project: str | None
    home: str
    sensitivity: Sensitivity | None = None
    # The recent commits that state a decision which the hive lacks, oldest first.
    uncaptured: list[str] = []


def capture_status(run: Invocation) -> None:
    """Say whether this repository's commits are being captured and, if they are not, what to do.

    It stores nothing. The exit status is 1 if capture is installed and does not work.

    \b
    Example:
      hivenode capture status
    """
    file = hook.hook_file()
    command, own_home = hook.command_in(file), settings_of(Path()).home
    home = Home(own_home) if own_home else command.home if command else run.home
    status = CaptureStatus(
        installed=hook.is_installed(),
        problems=list(_problems_of_hook(file, command)),
        file=str(file),
        project=current_project(),
        home=str(home.path),
    )
    if is_opted_out():
        status.problems.append(f"{OPTED_OUT}; {HOW_TO_OPT_IN}")
    try:
        status.sensitivity = chosen_sensitivity()
        if hook.is_switched_on() and not is_opted_out():
            with progress(lambda: "waiting for the node"):
                status.uncaptured = _uncaptured(home, status.sensitivity)
    except HivenodeError as error:
        status.problems.append(error.message)
    status.working = not status.problems
    run.reply(status, _lines(status, run.home))
    if status.problems and hook.is_switched_on():
        raise typer.Exit(1)


def _problems_of_hook(file: Path, command: hook.HookCommand | None) -> Iterator[str]:
    if not hook.is_switched_on():
        yield f"it is not installed in this repository; {_INSTALL}"
    elif not hook.has_our_lines(file):
        yield f"{file} lacks hivenode's lines, as after a rewrite or a new `core.hooksPath`; {_INSTALL}"
    elif command is None:
        yield f"hivenode's lines in {file} have been edited; {_INSTALL}"
    elif not os.access(file, os.X_OK):
        yield f"git does not run {file}, because it is not executable; {_INSTALL}"
    elif not os.access(command.program, os.X_OK):
        yield f"the hook runs {command.program}, which is no longer there; {_INSTALL}"


def _uncaptured(home: Home, sensitivity: Sensitivity) -> list[str]:
    """Try the recent commits as the hook would. Raises HivenodeError if the node would store nothing."""
    recent = with_decisions(Selection(["HEAD"], last=_RECENT_COMMITS)) if has_commits() else ()
    found = [Found(commit, each) for commit, each in recent if each and each.is_captured_at(sensitivity)]
    (_, trial), *tried = record(home, [_TRIAL, *found], dry_run=True)
    if trial.result == "refused":
        raise HivenodeError("unavailable", trial.reason or "the node refuses writes; run `hivenode doctor`")
    return [each.commit.short_id for each, outcome in tried if outcome.result in ("imported", "held")]


def _lines(status: CaptureStatus, usual_home: Home) -> list[str]:
    if status.working:
        project = status.project or "the project that the first commit names"
        lines = [f"Capture is working. Decisions go to {project}, at the sensitivity {status.sensitivity}."]
    else:
        lines = ["Commits here are not being captured:", *(f"  {each}" for each in status.problems)]
    if status.installed and Path(status.home) != usual_home.path:
        lines.append(f"The hook uses the home {status.home}, and this command would use {usual_home.path}.")
    if status.uncaptured:
        lines.append(
            f"Among the last {_RECENT_COMMITS} commits, the hive lacks "
            f"{counted(len(status.uncaptured), 'decision')}. The hook sees only the commits that are made "
            f"here; to add the rest, run `hivenode capture commit --last {_RECENT_COMMITS}`."
        )
    return lines
