"""Turns what a user gave to `--file` into something to anchor, or says why it cannot be anchored."""

import re
from collections.abc import Callable

from hivenode.crdt.errors import HivenodeError
from hivenode.node.anchors.code import limits, mentions, targets
from hivenode.node.anchors.code.fingerprint import File
from hivenode.node.anchors.code.mentions import SymbolMention
from hivenode.node.anchors.code.source import Span
from hivenode.node.anchors.code.targets import Target
from hivenode.node.anchors.code.worktree import CannotRead, Reason

_WITH_A_PART = re.compile(
    r"(?P<path>.+?)(?:(?::|#L)(?P<first>\d{1,9})(?:-L?(?P<last>\d{1,9}))?|::(?P<symbol>.+))", re.DOTALL
)
_ADVICE: dict[Reason, str] = {
    "outside": "is outside this checkout; name one of its own files, and not one in `.git`, in a submodule "
    "or beyond a symbolic link",
    "ignored": "is ignored by git, and ignored files are never read; name a file that git tracks, or leave "
    "the file out",
    "missing": "does not exist in this checkout; check its spelling, or give its absolute path",
    "folder": "is a folder; name a file in it",
    "link": "is a symbolic link; name the file that it points to",
    "binary": "is a binary file; name a text file, or leave the file out",
    "large": f"is larger than the limit of {limits.FILE_BYTES >> 20} MiB; name a smaller file, or leave "
    "the file out",
    "unreadable": "cannot be read; name a regular file of this checkout that you have permission to read",
}


def targets_of(spec: str, text: str, read: Callable[[str], File]) -> list[Target]:
    match = _WITH_A_PART.fullmatch(spec)
    try:
        # A file whose name really ends in `:12` wins.
        file = read(spec)
    except CannotRead as error:
        if match is None:
            raise _refusal(spec, error) from None
    else:
        own_name = file.path.rpartition("/")[2]
        paths = [each for each in mentions.paths_in(text) if "/" in each.path or each.path == own_name]
        return targets.named_in(file, mentions.without(text, paths)) or [Target(file)]
    try:
        file = read(match["path"])
    except CannotRead as error:
        raise _refusal(match["path"], error) from None
    if match["symbol"]:
        return [_symbol(file, match["symbol"])]
    return [_lines(file, int(match["first"]), int(match["last"] or match["first"]))]


def _refusal(path: str, error: CannotRead) -> HivenodeError:
    return HivenodeError("invalid", f"{path!r} {_ADVICE[error.reason]}")


def _lines(file: File, first: int, last: int) -> Target:
    if first > last:
        raise HivenodeError(
            "invalid", f"the lines {first}-{last} are reversed; write {file.path}:{last}-{first}"
        )
    if first < 1 or last > len(file.lines):
        raise HivenodeError(
            "invalid",
            f"{file.path} has no line {last if first else first}; give lines from 1 to {len(file.lines)}",
        )
    span = file.trimmed(Span(first - 1, last))
    if not file.text_of(span):
        raise HivenodeError("invalid", f"those lines of {file.path} are blank; give lines that hold the code")
    return targets.at_lines(file, span)


def _symbol(file: File, name: str) -> Target:
    parts = tuple(re.split(r"\.|::", name.removesuffix("()")))
    exact = file.definitions.get(".".join(parts))
    found = [exact] if exact else targets.definitions_meant(file, SymbolMention(parts, is_called=False))
    if not found:
        raise HivenodeError(
            "invalid",
            f"no definition of {name!r} was found in {file.path}; give its lines as {file.path}:FIRST-LAST",
        )
    if len(found) > 1:
        names = ", ".join(definition.name for definition in found[:5])
        raise HivenodeError("invalid", f"{file.path} defines {name!r} more than once; choose from {names}")
    return Target(file, found[0])
