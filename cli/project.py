"""Finds the project that a folder belongs to, and its worktree.

A project is one name for a repository, across its worktrees, clones and machines.
"""

import os
from pathlib import Path

from hivenode.crdt.limits import PATH_CHARS
from hivenode.node.repository import git, name_of

# Where this process found each project. Calls to the node pass that on, so that the node can tell when a
# repository's name changes, as it does with its first remote.
_FOLDERS: dict[str, Path] = {}


def current_project(chosen: str | None = None, folder: Path = Path()) -> str | None:
    """The chosen project, or else the folder's. `.` is the folder's too, if the folder has one."""
    if chosen not in (None, "."):
        return chosen
    return os.environ.get("HIVENODE_PROJECT") or project_in(folder) or chosen


def named_project(typed: str | None) -> str | None:
    """For an option that covers every project unless it is given."""
    return typed and current_project(typed)


def project_in(folder: Path) -> str | None:
    """The project that a folder's repository has, whatever the environment says."""
    if found := name_of(folder):
        _FOLDERS[found.name] = folder.absolute()
    return found.name if found else None


def folder_of(project: str | None) -> Path | None:
    """The folder in which this process found a project."""
    return _FOLDERS.get(project) if isinstance(project, str) else None


def worktree_of(folder: Path) -> tuple[Path, str | None]:
    """The top of the worktree around a folder, or else the folder itself; and its branch."""
    top = git(folder, "rev-parse", "--show-toplevel")
    branch = git(folder, "branch", "--show-current") if top else []
    return Path(os.path.realpath(top[0] if top else folder)), next(iter(branch), None)


def worktree_field(folder: Path = Path()) -> str | None:
    """A folder as a request's `worktree`, or None if it has been deleted or its name cannot be sent."""
    try:
        name = str(folder.absolute()).encode().decode()
    except (OSError, UnicodeError):
        return None
    return name if len(name) <= PATH_CHARS else None
