"""Makes anchors in a git checkout, and checks anchors against it.

Every call blocks, and several threads may call at once. A deadline is a value of `time.monotonic()`.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from hivenode.crdt.anchors.anchor import Anchor
from hivenode.crdt.errors import HivenodeError
from hivenode.node.anchors.code import git, limits, renames, specs
from hivenode.node.anchors.code.cache import Cache, stamp_of
from hivenode.node.anchors.code.checking import Checker, Findings, Place
from hivenode.node.anchors.code.choosing import Chooser
from hivenode.node.anchors.code.fingerprint import File
from hivenode.node.anchors.code.matching import can_check
from hivenode.node.anchors.code.targets import Target
from hivenode.node.anchors.code.tracked import Tracked
from hivenode.node.anchors.code.worktree import CannotRead, Reading, Worktree, is_plain
from hivenode.node.repository import name_of

Status = Literal["fresh", "changed", "gone", "unknown"]


class Found(NamedTuple):
    status: Status
    # Where the code is now, or else the anchor's path.
    path: str
    # Its first and last line, counted from 1. An anchor that covers only a path has none.
    lines: tuple[int, int] | None


class _Known(NamedTuple):
    """What is kept about one checkout between requests."""

    worktree: Worktree
    findings: Findings
    tracked: Tracked


class Checkouts:
    """A node has one. Its caches are bounded, and are validated against the files whenever they are used."""

    def __init__(self) -> None:
        self._known = Cache[_Known](limits.WORKTREES)
        self._readings = Cache[Reading](limits.CACHED_SOURCE_BYTES)

    def at(self, folder: str) -> "Checkout | None":
        """The git worktree around an absolute folder."""
        try:
            start = Path(folder).resolve(strict=True)
            if not Path(folder).is_absolute() or ".git" in start.parts:
                return None
            top = next((each for each in (start, *start.parents) if stamp_of(f"{each}/.git")), None)
            if top is None:
                return None
            marker = (top / ".git").stat()
            # A linked worktree's `.git` is a file, which is rewritten if its repository moves.
            version = marker.st_ino, 0 if (top / ".git").is_dir() else marker.st_mtime_ns
            return Checkout(self._known.remember(top, version, lambda: self._open(str(top))))
        except (OSError, ValueError, RuntimeError, git.NoAnswer):
            return None

    def _open(self, top: str) -> _Known:
        output = git.run(top, _patiently(), "rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir")
        reported, git_folder, common_folder = (Path(top, line) for line in os.fsdecode(output).splitlines())
        # A repository's settings can put its worktree anywhere, and such a one is not followed.
        if not reported.samefile(top):
            raise git.Refused
        worktree = Worktree(top, str(git_folder), str(common_folder), self._readings)
        return _Known(worktree, Findings(), Tracked(worktree))


class Checkout:
    """It is cheap to get, and lasts for one request."""

    def __init__(self, known: _Known) -> None:
        self._worktree, self._findings, self._tracked = known
        self.top = Path(known.worktree.top)

    @property
    def name(self) -> str | None:
        """The repository's name."""
        answers, settings = self._worktree.answers, self._worktree.settings_version()
        version = settings, time.monotonic() // limits.NAME_SECONDS
        if known := answers.get("name", version):
            return known[0]
        found = name_of(self.top)
        return answers.put("name", version, [found.name])[0] if found else None

    def anchor_file(self, spec: str, text: str) -> list[Anchor]:
        """Anchors for `PATH`, `PATH:LINE`, `PATH:FIRST-LAST`, `PATH#L3-L9` or `PATH::symbol`.

        A bare path anchors the definitions in it that `text` names, or else the whole file.
        """
        deadline = _patiently()

        def read(path: str) -> File:
            if (relative := self.relative(path)) is None:
                raise CannotRead("folder" if self.top / path == self.top else "outside")
            return self._worktree.read(relative, deadline)

        try:
            chosen = specs.targets_of(spec, text, read)
        except git.NoAnswer:
            advice = (
                f"git did not say whether {spec!r} may be read; check that `git status` works in {self.top}"
            )
            raise HivenodeError("invalid", advice) from None
        return Chooser(self._worktree, self._tracked, deadline).anchors_of(chosen)

    def anchors_in(self, text: str, deadline: float) -> list[Anchor]:
        """Anchors for the tracked paths and the symbols that a text names, as far as the deadline allows."""
        chooser = Chooser(self._worktree, self._tracked, deadline)
        return chooser.anchors_of(chooser.targets_in(text))

    def check(self, anchors: Sequence[Anchor], deadline: float) -> list[Found]:
        """The state of each anchor in the working tree. One that cannot be settled in time is `unknown`."""
        places = self._places(anchors, deadline)
        return [_found(anchor, places.get(anchor)) for anchor in anchors]

    def afresh(self, anchors: Sequence[Anchor]) -> list[Anchor]:
        """Anchors on the same code as it now is. Gone ones are dropped, and unknown ones stay as they are."""
        deadline = _patiently()
        places, chooser = self._places(anchors, deadline), Chooser(self._worktree, self._tracked, deadline)
        renewed = []
        for anchor in anchors:
            if anchor not in places:
                renewed.append(anchor)
                continue
            try:
                renewed += chooser.anchors_of(self._targets_at(anchor, places[anchor], deadline))
            except (CannotRead, git.NoAnswer):
                renewed.append(anchor)
        return list(dict.fromkeys(renewed))

    def has_ever_had(self, path: str) -> bool:
        """Whether a path is tracked now, or was in HEAD's history."""
        if not is_plain(path):
            return False
        deadline = _patiently()
        try:
            is_tracked = self._worktree.standings([path], deadline)[path] in ("tracked", "absent")
            return is_tracked or renames.last_commit(self._worktree, path, deadline) is not None
        except git.NoAnswer:
            return False

    def relative(self, path: str) -> str | None:
        """An absolute or top-relative path as an anchor's path, or None if it is outside the checkout."""
        try:
            whole = self.top / path
            # Only the folder is resolved, so that a link to a file keeps its own name.
            relative = (whole.parent.resolve() / whole.name).relative_to(self.top).as_posix()
        except (OSError, ValueError, RuntimeError):
            return None
        return relative if is_plain(relative) else None

    def former_paths(self, path: str) -> list[str]:
        """The names that a file had before it was renamed, the latest first."""
        return renames.former_paths(self._worktree, path) if is_plain(path) else []

    def _places(self, anchors: Sequence[Anchor], deadline: float) -> dict[Anchor, Place]:
        """An anchor whose state is unknown is left out."""
        checker = Checker(self._worktree, self._findings, deadline)
        checkable = [anchor for anchor in dict.fromkeys(anchors) if can_check(anchor)]
        places: dict[Anchor, Place] = {}

        def settle(asked: list[Anchor], look: Callable[[Anchor], Place | None]) -> list[Anchor]:
            unsettled = []
            for anchor in asked:
                with suppress(CannotRead, git.NoAnswer):
                    git.require_time(deadline)
                    if place := look(anchor):
                        places[anchor] = place
                    else:
                        unsettled.append(anchor)
            return unsettled

        with suppress(git.NoAnswer):
            self._worktree.standings({anchor.path for anchor in checkable}, deadline)
        # The quick cases go first, so that one slow search cannot leave them all unknown.
        settle(settle(checkable, checker.in_own_file), checker.elsewhere)
        return places

    def _targets_at(self, anchor: Anchor, place: Place, deadline: float) -> list[Target]:
        if place.match is None:
            return []
        file, (_, span, symbol) = self._worktree.read(place.path, deadline), place.match
        if anchor.covers in ("file", "path"):
            return [Target(file, only_its_path=anchor.covers == "path")]
        part = file.definitions.get(symbol) if symbol else span
        if part is None or (span and span.stop > len(file.lines)):
            # The file was edited again a moment ago.
            raise CannotRead("unreadable")
        return [Target(file, part)]


def _patiently() -> float:
    return time.monotonic() + limits.PATIENT_SECONDS


def _found(anchor: Anchor, place: Place | None) -> Found:
    if place is None:
        return Found("unknown", anchor.path, None)
    if place.match is None:
        return Found("gone", place.path, None)
    span = place.match.span
    return Found(place.match.status, place.path, (span.start + 1, span.stop) if span else None)
