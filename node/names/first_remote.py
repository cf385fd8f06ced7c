"""A repository's memories follow it when it gains its first remote.

Until then its project is `git:ROOT`, and afterwards it is `host/team/app`. When a caller works in a folder
with the new name, and the hive has memories under the old one, the node signs a project alias from the old
name to the new. The alias syncs like any other entry.

Forks and copies of a template share a first commit, so these rules keep them apart:

- A `git:` name is aliased in this way at most once. That includes an alias that a person has since removed.
- A clone of a local folder does not take the name, unless both have the same remote.
- Nor does a clone of the remote, on a device that wrote the memories: they came from another folder there.
- A scoped token never causes an alias, because that would widen its scope.
"""

import asyncio
import logging
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.names.aliases import alias_subject
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import UNBOUNDED, Scope
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.names.aliases import write_alias
from hivenode.node.repository import (
    FOLDER_HEADER,
    ROOT_PREFIX,
    ProjectName,
    git,
    name_of,
    remote_name,
    root_name,
)
from hivenode.node.schema.fields import WriteFields
from hivenode.node.schema.hooks import Hook
from hivenode.node.search.index import Index

# A hook has two seconds in all. Work that takes longer goes on in the background, for later calls.
_HOOK_WAIT_SECONDS, _WAIT_SECONDS = 0.7, 5
# A folder is looked at again after this long, since it may be on another branch by then.
_LOOK_AGAIN_SECONDS = 600
_REMEMBERED_FOLDERS = 1_000
_ROOT_NAME = re.compile(f"{ROOT_PREFIX}[0-9a-f]{{16}}")
_WRITE_FIELDS = WriteFields(agent="hivenode", channel="sense", why="the repository gained its first remote")

log = logging.getLogger(__name__)


class _RenameCheck(NamedTuple):
    """One check of whether a folder's repository had an earlier name. It runs as a background task."""

    task: asyncio.Task[None]
    started: float
    # How many `git:` projects the hive had. A new one is a reason to look again.
    projects: int


class FirstRemotes:
    """Watches requests for a repository that has gained its first remote, and aliases its old name."""

    def __init__(self, hive: ScopedHive, index: Index) -> None:
        self._hive = hive
        self._index = index
        # The latest check of each (project, folder).
        self._looks: dict[tuple[str, str], _RenameCheck] = {}
        self._has_waited_for_the_index = False
        # Called with the old name and the new, just before the alias is signed. False prevents that.
        self.on_rename: Callable[[str, str], bool] = lambda old, new: True

    async def follow(self, request: object, headers: Mapping[str, str], scope: Scope) -> None:
        """Alias the old name of the request's project, if it has one. Call this before answering.

        It usually runs no git, and it never fails the request.
        """
        project = getattr(request, "project", None)
        if scope is not UNBOUNDED or not project or project.startswith(ROOT_PREFIX):
            return
        if not (folder := folder_of_caller(request, headers)):
            return
        started, patience = (
            time.monotonic(),
            _HOOK_WAIT_SECONDS if isinstance(request, Hook) else _WAIT_SECONDS,
        )
        if not self._has_waited_for_the_index:
            # A node that has just started has yet to index its newest memories.
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await self._index.caught_up()
            self._has_waited_for_the_index = True
        if not (projects := len(self._index.projects_without_a_remote())):
            return
        look, now = self._looks.get((project, folder)), time.monotonic()
        if look is None or (
            look.task.done() and (look.projects != projects or now - look.started > _LOOK_AGAIN_SECONDS)
        ):
            if len(self._looks) >= _REMEMBERED_FOLDERS:
                self._looks = {key: each for key, each in self._looks.items() if not each.task.done()}
            look = _RenameCheck(asyncio.create_task(self._look(project, folder)), now, projects)
            self._looks[project, folder] = look
        if not look.task.done():
            await asyncio.wait([look.task], timeout=max(0, min(started, look.started) + patience - now))

    async def _look(self, project: str, folder: str) -> None:
        try:
            unclaimed = self._unclaimed()
            old = (
                await asyncio.to_thread(_earlier_name, Path(folder), project, unclaimed)
                if unclaimed
                else None
            )
            if old and self.on_rename(old, project):
                await self._hive.write(_WRITE_FIELDS, partial(self._alias, old, project))
        except HivenodeError as error:
            log.warning("the memories of the repository in %s cannot follow it yet: %s", folder, error)
        except Exception:
            log.exception("the repository in %s could not be read", folder)

    def _unclaimed(self) -> dict[str, bool]:
        """The `git:` projects that never had an alias, and whether this device wrote in each."""
        samples, own_key = self._index.projects_without_a_remote(), self._hive.device
        with self._hive.reading() as reader:
            views = {
                name: reader.get(memory)
                for name, memory in samples.items()
                if _ROOT_NAME.fullmatch(name) and not _was_aliased(reader, name)
            }
        return {
            name: bool(view and any(voice.device == own_key for voice in view.belief.voices))
            for name, view in views.items()
        }

    def _alias(self, old: str, project: str, writer: GuardedWriter) -> None:
        # If a person has aliased other names to the old one, any further change is left to that person.
        if not _was_aliased(writer.reader, old) and writer.reader.project_aliases.group(old) == {old}:
            write_alias(writer, "project", old, project)


def folder_of_caller(request: object, headers: Mapping[str, str]) -> str | None:
    """The folder that the caller works in. A hook names it in the request, and other callers in a header."""
    try:
        folder = getattr(request, "worktree", None) or os.fsdecode(
            bytes.fromhex(headers.get(FOLDER_HEADER, ""))
        )
    except ValueError:
        return None
    return folder if folder.startswith("/") and "\0" not in folder else None


def _was_aliased(reader: ScopedReader, name: str) -> bool:
    return reader.was_ever_written(alias_subject(reader.hive_id, "project", name))


def _earlier_name(folder: Path, project: str, unclaimed: Mapping[str, bool]) -> str | None:
    """The unclaimed name that the folder had before its remote. The cheapest checks come first."""
    commits = "".join(f"{name.removeprefix(ROOT_PREFIX)}\n" for name in unclaimed)
    if "commit" not in git(folder, "cat-file", "--batch-check=%(objecttype)", stdin=commits):
        return None
    # The caller's project may come from HIVENODE_PROJECT or a setting, which says nothing about the folder.
    name = ProjectName(project, "remote")
    if name_of(folder) != name:
        return None
    old = root_name(folder)
    if old is None or old not in unclaimed:
        return None
    if source := _cloned_from(folder):
        if remote_name(source) == project and unclaimed[old]:
            return None
        original = Path(source.removeprefix("file://").rstrip("/").removesuffix("/.git"))
        if original.is_absolute() and (original / ".git").exists() and name_of(original) != name:
            return None
    return old


def _cloned_from(folder: Path) -> str | None:
    """The address that the repository was cloned from, for as long as git's log of HEAD keeps it."""
    for common in git(folder, "rev-parse", "--git-common-dir"):
        with suppress(OSError), (folder / common / "logs" / "HEAD").open(errors="replace") as reflog:
            return reflog.readline().rstrip("\n").partition("\tclone: from ")[2] or None
    return None
