"""Which folders this node follows."""

import asyncio
import hashlib
import logging
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node.folders.following import READER, FollowedFolder
from hivenode.node.home.layout import Home
from hivenode.node.passages.library import PassageLibrary

_MOST_FOLDERS = 64

log = logging.getLogger(__name__)


class _Saved(msgspec.Struct):
    path: str
    project: str | None = None


class Folders:
    def __init__(self, home: Home, library: PassageLibrary) -> None:
        self._home, self._library = home, library
        self.followed: dict[Path, FollowedFolder] = {}
        self._tasks: dict[Path, asyncio.Task[None]] = {}
        self._changing = asyncio.Lock()
        try:
            saved = home.read(home.folders_file, list[_Saved]) or []
        except HivenodeError:
            log.warning("%s is damaged, so no folder is followed until it is added again", home.folders_file)
            saved = []
        for each in saved:
            self._open(Path(each.path), each.project)

    def _open(self, path: Path, project: str | None) -> FollowedFolder:
        index = self._library.new_index(hashlib.sha256(bytes(path)).hexdigest()[:16], path, READER)
        self.followed[path] = FollowedFolder(path, project, index, self._library)
        return self.followed[path]

    def start(self) -> None:
        for path, folder in self.followed.items():
            if path not in self._tasks:
                self._tasks[path] = asyncio.create_task(folder.run())

    async def stop(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def add(self, path: Path, project: str | None) -> FollowedFolder:
        """Follow a folder, or tie one that is followed to another project. Returns once it is searchable."""
        async with self._changing:
            is_new = path not in self.followed
            if is_new:
                self._require_addable(path)
            folder = self._open(path, project) if is_new else self.followed[path]
            earlier_project, folder.project = folder.project, project
            try:
                await folder.refresh()
                if folder.problem and is_new:
                    raise _not_followed(folder)
                if is_new or project != earlier_project:
                    self._save(self.followed.values())
            except (HivenodeError, OSError):
                folder.project = earlier_project
                if is_new:
                    await self._library.drop(self.followed.pop(path).index)
                raise
            self.start()
            return folder

    def _require_addable(self, path: Path) -> None:
        # Unlike `Path.exists`, this does not raise for a name that is too long or a folder that is closed.
        if not os.path.exists(path):  # noqa: PTH110
            raise HivenodeError("not_found", f"{path} is not a folder; check the path")
        if not path.is_dir():
            raise HivenodeError(
                "invalid", f"{path} is not a folder; name its folder, or use `hivenode import`"
            )
        if path.is_relative_to(self._home.path.resolve()):
            raise HivenodeError("invalid", f"{path} is part of the node's own home; name a folder of notes")
        if len(self.followed) >= _MOST_FOLDERS:
            raise HivenodeError(
                "too_large", f"a node follows {_MOST_FOLDERS} folders at most; remove one first"
            )
        for other in self.followed:
            if path.is_relative_to(other) or other.is_relative_to(path):
                raise HivenodeError(
                    "conflict",
                    f"{other} is followed already, and its notes would be found twice; remove it first with "
                    "`hivenode source remove`",
                )

    async def remove(self, path: Path) -> None:
        async with self._changing:
            if path not in self.followed:
                raise HivenodeError(
                    "not_found", f"{path} is not followed; `hivenode source list` says what is"
                )
            self._save(folder for folder in self.followed.values() if folder.path != path)
            folder = self.followed.pop(path)
            if task := self._tasks.pop(path, None):
                task.cancel()
                await asyncio.wait([task])
            await self._library.drop(folder.index)

    def _save(self, folders: Iterable[FollowedFolder]) -> None:
        self._home.write(self._home.folders_file, [_Saved(str(each.path), each.project) for each in folders])


def _not_followed(folder: FollowedFolder) -> HivenodeError:
    message = f"{folder.path} is not followed, because {folder.problem}"
    if folder.is_unwritten:
        return HivenodeError("unavailable", f"{message}; check the disk")
    return HivenodeError("invalid", message)
