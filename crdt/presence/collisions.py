"""Which sessions are editing the same worktree or the same files."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from hivenode.crdt.presence.beats import PresentSession

WHOLE_REPOSITORY = "."


class Collision(NamedTuple):
    one: PresentSession
    other: PresentSession
    shares_worktree: bool
    files: list[str]


def shares_worktree(one: PresentSession, other: PresentSession) -> bool:
    worktree = one.activity.worktree
    return bool(worktree) and (one.device, worktree) == (other.device, other.activity.worktree)


class _WorkingSet:
    """The paths that one session is editing, and every folder that encloses one of them."""

    def __init__(self, present: PresentSession) -> None:
        self.present = present
        self.paths = set(present.activity.files)
        # Most paths share their folder with others, so each folder's own folders are listed only once.
        nearest = {path.rpartition("/")[0] for path in self.paths}
        self.enclosing = {folder for each in nearest for folder in _with_folders_above(each)}

    def covers(self, other: "_WorkingSet") -> set[str]:
        """The paths of this set that the other also has, or that are folders above one of the other's."""
        return self.paths & other.paths | self.paths & other.enclosing


def _with_folders_above(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield WHOLE_REPOSITORY


def collisions(
    sessions: Sequence[PresentSession], name_of: Callable[[str], str], only: PresentSession | None = None
) -> Iterator[Collision]:
    """Each pair of editing sessions in one project that share a worktree or files.

    `name_of` gives one name for all of a project's aliases. With `only`, just that session's collisions are
    given, and it is `one` in each.
    """
    projects: dict[str | None, list[PresentSession]] = {}
    for present in sessions:
        if present.activity.mutation:
            project = present.activity.project
            projects.setdefault(project and name_of(project), []).append(present)
    for project, editing in projects.items():
        if only and not any(present is only for present in editing):
            continue
        sets = list(map(_WorkingSet, editing))
        own = [each for each in sets if each.present is only]
        pairs = ((a, b) for a in own for b in sets if a is not b) if only else combinations(sets, 2)
        for a, b in pairs:
            is_shared = shares_worktree(a.present, b.present)
            # With no project, equal paths in two folders are not the same file.
            files = sorted(a.covers(b) | b.covers(a)) if project or is_shared else []
            if is_shared or files:
                yield Collision(a.present, b.present, is_shared, files)
