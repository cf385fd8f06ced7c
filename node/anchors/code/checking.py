"""Finds where an anchor's code is now.

The anchor's own file is tried first, which needs no git once the file is known. Only if the code is not there
is the rest of the checkout searched: the file under a new name, then other files that define the symbol, and
then new files that hold the same text.
"""

import time
from typing import NamedTuple

from hivenode.crdt.anchors.anchor import Anchor
from hivenode.node.anchors.code import git, limits, renames
from hivenode.node.anchors.code.cache import Cache
from hivenode.node.anchors.code.fingerprint import File
from hivenode.node.anchors.code.languages import is_program, language_of
from hivenode.node.anchors.code.matching import Match, match_in, match_in_another, renamed_symbol
from hivenode.node.anchors.code.symbols import defining_paths, rank_of
from hivenode.node.anchors.code.worktree import CannotRead, Worktree

# Comparing a large checkout with HEAD is slow. An answer that took this long is reused for a while, so that
# at most a twentieth of the time goes on it.
_SLOW_SECONDS = 0.1
_REUSE_FACTOR = 20


class Place(NamedTuple):
    path: str
    match: Match | None


class Findings:
    """What earlier requests found in one checkout."""

    def __init__(self) -> None:
        self.in_own_file = Cache[Place](limits.CACHED_ANSWERS)
        self.elsewhere = Cache[Place](limits.CACHED_ANSWERS)
        self.slow_comparison: tuple[float, object, renames.Uncommitted] | None = None


class Checker:
    """It lasts for one request."""

    def __init__(self, worktree: Worktree, findings: Findings, deadline: float) -> None:
        self._worktree, self._findings, self._deadline = worktree, findings, deadline
        self._changes: renames.Uncommitted | None = None

    def in_own_file(self, anchor: Anchor) -> Place | None:
        try:
            file = self._worktree.read(anchor.path, self._deadline)
        except CannotRead as error:
            if error.reason == "missing":
                return None
            if anchor.covers == "path" and error.reason in ("binary", "large"):
                return Place(anchor.path, Match("fresh", None))
            raise

        def look() -> Place:
            git.require_time(self._deadline)
            return Place(file.path, match_in(file, anchor))

        place = self._findings.in_own_file.remember(anchor, file.version, look)
        return place if place.match else None

    def elsewhere(self, anchor: Anchor) -> Place:
        """The place has no match if the code is gone."""
        # Code that was found in another file stays found, with no search, while both files are unchanged.
        earlier = self._findings.elsewhere.get((anchor, "moved"))
        if earlier and self._findings.elsewhere.get((anchor, "files"), self._versions(anchor, earlier)):
            return earlier
        place = self._findings.elsewhere.remember(
            anchor, self._uncommitted().version, lambda: self._search(anchor)
        )
        if place.match:
            self._findings.elsewhere.put((anchor, "moved"), None, place)
            self._findings.elsewhere.put((anchor, "files"), self._versions(anchor, place), place)
        return place

    def _versions(self, anchor: Anchor, place: Place) -> object:
        files = self._worktree.readable([anchor.path, place.path], self._deadline)
        return place, [(file.path, file.version) for file in files]

    def _uncommitted(self) -> renames.Uncommitted:
        if self._changes is None:
            started, version = time.monotonic(), self._worktree.history_version()
            slow = self._findings.slow_comparison
            if slow and started < slow[0] and version == slow[1]:
                self._changes = slow[2]
            else:
                self._changes = renames.uncommitted(self._worktree, self._deadline)
                if (seconds := time.monotonic() - started) > _SLOW_SECONDS:
                    self._findings.slow_comparison = started + _REUSE_FACTOR * seconds, version, self._changes
        return self._changes

    def _search(self, anchor: Anchor) -> Place:
        own = next(self._worktree.readable([anchor.path], self._deadline), None)
        if own is None:
            path = renames.present_path(self._worktree, anchor.path, self._uncommitted(), self._deadline)
            own = self._worktree.read(path, self._deadline) if path else None
            if own and (match := match_in(own, anchor)):
                return Place(own.path, match)
        places = [
            Place(file.path, match)
            for file in self._worktree.readable(self._candidates(anchor, own), self._deadline)
            if (match := match_in_another(file, anchor))
        ]
        if fresh := [place for place in places if place.match and place.match.status == "fresh"]:
            return fresh[0]
        if len(places) == 1:
            return places[0]
        if own and anchor.covers == "symbol" and (match := renamed_symbol(own, anchor)):
            return Place(own.path, match)
        return Place(own.path if own else anchor.path, None)

    def _candidates(self, anchor: Anchor, own: File | None) -> list[str]:
        if anchor.symbol and is_program(language_of(anchor.path)):
            name = anchor.symbol.rpartition(".")[2]
            paths = defining_paths(self._worktree, [name], self._deadline, untracked=True)[name]
            # A copy in a test or in vendored code is not where the project's own code went.
            return renames.likeliest(anchor.path, [p for p in paths if rank_of(p) <= rank_of(anchor.path)])
        return [] if own else renames.likeliest(anchor.path, self._uncommitted().added)
