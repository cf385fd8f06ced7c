"""Asking git what a repository is called.

A repository is named after its remote, such as `example.com/team/app`. Until it has one it is named after its
first commit, such as `git:3f2a9c0d1e4b5a67`. Hooks import this module, so it uses only the standard library.
"""

import re
import subprocess
from contextlib import suppress
from os.path import realpath
from pathlib import Path
from typing import Literal, NamedTuple

ROOT_PREFIX = "git:"
# In a call to the node, this header holds the path, in hex, where the request's project was found.
FOLDER_HEADER = "Hivenode-Folder"

_REMOTE = re.compile(r"(?:[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/]+?)(?::\d*)?/|(?:[^/@]*@)?([^/:]+):(?!//))(.+)")
# Clones of clones are followed this far.
_LOCAL_HOPS = 4


class ProjectName(NamedTuple):
    name: str
    source: Literal["setting", "remote", "root"]


class RepositorySettings(NamedTuple):
    """What a repository's git settings ask of hivenode."""

    is_enabled: bool
    keeps_conversations: bool
    home: str | None


def settings_of(folder: Path) -> RepositorySettings:
    lines = git(folder, "config", "--get-regexp", r"^hivenode\.(enabled|conversations|home)$")
    config = dict(line.removeprefix("hivenode.").split(" ", 1) for line in lines if " " in line)
    enabled, conversations = (
        config.get(name, "").lower() not in ("false", "no", "off", "0")
        for name in ("enabled", "conversations")
    )
    home = config.get("home")
    # A relative path starts at the top of the worktree, wherever the command runs.
    return RepositorySettings(enabled, conversations, home and str(top_of(folder) / Path(home).expanduser()))


def top_of(folder: Path) -> Path:
    """The top of the worktree around a folder, or else the folder itself."""
    return Path(realpath(next(iter(git(folder, "rev-parse", "--show-toplevel")), str(folder))))


def name_of(folder: Path, hops: int = _LOCAL_HOPS) -> ProjectName | None:
    """The name of the project that a folder is in, and where that name came from.

    It is None outside a repository, and in one that has neither a remote nor a commit.
    """
    lines = git(folder, "config", "--get-regexp", r"^(hivenode\.project|remote\..*\.url)$")
    config = dict(line.split(" ", 1) for line in lines if " " in line)
    if name := config.pop("hivenode.project", None):
        return ProjectName(name, "setting")
    url = config.get("remote.origin.url") or next((config[key] for key in sorted(config)), None)
    if url and (name := remote_name(url)):
        return ProjectName(name, "remote")
    # A clone of a local folder belongs to that folder's project.
    source = _local_folder(folder, url) if url and hops else None
    if source and (inherited := name_of(source, hops - 1)):
        return inherited
    return ProjectName(name, "root") if (name := root_name(folder)) else None


def _local_folder(folder: Path, url: str) -> Path | None:
    path = Path(url.removeprefix("file://"))
    if not path.is_absolute():
        # Git reads a relative path from the top of the worktree, wherever the command runs.
        path = top_of(folder) / path
    return path if path.is_dir() else None


def root_name(folder: Path) -> str | None:
    """A repository's name from its first commit. This reads the whole history, which can take seconds."""
    roots = git(folder, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
    return f"{ROOT_PREFIX}{roots[0][:16]}" if roots else None


def remote_name(url: str) -> str | None:
    """`git@Host:Team/App.git` and `https://user:secret@host/team/app` are both `host/team/app`."""
    match = _REMOTE.fullmatch(url.strip().lower())
    if match is None or url.startswith("file:"):
        return None
    return f"{match[1] or match[2]}/{match[3].partition('?')[0].strip('/').removesuffix('.git')}"


def git(folder: Path, *arguments: str, stdin: str | None = None) -> list[str]:
    """The lines that git prints, or none if it fails."""
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, input=stdin, capture_output=True, text=True, errors="replace"
        )
    except OSError:
        return []
    return done.stdout.splitlines() if done.returncode == 0 else []


def nearest_top(folder: str) -> str | None:
    """The nearest folder, from this one up, that has a `.git`. Unlike `top_of`, it runs no git."""
    with suppress(OSError):
        start = Path(folder)
        return next((str(each) for each in (start, *start.parents) if (each / ".git").exists()), None)
    return None
