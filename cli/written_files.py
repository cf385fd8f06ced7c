"""Keeps some files up to date in a folder in which a person may keep their own.

The caller's manifest has the hash of each file as it was written. Only a file that still has that hash is
ever replaced or deleted. New hashes are saved before their files are written, so a run that is killed leaves
no file that the next one would take for a person's.
"""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_DRAFT = ".hivenode-draft"

# The hashes that each file may have, by its path. It has two while it is being replaced.
Hashes = dict[str, list[str]]


class Step(NamedTuple):
    path: str
    # None stands for no file.
    old: bytes | None
    new: bytes | None


class Obstructed(Exception):
    """A folder, a link or a file that is not ours is where a file or its folder should be."""


class Edited(Exception):
    """The file is not as it was written."""


def file_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def step_for(folder: Path, hashes: Hashes, path: str, new: bytes | None) -> Step:
    """Look at what a path holds now. Raises Obstructed or Edited if that must not be touched."""
    file = folder.resolve() / path
    if file.resolve() != file or file.is_dir() or file.parent.is_file() or Path(path).is_absolute():
        raise Obstructed
    old = file.read_bytes() if file.exists() else None
    if old is not None and old != new and file_hash(old) not in hashes.get(path, ()):
        raise Edited
    return Step(path, old, new)


def take_steps(folder: Path, hashes: Hashes, steps: Sequence[Step], save_hashes: Callable[[], None]) -> None:
    draft = folder / _DRAFT
    draft.unlink(missing_ok=True)
    if not steps:
        return
    for path, _, new in steps:
        hashes[path] = hashes.get(path, []) + ([] if new is None else [file_hash(new)])
    save_hashes()
    for path, old, new in steps:
        if new is None:
            _delete(folder, path)
            del hashes[path]
            continue
        if new != old:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            draft.touch(mode=0o600)
            draft.write_bytes(new)
            draft.replace(folder / path)
        hashes[path] = [file_hash(new)]
    save_hashes()


def _delete(folder: Path, path: str) -> None:
    (folder / path).unlink(missing_ok=True)
    # A folder's name can be a forgotten page's domain.
    with suppress(OSError):
        for parent in Path(path).parents[:-1]:
            (folder / parent).rmdir()
