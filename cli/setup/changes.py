"""A change to one file, which can be undone exactly.

The home keeps the lines that each change displaced. If the file is still as it was left, those restore it
byte for byte. If it has been edited since, only hivenode's own parts are taken out.
"""

import difflib
import hashlib
import os
import stat
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home import Home

_BOM = "\ufeff"


class Change(NamedTuple):
    file: Path
    what: str
    # Both take and give text with LF endings, and raise ValueError for one that they cannot read.
    # `add` is given the text without hivenode's parts, and the text as it is.
    add: Callable[[str, str], str]
    remove: Callable[[str], str]
    mode: int = 0o600


class _Undo(msgspec.Struct):
    digest: str
    # (first line, end line, earlier text), or None if the file did not exist.
    lines: list[tuple[int, int, str]] | None


class Step(NamedTuple):
    change: Change
    # None stands for no file.
    old: str | None
    new: str | None
    undo: _Undo | None


def program(name: str) -> str:
    """The absolute path of one of this installation's commands."""
    folders = [Path(sys.argv[0]).absolute().parent, Path(sysconfig.get_path("scripts"))]
    found = next((folder / name for folder in folders if (folder / name).is_file()), None)
    if found is None:
        raise HivenodeError("not_found", f"`{name}` is not beside this command; install hivenode again")
    return str(found)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _edited(text: str, edit: Callable[[str], str]) -> str:
    """Its BOM and its line endings stay."""
    is_crlf = 0 < text.count("\n") == text.count("\r\n")
    plain = text.removeprefix(_BOM)
    new = edit(plain.replace("\r\n", "\n") if is_crlf else plain)
    return _BOM * text.startswith(_BOM) + (new.replace("\n", "\r\n") if is_crlf else new)


class Changes:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._undos = home.read(home.setup_file, dict[str, _Undo]) or {}

    def plan(self, change: Change, *, removes: bool) -> Step:
        try:
            old = change.file.read_bytes().decode() if change.file.exists() else None
            base = self._without(change, old)
            undo = self._undos.get(str(change.file))
            # What was there before the first setup comes back, even an entry of the user's under our name.
            base = base if removes or undo else old
            source = base if undo and undo.digest == _digest(old or "") else old
            new = (
                base if removes else _edited(source or "", lambda text: change.add(change.remove(text), text))
            )
        except (ValueError, RecursionError) as error:
            raise HivenodeError(
                "invalid",
                f"{change.file} cannot be read ({error}); correct it, and run this again. Nothing was "
                f"changed",
            ) from None
        if removes or new is None:
            return Step(change, old, new, None)
        ours, theirs = new.splitlines(keepends=True), (base or "").splitlines(keepends=True)
        opcodes = difflib.SequenceMatcher(None, ours, theirs).get_opcodes()
        lines = [(a, b, "".join(theirs[c:d])) for tag, a, b, c, d in opcodes if tag != "equal"]
        return Step(change, old, new, _Undo(_digest(new), None if base is None else lines))

    def _without(self, change: Change, text: str | None) -> str | None:
        undo = self._undos.get(str(change.file))
        if text is None or (undo and undo.digest == _digest(text) and undo.lines is None):
            return None
        if undo is None or undo.digest != _digest(text):
            rest = _edited(text, change.remove)
            return rest if rest.strip() or rest == text else None
        lines = text.splitlines(keepends=True)
        for start, end, earlier in reversed(undo.lines or []):
            lines[start:end] = [earlier]
        return "".join(lines)

    def apply(self, step: Step) -> None:
        # Dotfiles are often links into a repository.
        file = step.change.file.resolve()
        if step.new is None:
            file.unlink(missing_ok=True)
        elif step.new != step.old:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f".{file.name}.hivenode")
            with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                stream.write(step.new.encode())
                stream.flush()
                os.fsync(stream.fileno())
            draft.chmod(stat.S_IMODE(file.stat().st_mode) if file.exists() else step.change.mode)
            draft.replace(file)
        self._undos.pop(str(step.change.file), None)
        self._undos |= {str(step.change.file): step.undo} if step.undo else {}
        if self._home.path.is_dir():
            self._home.write(self._home.setup_file, self._undos)
