"""Finds the files of a checkout that may define some names."""

import os
import re
from collections.abc import Collection

from hivenode.node.anchors.code import git
from hivenode.node.anchors.code.definitions import name_defined_by
from hivenode.node.anchors.code.languages import is_program, language_of
from hivenode.node.anchors.code.worktree import Worktree

_NAME = re.compile(r"\w[\w$-]*")
_VENDORED = re.compile(r"(?:^|/)(?:_?vendor(?:ed)?|third[_-]?party|node_modules|site-packages|dist)/|\.min\.")
_SECONDARY = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|testdata|fixtures|_*mocks_*|examples?|docs?|benchmarks?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py)$|(?:[._](?:test|spec)|Tests?)\.\w+$|\.d\.ts$|\.pyi$"
)
_HIT = re.compile(rb"([^\0]+)\0([^\n]*)\n")


def rank_of(path: str) -> int:
    """The project's own code ranks 0, its tests and examples 1, and code copied from elsewhere 2."""
    return 2 if _VENDORED.search(path) else 1 if _SECONDARY.search(path) else 0


def defining_paths(
    worktree: Worktree,
    names: Collection[str],
    deadline: float,
    untracked: bool = False,
    among: Collection[str] = (),
) -> dict[str, list[str]]:
    """For each name, the programs with a line that looks like its definition. One search finds them all."""
    found: dict[str, dict[str, None]] = {name: {} for name in names}
    if patterns := [each for name in names if _NAME.fullmatch(name) for each in ("-e", name)]:
        options = ["-z", "-I", "-F", "-w", "--no-color", "--no-textconv", *(["--untracked"] * untracked)]
        for hit in _HIT.finditer(worktree.git(deadline, "grep", *options, *patterns, "--", *among)):
            git.require_time(deadline)
            path = os.fsdecode(hit[1])
            if is_program(language := language_of(path)):
                name = name_defined_by(hit[2].decode(errors="replace").removeprefix("\ufeff"), language)
                if name in found:
                    found[name][path] = None
    return {name: list(paths) for name, paths in found.items()}
