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
_HERE_DOCUMENT = r"""(?ms)<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)"""
_SEPARATORS = frozenset(";&|()\n")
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
        self.only_reads = len(text) <= _COMMAND_CHARS
        self._folder = folder
        try:
            self._read(text)
        except (ValueError, RecursionError):
            self.only_reads = False

    def _read(self, text: str) -> None:
        for words in _simple_commands(re.sub(_HERE_DOCUMENT, r"\2", text[:_COMMAND_CHARS])):
            while at := next((at + 1 for at, word in enumerate(words[:-1]) if word in (">", ">>", "&>")), 0):
                self._note([words[at]])
                # A number before the sign says which output goes there.
                start = at - 2 if at > 1 and words[at - 2].isdecimal() else at - 1
                del words[start : at + 1]
            while words and (words[0] in _PREFIXES.split() or re.match(r"\w+=", words[0])):
                del words[0]
            if words:
                self._read_program(words[0].rpartition("/")[2], words[1:])

    def _read_program(self, program: str, arguments: list[str]) -> None:
        if program == "git" and arguments:
            program, arguments = f"git {arguments[0]}", arguments[1:]
        names = [word for word in arguments if not word.startswith("-")]
        is_in_place = any(re.match(r"-[a-zA-Z0-9]*i|--in-place", word) for word in arguments)
        if program in _SHELLS and names and re.fullmatch("-l?c", arguments[0]):
            self._read(names[0])
        elif program == "cd":
            self._folder = self._folder.joinpath(*names[:1])
        elif program in ("sed", "perl") and is_in_place:
            # One of the names is the script.
            self._note([name for name in names if any(map(Path.is_file, self._paths(name)))])
        elif program in _CHANGING:
            self._note(names[-1:] if program == "cp" else names)
        elif not re.fullmatch(_READING, program):
            self.only_reads = False

    def _note(self, names: list[str]) -> None:
        names = [name for name in names if not name.startswith("/dev/")]
        self.only_reads &= not names
        # A folder would overlap all that is in it, and only the shell knows what a variable holds.
        paths = (path for name in names if not re.search(r"[$`{~]|^\W*$", name) for path in self._paths(name))
        self.written += (path for path in paths if not path.is_dir())

    def _paths(self, name: str) -> list[Path]:
        path = self._folder / name
        with suppress(OSError, ValueError):
            # This raises for a name that no file can have, such as a long script.
            path.exists()
            return list(islice(path.parent.glob(path.name), limits.FILES)) if "*" in name else [path]
        return []


def _simple_commands(text: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(text.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    for word in (*lexer, ";"):
        if word and _SEPARATORS.issuperset(word):
            if words and not words[0].startswith("#"):
                yield words
            words = []
        else:
            words.append(word)
