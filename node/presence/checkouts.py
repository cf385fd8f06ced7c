"""Reads a session's checkout from local git: how it stands to its upstream, and what a shell command changed.

A formatter or a script names no files, so the files that a command changed are found by their times. Whatever
git lists as changed, and was written while the command ran, counts as the session's edit, unless
another session's hook has reported it since. An edit that a person makes in that time is counted too.
"""

import asyncio
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from hivenode.crdt import limits
from hivenode.crdt.presence.beats import CheckoutState
from hivenode.node.anchors.access import CallersCheckout
from hivenode.node.anchors.code import git
from hivenode.node.clock import steady_ms
from hivenode.node.presence.sessions import LocalSession
from hivenode.node.presence.tracker import PresenceTracker

_GIT_SECONDS = 10
# Unless there is a reason to think that it has changed, a checkout is read again only after this long.
_FRESH_MS = 10_000
# The file system dates files by a coarser clock.
_CLOCK_SLACK_MS = 10
# For each sort of line that `git status --porcelain=v2` has for a file, the spaces before its path.
_SPACES_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_DATED_FILES = 20_000


class _Look(NamedTuple):
    state: CheckoutState
    # When each changed file was last written, by its path from the top. That of a deleted one is its
    # folder's.
    written_ms: dict[str, int]
    deleted: frozenset[str]


def _look(checkout: CallersCheckout, *, dates_files: bool) -> _Look | None:
    opened = checkout.open()
    if opened is None:
        return None
    top, deadline = str(opened.top), time.monotonic() + _GIT_SECONDS
    options = (
        "--porcelain=v2",
        "--branch",
        "-z",
        "--no-renames",
        "--ignore-submodules",
        "--untracked-files=all",
    )
    try:
        lines = git.fields(git.run(top, deadline, "status", *options))
        unpushed, behind = _against_upstream(top, deadline, lines)
    except git.NoAnswer:
        return None
    paths = [
        line.split(" ", _SPACES_BEFORE_PATH[line[0]])[-1] for line in lines if line[0] in _SPACES_BEFORE_PATH
    ]
    dated = [path for path in paths[: _DATED_FILES * dates_files] if _can_be_shown(path)]
    deleted = frozenset(path for path in dated if not os.path.lexists(f"{top}/{path}"))
    written_ms = {path: _written_ms(top, path) for path in dated}
    return _Look(CheckoutState(unpushed, behind, len(paths)), written_ms, deleted)


def _against_upstream(top: str, deadline: float, status: list[str]) -> tuple[int, int | None]:
    headers = "\n".join(line for line in status if line[0] == "#")
    counts = re.search(r"^# branch\.ab \+(\d+) -(\d+)$", headers, re.MULTILINE)
    behind = int(counts[2]) if counts else None
    if "(initial)" in headers or (counts and counts[1] == "0"):
        return 0, behind
    # In a repository that has never had a remote, nothing waits to be pushed.
    if not (counts or git.run(top, deadline, "for-each-ref", "--count=1", "refs/remotes")):
        return 0, None
    return int(git.run(top, deadline, "rev-list", "--count", "HEAD", "--not", "--remotes", "--") or 0), behind


def _can_be_shown(path: str) -> bool:
    """A name that is not UTF-8 cannot go in a beat."""
    return len(path) <= limits.PATH_CHARS and path == path.encode(errors="replace").decode()


def _written_ms(top: str, path: str) -> int:
    """The time of the last change, which also moves with a rename."""
    while True:
        with suppress(OSError):
            return os.lstat(f"{top}/{path}").st_ctime_ns // 1_000_000
        if not path:
            return 0
        path = path.rpartition("/")[0]


@dataclass
class _Watch:
    worktree: str
    looking: asyncio.Task[None] | None = None
    looked_ms: int = -_FRESH_MS
    # Whether another look must follow, and from when on it counts changed files as the session's edits.
    is_due: bool = False
    edits_since_ms: int | None = None
    # The files that were already deleted at the last look which dated files.
    deleted: frozenset[str] = frozenset()


class CheckoutWatcher:
    """It runs at most one git for each session, in a thread. A caller that stops waiting loses nothing."""

    def __init__(self) -> None:
        # By the `id()` of the session, which the value keeps alive. The latest is last.
        self._watches: dict[int, tuple[LocalSession, _Watch]] = {}

    async def refresh(
        self,
        presence: PresenceTracker,
        session: LocalSession,
        checkout: CallersCheckout,
        *,
        wait_seconds: float,
        edits_since_ms: int | None = None,
    ) -> None:
        """Bring a session's checkout up to date. With no time to wait, a recent look is good enough."""
        if not (session.worktree and checkout.folder):
            return
        _, watch = self._watches.pop(id(session), (None, None))
        watch = watch if watch and watch.worktree == session.worktree else _Watch(session.worktree)
        self._watches[id(session)] = session, watch
        if len(self._watches) > limits.SESSIONS:
            del self._watches[next(iter(self._watches))]
        if not wait_seconds and steady_ms() - watch.looked_ms < _FRESH_MS:
            return
        watch.is_due, watch.looked_ms = True, steady_ms()
        watch.edits_since_ms = watch.edits_since_ms or edits_since_ms
        if watch.looking is None or watch.looking.done():
            watch.looking = asyncio.create_task(_follow(presence, session, watch, checkout))
        await asyncio.wait([watch.looking], timeout=wait_seconds)


async def _follow(
    presence: PresenceTracker, session: LocalSession, watch: _Watch, checkout: CallersCheckout
) -> None:
    while watch.is_due:
        since_ms, watch.is_due, watch.edits_since_ms = watch.edits_since_ms, False, None
        look = await asyncio.to_thread(_look, checkout, dates_files=since_ms is not None)
        if session.worktree != watch.worktree:
            return
        before = session.activity(0)
        session.checkout = look.state if look else None
        if look and since_ms is not None:
            others = [each for each in presence.local_sessions() if each.worktree == session.worktree]
            session.observe(_edits(look, since_ms, watch.deleted, others))
            watch.deleted = look.deleted
        if session.activity(0) != before:
            presence.announce()


def _edits(
    look: _Look, since_ms: int, deleted_before: frozenset[str], others: list[LocalSession]
) -> list[str]:
    """The files that were changed since a time, and that no hook has reported since they were."""
    return [
        path
        for path, written_ms in sorted(look.written_ms.items(), key=lambda pair: -pair[1])
        if written_ms >= since_ms - _CLOCK_SLACK_MS
        and not (path in look.deleted and path in deleted_before)
        and all(each.observed_ms.get(path, 0) < written_ms for each in others)
    ][: limits.FILES]
