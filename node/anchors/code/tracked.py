"""Looks up the tracked files of a checkout, by the ends of their paths and by the names that they define."""

import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress

from hivenode.node.anchors.code import git, limits
from hivenode.node.anchors.code.cache import Cache
from hivenode.node.anchors.code.languages import is_program, language_of
from hivenode.node.anchors.code.mentions import SymbolMention
from hivenode.node.anchors.code.symbols import defining_paths, rank_of
from hivenode.node.anchors.code.worktree import Worktree


class Tracked:
    """It outlives requests, and is shared between threads."""

    def __init__(self, worktree: Worktree) -> None:
        self._worktree = worktree
        self._listings = Cache[str](1)
        # When the latest search that ran out of time began, and how many seconds it had.
        self._failed_search = (0.0, 0.0)

    def ending_with(self, written: str, deadline: float) -> list[str]:
        """The path that a text wrote, or else those that end with it. The project's own code is preferred."""
        path = written.removeprefix(f"{self._worktree.top}/").removeprefix("./")
        listing = self._listing(deadline)
        if f"\0{path}\0" in listing:
            return [path]
        paths = list(dict.fromkeys(_paths_at(listing, re.escape(f"/{path}\0"))))
        best = min(map(rank_of, paths), default=0)
        return [path for path in paths if rank_of(path) == best < 2]

    def defining(self, names: Collection[str], deadline: float) -> dict[str, list[str]]:
        """Searches every file. In a large checkout, a search that has lately proved too slow is refused."""
        if not names:
            return {}
        began, (failed_at, seconds) = time.monotonic(), self._failed_search
        is_hopeless = began - failed_at < limits.FAILED_SEARCH_SECONDS and deadline - began < 1.5 * seconds
        if is_hopeless and self._listing(deadline).count("\0") > limits.LARGE_CHECKOUT_FILES:
            raise git.NoAnswer
        try:
            return defining_paths(self._worktree, names, deadline)
        except git.NoAnswer:
            self._failed_search = began, deadline - began
            raise

    def guess_defining(self, symbols: list[SymbolMention], deadline: float) -> dict[str, list[str]]:
        """Searches only the files that were changed lately, and those that are named after a symbol."""
        if not symbols:
            return {}
        paths = [path for symbol in symbols for path in self._named_after(symbol, deadline)]
        paths += self._changed_lately((time.monotonic() + deadline) / 2)
        programs = [path for path in dict.fromkeys(paths) if is_program(language_of(path))]
        names = {symbol.parts[-1] for symbol in symbols}
        if not programs:
            return {name: [] for name in names}
        return defining_paths(self._worktree, names, deadline, among=programs[: limits.GUESSED_FILES])

    def _named_after(self, symbol: SymbolMention, deadline: float) -> Iterator[str]:
        """`RetryPolicy.delay` is likely to be in `retry_policy.py`, `retry-policy.ts` or `RetryPolicy.kt`."""
        name = symbol.parts[-2:][0]
        words = [word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", name)]
        for stem in {name, "_".join(words), "-".join(words)}:
            yield from _paths_at(self._listing(deadline), rf"/{re.escape(stem)}\.\w+\0")

    def _changed_lately(self, deadline: float) -> list[str]:
        """The files of the latest commits, and those that have been edited since."""

        def ask() -> list[str]:
            options = ("-z", "--name-only", "--no-renames", "--format=", "--no-ext-diff", "--no-textconv")
            committed, edited = b"", b""
            with suppress(git.NoAnswer):
                committed = self._worktree.git(
                    deadline, "log", *options, f"-{limits.RECENT_COMMITS}", "HEAD", "--"
                )
                edited = self._worktree.git(deadline, "ls-files", "-z", "--modified")
            return (git.fields(edited) + git.fields(committed))[: limits.GUESSED_FILES]

        version = self._worktree.history_version(), time.monotonic() // limits.RECENT_SECONDS
        return self._worktree.answers.remember("recent", version, ask)

    def _listing(self, deadline: float) -> str:
        """Every path, each between NUL characters. One string is quicker to make than an index."""

        def ask() -> str:
            return "\0" + self._worktree.git(deadline, "ls-files", "-z").decode(errors="surrogateescape")

        return self._listings.remember("all", self._worktree.index_version(), ask)


def _paths_at(listing: str, ending: str) -> Iterator[str]:
    for match in re.finditer(ending, listing):
        yield listing[listing.rfind("\0", 0, match.start()) + 1 : match.end() - 1]
