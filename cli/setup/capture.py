"""`capture`: decisions from commit messages."""

import re
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.project import current_project, git, repository_wishes
from hivenode.cli.setup.changes import Change, Changes, program
from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home import Home
from hivenode.node.schema.exchange import ImportMany, Portable

_BEGIN, _END = "# hivenode capture: begin", "# hivenode capture: end"
_BLOCK = re.compile(f"{_BEGIN}\n.*?{_END}\n", re.DOTALL)
_SHELL = re.compile(r"#!.*[/ ](?:ba|da|k|z)?sh\b.*\n")
_EARLIER = "post-commit.before-hivenode"

_LABELLED = re.compile(
    r"^(decision|why|reason|rationale):[ \t]*(.+(?:\n[ \t]+.+)*)", re.IGNORECASE | re.MULTILINE
)
_TRAILER = re.compile(r"^[A-Z][A-Za-z]*(?:-[A-Za-z]+)+: .*$", re.MULTILINE)
_PREFIX = re.compile(r"\w+(?:\([^)]*\))?!?: ")
_DECIDES = re.compile(
    r"\b(?:cho(?:o)?se|decided?|adopt(?:ed)?|(?:switch|migrat|mov)(?:e|ed)? (?:\S+ ){0,5}?to"
    r"|replaced? (?:\S+ ){1,5}?with"
    r"|(?:used?|using|prefer|keep) (?:\S+ ){1,6}?(?:instead of|over|rather than)|in favou?r of)\b",
    re.IGNORECASE,
)
_BECAUSE = re.compile(r",? (?:because|since|so that) ", re.IGNORECASE)


def decision_in(message: str) -> tuple[str, str] | None:
    """(what, why), from `Decision:` and `Why:` lines, or from a sentence that chooses and says why."""
    labelled = {name.lower(): " ".join(text.split()) for name, text in _LABELLED.findall(message)}
    stated = labelled.pop("decision", None)
    reason = next(iter(labelled.values()), None)
    subject, _, body = _TRAILER.sub("", _LABELLED.sub("", message)).strip().partition("\n")
    if re.match(r"(?:Merge|Revert|fixup!|squash!) ", subject):
        return None
    subject, body = (
        subject[match.end() :] if (match := _PREFIX.match(subject)) else subject,
        " ".join(body.split()),
    )
    for sentence in [stated] if stated else [subject, *re.split(r"(?<=[.!?]) ", body)]:
        what, *because = _BECAUSE.split(sentence, maxsplit=1)
        if stated or _DECIDES.search(what):
            why = reason or next(iter(because), None) or (body if sentence in (stated, subject) else None)
            if why:
                return what, why[: limits.WHY_CHARS // 2]
    return None


def _hook_file() -> Path:
    folder = git(Path(), "rev-parse", "--git-path", "hooks")
    if not folder:
        raise HivenodeError("invalid", "this is not a git repository; run it inside one")
    return Path(folder[0]).absolute() / "post-commit"


def _change(home: Home, file: Path) -> Change:
    def add(text: str) -> str:
        command = shlex.join([program("hivenode"), "capture", "commit", "--home", str(home.path)])
        # It goes first, since the rest may exit. It runs detached, so it can neither delay nor fail the
        # commit.
        block = f'{_BEGIN}\n({command} "$(git rev-parse HEAD)" </dev/null >/dev/null 2>&1 &)\n'
        if not text:
            earlier = f'"$(dirname "$0")/{_EARLIER}"'
            return f'#!/bin/sh\n{block}if [ -x {earlier} ]; then exec {earlier} "$@"; fi\n{_END}\n'
        first, _, rest = text.partition("\n")
        return f"{first}\n{block}{_END}\n{rest}"

    def remove(text: str) -> str:
        return "" if (rest := _BLOCK.sub("", text)) == "#!/bin/sh\n" and _EARLIER in text else rest

    return Change(file, "a post-commit hook", add, remove, 0o755)


def capture_install(run: Invocation) -> None:
    """Record the decisions that this repository's commits state, from now on.

    A commit counts if it chooses something and says why, or has `Decision:` and `Why:` lines.

    \b
    Example:
      hivenode capture install
    """
    with daemon.reachable(run.home):
        run.home.identity()
    file, changes = _hook_file(), Changes(run.home)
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
    run.reply(
        {"file": str(file)}, [f"Added to {file}. Commits that state a decision and its reason are now kept."]
    )


def capture_remove(run: Invocation) -> None:
    """Take the post-commit hook out again.

    \b
    Example:
      hivenode capture remove
    """
    file, changes = _hook_file(), Changes(run.home)
    was_installed = file.is_file() and _BEGIN.encode() in file.read_bytes()
    if was_installed:
        changes.apply(changes.plan(_change(run.home, file), removes=True))
        if not file.exists() and (earlier := file.with_name(_EARLIER)).exists():
            earlier.rename(file)
    lines = [f"Removed from {file}." if was_installed else "It is not installed in this repository."]
    run.reply({"file": str(file), "removed": was_installed}, lines)


def capture_commit(
    run: Invocation, commit: Annotated[str, Argument(metavar="[COMMIT]", help="By default, HEAD.")] = "HEAD"
) -> None:
    """Record the decision that one commit states, if it does. The hook runs this.

    \b
    Example:
      hivenode capture commit HEAD~1
    """
    is_enabled, own_home = repository_wishes(Path())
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
