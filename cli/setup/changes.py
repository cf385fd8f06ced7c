"""Changes another program's settings file in a way that can be undone exactly.

A `FileChange` has two functions over the file's text: one adds hivenode's parts, and one removes them.
`FileChanges.plan` works out the new text without writing anything, so that `setup` can show it first.
`FileChanges.apply` then replaces the file atomically, and keeps an `_Undo` record for it in the home.

The record has a digest of the file as hivenode left it, and the lines that the change displaced. That gives
two ways to undo the change:

- If the digest still matches, the displaced lines are put back, which restores the file byte for byte. A file
  that hivenode created is deleted.
- If the file has been edited since, or the record is lost, only hivenode's own parts are taken out.

The record also names the client's own settings that hivenode added, such as a time-out, so that one which the
user chose is never removed.
"""

import difflib
import hashlib
import os
import stat
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from hivenode.cli.installation import program as program
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION
from hivenode.node.home.files import sync_stream
from hivenode.node.home.layout import Home

_BOM = "\ufeff"


class ClientSetting(NamedTuple):
    """One of a client's own settings.

    hivenode adds it only if the user has not set it, and removes it only if hivenode added it.
    """

    name: str
    what: str
    # Whether it lets the client call the tools without asking, which the user can decline.
    allows_tools: bool
    is_set: Callable[[str], bool]
    add: Callable[[str], str]
    remove: Callable[[str], str]


class FileChange(NamedTuple):
    """What hivenode adds to one file, and how to take that out again."""

    file: Path
    what: str
    # Both take and give text with LF endings, and raise ValueError for one that they cannot read.
    # `add` also brings up to date whatever an earlier `add` left.
    add: Callable[[str], str]
    remove: Callable[[str], str]
    mode: int = 0o600
    settings: Sequence[ClientSetting] = ()


class _Undo(msgspec.Struct):
    """The record of the last change to one file."""

    # The SHA-256 of the file as hivenode left it.
    digest: str
    # Each (start, end, earlier text) says what a range of lines replaced. None means that there was no file.
    lines: list[tuple[int, int, str]] | None
    # The names of the settings that hivenode added, as opposed to those that the user had.
    added: list[str] = []
    # Whether the user let the client call the tools without asking.
    allows_tools: bool = True
    # The release and the installed command that made the change. Release 0.1.0 recorded neither.
    release: str | None = None
    program: str | None = None


class PlannedEdit(NamedTuple):
    change: FileChange
    # The file's text before and after the edit. None stands for no file.
    old: str | None
    new: str | None
    # The record to keep once the edit is applied, or None for a removal.
    undo: _Undo | None
    # What the step does to the file, in words for the user.
    summary: str


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _edited(text: str, edit: Callable[[str], str]) -> str:
    """Apply an edit that expects LF endings to a text, and keep the text's BOM and line endings."""
    is_crlf = 0 < text.count("\n") == text.count("\r\n")
    plain = text.removeprefix(_BOM)
    new = edit(plain.replace("\r\n", "\n") if is_crlf else plain)
    return _BOM * text.startswith(_BOM) + (new.replace("\n", "\r\n") if is_crlf else new)


def _displaced(new: str, base: str) -> list[tuple[int, int, str]]:
    """The replacements of line ranges that turn `new` back into `base`."""
    ours, theirs = new.splitlines(keepends=True), base.splitlines(keepends=True)
    opcodes = difflib.SequenceMatcher(None, ours, theirs).get_opcodes()
    return [(a, b, "".join(theirs[c:d])) for tag, a, b, c, d in opcodes if tag != "equal"]


def _added_settings(change: FileChange, undo: _Undo | None) -> list[ClientSetting]:
    return [setting for setting in change.settings if undo and setting.name in undo.added]


def _without(change: FileChange, text: str | None, undo: _Undo | None) -> str | None:
    """The file as it would be without hivenode, where None stands for no file."""
    if text is None:
        return None
    if undo is None or undo.digest != _digest(text):
        rest = text
        for edit in (*(setting.remove for setting in _added_settings(change, undo)), change.remove):
            rest = _edited(rest, edit)
        return rest if rest.strip() or rest == text else None
    if undo.lines is None:
        return None
    lines = text.splitlines(keepends=True)
    for start, end, earlier in reversed(undo.lines):
        lines[start:end] = [earlier]
    return "".join(lines)


def _removal(change: FileChange, old: str | None, undo: _Undo | None) -> PlannedEdit:
    parts = [change.what, *(setting.what for setting in _added_settings(change, undo))]
    return PlannedEdit(change, old, _without(change, old, undo), None, f"remove {'; '.join(parts)}")


def _addition(change: FileChange, old: str | None, undo: _Undo | None, *, allows_tools: bool) -> PlannedEdit:
    new = _edited(old or "", change.add)
    # `base` is what an undo will restore: the file before the first setup, even if it had an entry of the
    # user's under our name. Entries that are already exactly ours are left out of it. They came from a setup
    # whose record is lost, as when the home was made again.
    base = _without(change, old, undo) if undo or new == old else old
    parts = [f"{'update' if undo else 'add'} {change.what}"] if new != old else []
    added = []
    for setting in change.settings:
        is_ours = undo is not None and setting.name in undo.added
        if setting.allows_tools and not allows_tools:
            if is_ours and (withdrawn := _edited(new, setting.remove)) != new:
                new = withdrawn
                parts.append(f"remove {setting.what}")
        elif not setting.is_set(new.removeprefix(_BOM)):
            new = _edited(new, setting.add)
            parts.append(f"add {setting.what}")
            added.append(setting.name)
        elif is_ours:
            added.append(setting.name)
    lines = None if base is None else _displaced(new, base)
    record = _Undo(_digest(new), lines, added, allows_tools, VERSION, program("hivenode"))
    return PlannedEdit(change, old, new, record, "; ".join(parts))


class FileChanges:
    """Plans and applies changes to files, and keeps their undo records in one home."""

    def __init__(self, home: Home) -> None:
        self._home = home
        try:
            self._undos = home.read(home.setup_file, dict[str, _Undo]) or {}
        except HivenodeError:
            # A damaged home must not keep anyone from disconnecting. Our parts can be found without it.
            self._undos = {}

    def plan(self, change: FileChange, *, removes: bool, allows_tools: bool | None = None) -> PlannedEdit:
        """Work out the edit that makes a change, or with `removes` undoes it. Nothing is written.

        If `allows_tools` is None, the user's last choice stands, and at first the tools are allowed.
        """
        undo = self._undos.get(str(change.file))
        if allows_tools is None:
            allows_tools = undo is None or undo.allows_tools
        try:
            old = change.file.read_bytes().decode() if change.file.exists() else None
            if removes:
                return _removal(change, old, undo)
            return _addition(change, old, undo, allows_tools=allows_tools)
        except (ValueError, RecursionError, OSError) as error:
            raise HivenodeError(
                "invalid",
                f"{change.file} cannot be read ({error}); correct it, and run this again. Nothing was "
                f"changed",
            ) from None

    def is_in_place(self, change: FileChange) -> bool:
        """Whether this home made a change, and the file still names hivenode. Nothing is parsed."""
        try:
            return str(change.file) in self._undos and b"hivenode" in change.file.read_bytes()
        except OSError:
            return False

    def is_outdated(self, change: FileChange) -> bool:
        """Whether another release, or an installation that is gone, left something that would now differ.

        The user's own edits to what this release wrote do not count, nor does a file that they have cleared.
        """
        undo = self._undos.get(str(change.file))
        if undo is None or (undo.release == VERSION and undo.program and Path(undo.program).exists()):
            return False
        step = self.plan(change, removes=False)
        return step.old is not None and _edited(step.old, change.remove) != step.old != step.new

    def apply(self, step: PlannedEdit) -> None:
        # Dotfiles are often links into a repository.
        file = step.change.file.resolve()
        if step.new is None:
            file.unlink(missing_ok=True)
        elif step.new != step.old:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f".{file.name}.hivenode")
            with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                stream.write(step.new.encode())
                sync_stream(stream)
            draft.chmod(stat.S_IMODE(file.stat().st_mode) if file.exists() else step.change.mode)
            draft.replace(file)
        self._undos.pop(str(step.change.file), None)
        self._undos |= {str(step.change.file): step.undo} if step.undo else {}
        if self._home.path.is_dir():
            self._home.write(self._home.setup_file, self._undos)
