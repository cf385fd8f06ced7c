"""Follows a file through its renames, whether they are committed, staged or only made on disk."""

import time
from pathlib import PurePosixPath
from typing import NamedTuple

from hivenode.node.anchors.code import git, limits
from hivenode.node.anchors.code.cache import stamp_of
from hivenode.node.anchors.code.worktree import CannotRead, Worktree

_ONLY_NAMES = ("-z", "--name-status", "--no-ext-diff", "--no-textconv", "--ignore-submodules")
# The hash of a tree with no files stands for HEAD before the first commit.
_HASH_OF_NOTHING = ("hash-object", "-t", "tree", "--stdin")


class Uncommitted(NamedTuple):
    """How the working tree differs from HEAD."""

    added: list[str]
    deleted: list[str]
    # It changes when any file of the checkout does.
    version: int


def uncommitted(worktree: Worktree, deadline: float) -> Uncommitted:
    def compare(base: str) -> list[str]:
        return git.fields(worktree.git(deadline, "diff-index", *_ONLY_NAMES, "--no-renames", base, "--"))

    try:
        fields = compare("HEAD")
    except git.Refused:
        fields = compare(worktree.git(deadline, *_HASH_OF_NOTHING).decode().strip())
    changes = dict(zip(fields[1::2], fields[::2], strict=True))
    untracked = git.fields(worktree.git(deadline, "ls-files", "-z", "--others", "--exclude-standard"))
    stamps = tuple((path, stamp_of(f"{worktree.top}/{path}")) for path in [*changes, *untracked])
    return Uncommitted(
        [path for path, change in changes.items() if change == "A"] + untracked,
        [path for path, change in changes.items() if change == "D"],
        hash((stamps, worktree.history_version())),
    )


def likeliest(path: str, others: list[str]) -> list[str]:
    """The paths that a file might have been renamed to or from, the likeliest first."""
    old = PurePosixPath(path)

    def difference(other: str) -> tuple[bool, bool, bool]:
        new = PurePosixPath(other)
        return new.name != old.name, new.suffix != old.suffix, new.parent != old.parent

    return sorted(others, key=difference)[: limits.RENAME_CANDIDATES]


def present_path(worktree: Worktree, path: str, changes: Uncommitted, deadline: float) -> str | None:
    """The name that a missing file has now."""
    for _ in range(limits.RENAMES):
        if path in changes.deleted:
            return _renamed_on_disk(worktree, path, changes.added, deadline)
        if (renamed := _renamed_by_commit(worktree, path, deadline)) is None:
            return None
        path = renamed
        if stamp_of(f"{worktree.top}/{path}"):
            return path
    return None


def last_commit(worktree: Worktree, path: str, deadline: float) -> str | None:
    """The latest commit in HEAD's history that touched a path."""

    def ask() -> list[str]:
        try:
            return worktree.git(deadline, "rev-list", "-1", "HEAD", "--", path).decode().split()
        except git.Refused:
            return []

    return next(iter(worktree.answers.remember(("last", path), worktree.history_version(), ask)), None)


def _renamed_by_commit(worktree: Worktree, path: str, deadline: float) -> str | None:
    if (commit := last_commit(worktree, path, deadline)) is None:
        return None

    def ask() -> list[str]:
        options = ("-r", "-m", "-M", "--diff-filter=R", "--no-commit-id", *_ONLY_NAMES)
        return git.fields(worktree.git(deadline, "diff-tree", *options, commit))

    fields = worktree.answers.remember(("renames", commit), None, ask)
    return dict(zip(fields[1::3], fields[2::3], strict=True)).get(path)


def _renamed_on_disk(worktree: Worktree, path: str, added: list[str], deadline: float) -> str | None:
    if not added:
        return None
    committed = _committed_lines(worktree, path, deadline)
    best, most_shared = None, 0.0
    for file in worktree.readable(likeliest(path, added), deadline):
        if (shared := _overlap(committed, _lines_of(file.data))) > most_shared:
            best, most_shared = file.path, shared
    return best


def _committed_lines(worktree: Worktree, path: str, deadline: float) -> set[bytes]:
    try:
        return _lines_of(worktree.git(deadline, "cat-file", "blob", f"HEAD:{path}")[: limits.FILE_BYTES])
    except git.Refused:
        return set()


def _lines_of(data: bytes) -> set[bytes]:
    return {line.strip() for line in data.splitlines()} - {b""}


def _overlap(old: set[bytes], new: set[bytes]) -> float:
    """The share of the text that two files have in common. As in git, less than half counts as none."""
    shared = sum(map(len, old & new)) / max(1, sum(map(len, old)), sum(map(len, new)))
    return shared if shared >= 1 / 2 else 0.0


def former_paths(worktree: Worktree, path: str) -> list[str]:
    """A file's earlier names, the latest first. In a long history, these are the ones found in time."""
    deadline, history = time.monotonic() + limits.FORMER_PATHS_SECONDS, worktree.history_version()
    try:
        committed = _committed_name(worktree, path, deadline)
    except (git.NoAnswer, CannotRead):
        return []

    def ask() -> list[str]:
        options = ("--follow", "-M", "--diff-filter=R", "--format=", f"-{limits.RENAMES}", *_ONLY_NAMES)
        try:
            output = worktree.git(deadline, "log", *options, "HEAD", "--", committed)
        except git.NoAnswer as stopped:
            output = stopped.partial
        return git.fields(output)[1::3]

    older = worktree.answers.remember(("former", committed), history, ask)
    return [name for name in dict.fromkeys([committed, *older]) if name != path]


def _committed_name(worktree: Worktree, path: str, deadline: float) -> str:
    """A file's name in HEAD, which differs if its rename has not been committed."""
    history = worktree.history_version()

    def ask_if_committed() -> list[str]:
        return git.fields(worktree.git(deadline, "ls-tree", "-z", "HEAD", "--", path))

    def compare_with_deleted() -> list[str]:
        lines = _lines_of(worktree.read(path, deadline).data)
        deleted = likeliest(path, uncommitted(worktree, deadline).deleted)
        similar = (old for old in deleted if _overlap(_committed_lines(worktree, old, deadline), lines))
        return [next(similar, path)]

    if worktree.answers.remember(("committed", path), history, ask_if_committed):
        return path
    version = history, stamp_of(f"{worktree.top}/{path}")
    return worktree.answers.remember(("moved from", path), version, compare_with_deleted)[0]
