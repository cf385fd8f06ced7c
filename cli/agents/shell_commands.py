"""What a shell command's text tells of the files that it changes.

The hook uses this, so it imports little.
"""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from hivenode.crdt import limits

_COMMAND_CHARS = 20_000
_HERE_DOCUMENT = r"""(?ms)<<-?\s*['"]?(\w{1,64}+)['"]?([^\n]{0,500}+)\n.*?(?:^[ \t]*+\1$|\Z)"""
# A comment, a redirection, a separator or a word. A quote that is never closed is a word that `shlex`
# refuses.
_TOKEN = (
    r"(?s)#[^\n]*|(?P<redirection>[\d&]?[<>]+[&|]?)|(?P<separator>[;&|()\n])"
    r"""|(?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>])+)"""
)
_PREFIXES = "sudo env time command nice nohup do then else if while ! {"
_SHELLS = ("bash", "sh", "zsh")
# These change every file that they are given, or with `cp` only the last.
_CHANGING = ("tee", "mv", "rm", "touch", "truncate", "cp", "git mv", "git rm")
_READING = (
    r"cat|head|tail|nl|less|bat|ls|tree|pwd|echo|printf|wc|e?grep|rg|ag|fd|file|stat|du|df|diff|cmp|which|type"
    r"|whoami|date|sleep|true|test|\[|jq|cut|tr|uniq|ps|sed|hivenode|for|done|fi"
    r"|git (?:status|log|diff|show|blame|grep|branch|rev-parse|ls-files|remote)"
)


class ShellCommand:
    """A command line that was run in a folder. What cannot be read is taken to change unknown files."""

    def __init__(self, text: str, folder: Path) -> None:
        # The files that it names as ones to change.
        self.written: list[Path] = []
        self.only_reads = len(text) <= _COMMAND_CHARS and not re.search(r"`|\$\(", text)
        # None after a `cd` to a place that only the shell knows.
        self._folder: Path | None = folder
        try:
            self._read(text)
        except (ValueError, RecursionError):
            self.only_reads = False

    def _read(self, text: str) -> None:
        # A `cd` lasts only until its shell or subshell ends.
        outer_folders = [self._folder]
        for words, outputs, end in _simple_commands(re.sub(_HERE_DOCUMENT, r"\2", text[:_COMMAND_CHARS])):
            self._note(outputs)
            while words and (words[0] in _PREFIXES.split() or re.match(r"\w+=", words[0])):
                del words[0]
            if words:
                self._read_program(words[0].rpartition("/")[2], words[1:])
            if end == "(":
                outer_folders.append(self._folder)
            elif end == ")" and outer_folders[1:]:
                self._folder = outer_folders.pop()
        self._folder = outer_folders[0]

    def _read_program(self, program: str, arguments: list[str]) -> None:
        if program == "git" and arguments:
            program, arguments = f"git {arguments[0]}", arguments[1:]
        names = [word for word in arguments if not word.startswith("-")]
        is_in_place = any(re.match(r"-[a-zA-Z0-9]*i|--in-place", word) for word in arguments)
        if program in _SHELLS and names and re.fullmatch("-l?c", arguments[0]):
            self._read(names[0])
        elif program in ("cd", "pushd", "popd"):
            self._folder = self._located(names[0]) if names else None
        elif program in ("sed", "perl") and is_in_place:
            # One of the names is the script.
            self._note([name for name in names if any(map(Path.is_file, self._paths(name)))])
        elif program in _CHANGING:
            self._note(names[-1:] if program == "cp" else names)
        elif not re.fullmatch(_READING, program):
            self.only_reads = False

    def _note(self, names: list[str]) -> None:
        names = [name for name in names[: limits.FILES] if not name.startswith("/dev/")]
        self.only_reads &= not names
        # A folder would overlap all that is in it.
        paths = (path for name in names if re.search(r"\w", name) for path in self._paths(name))
        self.written += (path for path in paths if not path.is_dir())

    def _located(self, name: str) -> Path | None:
        """None if only the shell knows where the name leads, as when it has a variable."""
        if re.search(r"[$`{~]", name):
            return None
        return Path(name) if name.startswith("/") else self._folder and self._folder / name

    def _paths(self, name: str) -> list[Path]:
        if (path := self._located(name)) is None:
            return []
        with suppress(OSError, ValueError):
            # This raises for a name that no file can have, such as a long script.
            path.exists()
            return list(islice(path.parent.glob(path.name), limits.FILES)) if "*" in name else [path]
        return []


def _simple_commands(text: str) -> Iterator[tuple[list[str], list[str], str]]:
    """Each command's words, the files that its output is sent to, and the separator that ends it."""
    words, outputs, redirection = list[str](), list[str](), ""
    for token in re.finditer(_TOKEN, text.replace("\\\n", " ") + "\n"):
        if token["separator"]:
            yield words, outputs, token["separator"]
            words, outputs = [], []
        elif token["word"] and not redirection:
            words += shlex.split(token["word"])
        elif token["word"] and ">" in redirection and not redirection.endswith("&"):
            outputs += shlex.split(token["word"])
        redirection = token["redirection"] or ""
