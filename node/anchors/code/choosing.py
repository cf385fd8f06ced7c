"""Chooses anchors for a memory from its text alone.

A wrong anchor marks a true memory as stale, so whatever is ambiguous is left out. For each tracked file that
the text names, the first of these that applies is anchored:

1. the lines that follow its path, as in `app.py:12`;
2. the definitions in it that the text names;
3. the few lines that hold a value that the text quotes;
4. all of it, if it is a short program, since the text is then likely to describe what it does;
5. only its path, so that "settings live in config/app.toml" stays fresh until that file is gone.

Any other symbol is anchored if the checkout has exactly one definition of it.
"""

import time
from collections.abc import Iterator
from contextlib import suppress

from hivenode.crdt.anchors.anchor import MOST_ANCHORS, Anchor
from hivenode.node.anchors.code import git, limits, mentions, targets
from hivenode.node.anchors.code.definitions import Definition
from hivenode.node.anchors.code.fingerprint import File, file_anchor, lines_anchor, symbol_anchor
from hivenode.node.anchors.code.languages import is_program, language_of
from hivenode.node.anchors.code.mentions import PathMention, SymbolMention
from hivenode.node.anchors.code.source import Span
from hivenode.node.anchors.code.symbols import rank_of
from hivenode.node.anchors.code.targets import Target
from hivenode.node.anchors.code.tracked import Tracked
from hivenode.node.anchors.code.worktree import Worktree

_SHORT_PROGRAM_LINES = 60
# The search of the whole checkout gets this share of the time, so that some is left to read what it finds.
_SEARCH_SHARE = 0.7


class Chooser:
    """It lasts for one request."""

    def __init__(self, worktree: Worktree, tracked: Tracked, deadline: float) -> None:
        self._worktree, self._tracked, self._deadline = worktree, tracked, deadline
        self._defining: dict[str, list[str]] = {}

    def targets_in(self, text: str) -> list[Target]:
        """What was found by the deadline."""
        found: list[Target] = []
        with suppress(git.NoAnswer):
            for target in self._targets_in(text):
                found.append(target)
        return targets.without_owners(found)

    def anchors_of(self, chosen: list[Target]) -> list[Anchor]:
        chosen = list(dict.fromkeys(chosen))[:MOST_ANCHORS]
        names = {
            target.part.own_name
            for target in chosen
            if isinstance(target.part, Definition) and is_program(target.file.language)
        }
        with suppress(git.NoAnswer):
            deadline = min(self._search_deadline(), time.monotonic() + limits.NAMESAKES_SECONDS)
            self._defining |= self._tracked.defining(names - self._defining.keys(), deadline)
        return [self._anchor_of(target) for target in chosen]

    def _anchor_of(self, target: Target) -> Anchor:
        file, part = target.file, target.part
        if isinstance(part, Definition):
            return symbol_anchor(file, part, self._may_have_namesakes(file, part))
        return file_anchor(file, target.only_its_path) if part is None else lines_anchor(file, part)

    def _may_have_namesakes(self, file: File, definition: Definition) -> bool:
        if (paths := self._defining.get(definition.own_name)) is None:
            return True
        others = [path for path in paths if path != file.path and rank_of(path) <= rank_of(file.path)]
        if "." not in definition.name or len(others) > limits.DEFINING_FILES:
            return bool(others)
        try:
            files = self._files_holding(others, definition.name.split(".")[-2])
            return any(definition.name in other.definitions for other in files)
        except git.NoAnswer:
            return True

    def _targets_in(self, text: str) -> Iterator[Target]:
        named = {
            mention: self._tracked.ending_with(mention.path, self._deadline)
            for mention in mentions.paths_in(text)
        }
        # The name of an untracked file is no symbol, but `Client.send` only looks like a file's name.
        text = mentions.without(text, [each for each in named if named[each] or _is_surely_a_path(each)])
        unique = {mention: paths[0] for mention, paths in named.items() if len(paths) == 1}
        files = {file.path: file for file in self._worktree.readable(unique.values(), self._deadline)}
        for mention, path in unique.items():
            git.require_time(self._deadline)
            if path in files:
                yield from _targets_in_file(files[path], mention, text)
        unsettled = [
            symbol
            for symbol in mentions.symbols_in(text)
            if not any(targets.definitions_meant(file, symbol) for file in files.values())
        ]
        yield from self._definitions_of(unsettled, mentions.words_in(text), named)

    def _search_deadline(self) -> float:
        now = time.monotonic()
        return now + (self._deadline - now) * _SEARCH_SHARE

    def _definitions_of(
        self, symbols: list[SymbolMention], words: set[str], named: dict[PathMention, list[str]]
    ) -> Iterator[Target]:
        names = {symbol.parts[-1] for symbol in symbols}
        with suppress(git.NoAnswer):
            self._defining |= self._tracked.defining(names, self._search_deadline())
        guessed = self._tracked.guess_defining(
            [s for s in symbols if s.parts[-1] not in self._defining], self._deadline
        )
        mentioned = {path for paths in named.values() for path in paths}
        for symbol in symbols:
            paths = (guessed | self._defining)[symbol.parts[-1]]
            # A file's name that several files share, such as `utils.py`, still narrows the choice.
            paths = [path for path in paths if path in mentioned] or paths
            for rank in (0, 1):
                ranked = [path for path in paths if rank_of(path) == rank]
                if len(ranked) > limits.DEFINING_FILES and len(symbol.parts) == 1:
                    break
                if found := targets.narrowed(self._defined_in(ranked, symbol, rank), words):
                    yield from found if len(found) == 1 else ()
                    break

    def _defined_in(self, paths: list[str], symbol: SymbolMention, rank: int) -> list[Target]:
        is_plain = len(symbol.parts) == 1 and not mentions.is_compound(symbol.parts[0])
        # A plain word such as `name` seldom means a field, or something that only a test defines.
        if is_plain and rank > 0:
            return []
        owner = symbol.parts[-2] if len(symbol.parts) > 1 and symbol.parts[-2][0].isupper() else ""
        return [
            Target(file, definition)
            for file in self._files_holding(paths, owner)
            for definition in targets.definitions_meant(file, symbol)
            if not (is_plain and definition.is_value and "." in definition.name and not symbol.is_called)
        ]

    def _files_holding(self, paths: list[str], word: str) -> Iterator[File]:
        """Looking for an owner's name first saves parsing most of the files that define a common method."""
        files = self._worktree.readable(paths, self._deadline)
        return (file for file in files if word.encode() in file.data or word in file.path)


def _is_surely_a_path(mention: PathMention) -> bool:
    return bool(language_of(mention.path).rules) and mention.path[0].islower() and " " not in mention.path


def _targets_in_file(file: File, mention: PathMention, text: str) -> list[Target]:
    if mention.lines and 1 <= mention.lines[0] <= mention.lines[1] <= len(file.lines):
        span = file.trimmed(Span(mention.lines[0] - 1, mention.lines[1]))
        if file.text_of(span):
            return [targets.at_lines(file, span, may_extend=True)]
    if found := targets.named_in(file, text) or targets.quoted_in(file, text):
        return found
    is_short = is_program(file.language) and sum(map(bool, file.code)) <= _SHORT_PROGRAM_LINES
    return [Target(file, only_its_path=not is_short)]
