"""Reads a client's report of a tool call: which files it touches, and what it printed if it failed.

The hook uses this before every read and edit, so it imports little.
"""

import re
from contextlib import suppress
from itertools import islice
from os.path import realpath
from pathlib import Path
from typing import Any

from hivenode.crdt import limits
from hivenode.node.text.logs import condensed, error_lines, lines_of

EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "write_file", "replace")
_READING_TOOLS = ("Read", "read_file")
_SHELL_TOOLS = ("Bash", "run_shell_command")
# What `setup` has a client run the hook before. Codex reads files through its shell.
MATCHER = "Read|Edit|Write|MultiEdit|NotebookEdit|Bash|apply_patch"

_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"
# The commands that show or change the files that they name.
_FILE_COMMAND = (
    r"""(?:^|[;&|(\n]|\s-l?c\s+['"]?)[ \t]*"""
    r"(?:cat|sed|head|tail|nl|less|bat|awk|perl|tee|rm|mv|git (?:rm|mv))\s([^\n]*)|>\s*(\S+)"
)
_COMMAND_CHARS, _COMMAND_WORDS = 4_000, 60
_SHOWS_TEXT = r"(?:^|[;&|('\"]\s*)(?:rg|grep|hivenode|git (?:log|diff|show|blame|grep))\s"
_OUTPUT_CHARS, _ERROR_LINES = 20_000, 8
_CHANGES_FOLDER = r"(?:^|['\"(]\s*)cd\s+([^\s;&|]+)\s*(?:&&|;)"
_FAILED = r"(?im)^(?:process )?exit(?:ed with)? code:? (?!0\b)\d"
_SUCCEEDED = r"(?im)^(?:process )?exit(?:ed with)? code:? 0\b"


def text_in(fields: object, name: str) -> str | None:
    value = fields.get(name) if isinstance(fields, dict) else None
    return value.encode(errors="replace").decode() if isinstance(value, str) and value.strip() else None


class ToolCall:
    def __init__(self, given: dict[str, Any], folder: Path) -> None:
        self._given, self._folder = given, folder
        self._tool, arguments = given.get("tool_name"), given.get("tool_input")
        self._arguments: dict[str, Any] = arguments if isinstance(arguments, dict) else {}

    def input(self) -> str:
        """Its command or patch, or the text that it replaces."""
        edits = self._arguments.get("edits")
        parts = [self._arguments, *(edits if isinstance(edits, list) else ())]
        names = self._arguments if self._tool == "apply_patch" else ("command", "old_string")
        return "\n".join(filter(None, (text_in(part, name) for part in parts for name in names)))

    def edited(self) -> list[Path]:
        # Codex's models also pass a patch to the shell.
        if self._tool == "apply_patch" or (self._tool in _SHELL_TOOLS and "*** Begin Patch" in self.input()):
            return self._paths(re.findall(_PATCHED, self.input()))
        return self._named() if self._tool in EDITING_TOOLS else []

    def shell_edits(self) -> tuple[list[Path], bool]:
        """The files that a shell command names as ones to change, and whether it may have changed any."""
        if self._tool not in _SHELL_TOOLS:
            return [], False
        from hivenode.cli.agents.shell_commands import ShellCommand

        command = ShellCommand(self.input(), self._folder / (text_in(self._arguments, "dir_path") or ""))
        return self._paths(list(map(str, command.written))), not command.only_reads

    def read(self) -> list[Path]:
        """The files that it reads. Those that a shell command changes are here too."""
        if self._tool not in _SHELL_TOOLS:
            return self._named() if self._tool in _READING_TOOLS else []
        command = self.input()[:_COMMAND_CHARS]
        arguments = " ".join(map("".join, re.findall(_FILE_COMMAND, command)))
        words = re.findall(r"""'([^']*)'|"([^"]*)"|((?:\\ |[^\s;&|()<>'"])+)""", arguments)[:_COMMAND_WORDS]
        folder = self._folder.joinpath(*re.findall(_CHANGES_FOLDER, command)[:1])
        found: list[Path] = []
        for word in map("".join, words):
            with suppress(OSError, ValueError):
                path = folder / word.replace("\\ ", " ")
                named = path.parent.glob(path.name) if "*" in path.name else [path]
                found += filter(Path.is_file, islice(named, limits.FILES))
        return self._paths(list(map(str, found)))

    def error(self) -> str | None:
        """What it printed, if it failed or may have. Only Claude Code has an event of its own for failure."""
        if self._given.get("is_interrupt"):
            return None
        response = self._given.get("tool_response")
        if error := text_in(self._given, "error"):
            return error
        if isinstance(response, dict):
            output = text_in(response, "llmContent") or ""
            error = text_in(response.get("error"), "message") or text_in(response, "error")
            return f"{error or ''}\n{output}" if error or re.search(_FAILED, output) else None
        output = (text_in(self._given, "tool_response") or "") if self._tool in _SHELL_TOOLS else ""
        if re.search(_FAILED, output):
            return output
        # Codex may give a command's output without its status. Then only lines that report trouble count.
        if re.search(_SUCCEEDED, output) or self.read() or re.search(_SHOWS_TEXT, self.input()):
            return None
        return "\n".join(error_lines(lines_of(condensed(output, _OUTPUT_CHARS)), _ERROR_LINES)) or None

    def _named(self) -> list[Path]:
        names = (text_in(self._arguments, name) for name in ("file_path", "notebook_path", "absolute_path"))
        return self._paths([name for name in names if name][:1])

    def _paths(self, names: list[str]) -> list[Path]:
        # Before Python 3.13, `Path.resolve` raises for a link that leads to itself.
        paths = (self._folder / name.strip() for name in names[: limits.FILES])
        return [Path(realpath(path)) for path in paths if "\0" not in str(path)]
