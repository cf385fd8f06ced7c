"""The `capture` commands, which record the decisions in commit messages through a git hook."""

import re
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.project import current_project, repository_settings
from hivenode.cli.setup.changes import FileChange, FileChanges, program
from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home
from hivenode.node.repository import git
from hivenode.node.schema.exchange import ImportMany, Portable

_BEGIN, _END = "# hivenode capture: begin", "# hivenode capture: end"
_BLOCK = re.compile(f"{_BEGIN}\n.*?{_END}\n", re.DOTALL)
_SHELL = re.compile(r"#!.*[/ ](?:ba|da|k|z)?sh\b.*\n")
_SWITCH = "hivenode.capture"
_EARLIER = "post-commit.before-hivenode"

_LABELLED = re.compile(
    r"^(decision|why|reason|rationale):[ \t]*(.+(?:\n(?![\w-]+: ).+)*)", re.IGNORECASE | re.MULTILINE
)
_FOOTER = re.compile(
    r"^(?:[\w-]+-by: |Change-Id: |\W*Generated with |(?:Fixes|Closes|Resolves|Refs?|See):? \S*\d).*$",
    re.IGNORECASE | re.MULTILINE,
)
_PREFIX = re.compile(r"\w+(?:\([^)]*\))?!?: ")
# A choice between things, whose reason may be the rest of the message.
_CHOOSES = re.compile(
    r"(?:we |i )?(?:cho(?:o)?se|decided?|adopt(?:ed)?|(?:switch|migrat)(?:e|ed)? (?:\S+ ){0,5}?to"
    r"|replaced? (?:\S+ ){1,5}?with|\w+ (?:\S+ ){1,6}?(?:instead of|rather than|in favou?r of)"
    r"|(?:used?|prefer) (?:\S+ ){1,4}?over)\b",
    re.IGNORECASE,
)
# These verbs are weaker signs of a decision, and count only with a reason in the same sentence or on a
# labelled line.
_SETTLES = re.compile(
    r"(?:we |i )?(?:used?|keep|prefer|drop|pin|moved? (?:\S+ ){0,5}?to|go with)\b", re.IGNORECASE
)
_BECAUSE = re.compile(r",? (?:because|so that|since(?= (?:\S+ ){2})) ", re.IGNORECASE)


def decision_in(message: str) -> tuple[str, str] | None:
    """(what, why), from `Decision:` and `Why:` lines, or from a sentence that chooses and says why."""
    labelled = {name.lower(): " ".join(text.split()) for name, text in _LABELLED.findall(message)}
    stated = labelled.pop("decision", None)
    reason = next(iter(labelled.values()), None)
    subject, _, body = _FOOTER.sub("", _LABELLED.sub("", message)).strip().partition("\n")
    if re.match(r"(?:Merge|Revert|fixup!|squash!) ", subject):
        return None
    subject, body = (
        subject[match.end() :] if (match := _PREFIX.match(subject)) else subject,
        " ".join(body.split()),
    )
    for sentence in [stated] if stated else [subject, *re.split(r"(?<=[.!?]) ", body)]:
        what, *because = _BECAUSE.split(sentence, maxsplit=1)
        if stated or _CHOOSES.match(what) or ((because or reason) and _SETTLES.match(what)):
            why = reason or next(iter(because), None) or (body if sentence in (stated, subject) else None)
            if why:
                return what, why[: limits.WHY_CHARS // 2]
    return None


def _hook_file() -> Path:
    folder = git(Path(), "rev-parse", "--git-path", "hooks")
    if not folder:
        raise HivenodeError("invalid", "this is not a git repository; run it inside one")
    return Path(folder[0]).absolute() / "post-commit"


def _chain_to(earlier: Path) -> str:
    """The shell line that runs the repository's earlier hook, which `capture install` moved aside.

    A shell script is run with its old name as `$0`, because a hook dispatcher chooses what to do by that
    name.
    """
    shell = _SHELL.match(earlier.read_bytes()[:200].decode(errors="replace")) if earlier.is_file() else None
    moved = '"$0.before-hivenode"'
    run = f"{shlex.join(shell[0][2:].split())} -c '. {moved}' \"$0\"" if shell else moved
    return f"if [ -x {moved} ]; then exec {run}; fi\n"


def _change(home: Home, file: Path) -> FileChange:
    def add(text: str) -> str:
        command = shlex.join([program("hivenode"), "capture", "commit", "--home", str(home.path)])
        # It goes first, since the rest may exit. It runs detached, so it can neither delay nor fail a commit.
        run = f'({command} "$(git rev-parse HEAD)" </dev/null >/dev/null 2>&1 &)'
        # Repositories can share one folder of hooks.
        block = f'{_BEGIN}\nif [ "$(git config --local {_SWITCH})" = true ]; then {run}; fi\n'
        if not text:
            return f"#!/bin/sh\n{block}{_chain_to(file.with_name(_EARLIER))}{_END}\n"
        first, _, rest = text.partition("\n")
        return f"{first}\n{block}{_END}\n{rest}"

    def remove(text: str) -> str:
        return "" if (rest := _BLOCK.sub("", text)) == "#!/bin/sh\n" and ".before-hivenode" in text else rest

    return FileChange(file, "a post-commit hook", lambda text: add(remove(text)), remove, 0o755)


def capture_install(run: Invocation) -> None:
    """Record the decisions that this repository's commits state, from now on.

    A commit counts if it chooses something and says why, or has `Decision:` and `Why:` lines.

    \b
    Example:
      hivenode capture install
    """
    daemon.require_node(run.home)
    file, changes = _hook_file(), FileChanges(run.home)
    # Only a shell script of this repository's own, which git already runs, can take our lines.
    is_ours_to_edit = (
        file.is_file()
        and not file.is_symlink()
        and file.stat().st_mode & 0o100
        and _SHELL.match(file.read_bytes()[:200].decode(errors="replace"))
    )
    if (file.exists() or file.is_symlink()) and not is_ours_to_edit:
        if file.with_name(_EARLIER).exists():
            raise HivenodeError("conflict", f"{file.with_name(_EARLIER)} is in the way; move or delete it")
        file.rename(file.with_name(_EARLIER))
    changes.apply(changes.plan(_change(run.home, file), removes=False))
    git(Path(), "config", "--local", _SWITCH, "true")
    run.reply(
        {"file": str(file)}, [f"Added to {file}. Commits that state a decision and its reason are now kept."]
    )


def capture_remove(run: Invocation) -> None:
    """Take the post-commit hook out again.

    \b
    Example:
      hivenode capture remove
    """
    file, changes = _hook_file(), FileChanges(run.home)
    was_installed = file.is_file() and _BEGIN.encode() in file.read_bytes()
    git(Path(), "config", "--local", "--unset", _SWITCH)
    # A folder of hooks that the user's own settings name may serve other repositories.
    if was_installed and git(Path(), "config", "core.hooksPath") == git(
        Path(), "config", "--local", "core.hooksPath"
    ):
        changes.apply(changes.plan(_change(run.home, file), removes=True))
        if not file.exists() and (earlier := file.with_name(_EARLIER)).exists():
            earlier.rename(file)
    lines = [
        "Commits here are no longer captured." if was_installed else "It is not installed in this repository."
    ]
    run.reply({"file": str(file), "removed": was_installed}, lines)


def capture_commit(
    run: Invocation, commit: Annotated[str, Argument(metavar="[COMMIT]", help="By default, HEAD.")] = "HEAD"
) -> None:
    """Record the decision that one commit states, if it does. The hook runs this.

    \b
    Example:
      hivenode capture commit HEAD~1
    """
    is_enabled, own_home = repository_settings(Path())
    shown = git(
        Path(), "log", "-1", "--no-show-signature", "--format=%h%n%an%n%aI%n%B", "--end-of-options", commit
    )
    if not shown:
        raise HivenodeError("not_found", f"git knows no commit {commit!r} here; check the name")
    short, author, date, *message = shown
    decision = decision_in("\n".join(message)[: limits.TEXT_CHARS]) if is_enabled else None
    if decision is None:
        run.reply({"captured": False}, ["It states no decision with a reason."])
        return
    (what, why), source = decision, f"commit {short}"
    item = Portable(
        kind="decision",
        text=what,
        why=why,
        project=current_project(),
        author=author,
        created=date,
        source=source,
    )
    request = ImportMany(items=[item], tag="commit", agent="git", role="cron", channel="act")
    (outcome,) = daemon.call(Home(own_home) if own_home else run.home, request).outcomes
    run.reply({"captured": outcome.result == "imported", "id": outcome.id}, [f"{outcome.result}: {what}"])
