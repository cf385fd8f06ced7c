"""Keeps a project private when its repository's remote changes, and with it the project's name.

The new name has no assignment, so its writes would go to the first hive. They cannot simply follow the old
name, because the folder may now hold another repository. So they are refused until the person chooses.
"""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hivenode.crdt.errors import HivenodeError
from hivenode.node.hives.reach import Reach
from hivenode.node.hives.registry import Hives
from hivenode.node.names.first_remote import folder_of_caller
from hivenode.node.repository import ROOT_PREFIX, name_of, nearest_top, root_name

_REMEMBERED_FOLDERS = 2_000

log = logging.getLogger(__name__)


class Renames:
    def __init__(self, hives: Hives) -> None:
        self._hives = hives
        self._home = hives.shared.home
        # The project that each repository had when it was last used, by its top folder.
        self._projects: dict[str, str] = {}
        with suppress(HivenodeError):
            self._projects = self._home.read(self._home.repositories_file, dict[str, str]) or {}
        # Pairs of a folder and a project that a caller chose, and that is not the folder's own.
        self._unrelated: set[tuple[str, str]] = set()

    async def notice(self, request: object, headers: Mapping[str, str], reach: Reach) -> None:
        """Call this before routing a request. It runs git only when a folder's project has changed."""
        project, folder = getattr(request, "project", None), folder_of_caller(request, headers)
        top = folder and nearest_top(folder)
        if not (project and top) or self._projects.get(top) == project or (top, project) in self._unrelated:
            return
        if not project.startswith(ROOT_PREFIX):
            found = await asyncio.to_thread(name_of, Path(top))
            if found is None or found.name != project:
                if len(self._unrelated) >= _REMEMBERED_FOLDERS:
                    self._unrelated.clear()
                self._unrelated.add((top, project))
                return
        first, earlier = self._hives.first.id, self._projects.get(top)
        if earlier and reach.hive_of(earlier) != first and reach.hive_of(project) == first:
            # The same first commit shows that this is the same repository, with its first remote.
            if earlier.startswith(ROOT_PREFIX) and await asyncio.to_thread(root_name, Path(top)) == earlier:
                self._hives.follow_rename(first, earlier, project)
            self._hives.await_choice(project, unless_assigned=True)
        self._projects.pop(top, None)
        self._projects = dict([*self._projects.items(), (top, project)][-_REMEMBERED_FOLDERS:])
        try:
            self._home.write(self._home.repositories_file, self._projects)
        except OSError as error:
            log.warning("%s cannot be written: %s", self._home.repositories_file, error)
