"""One name for a repository, across its worktrees, clones and machines."""

import os
import re
import subprocess
from pathlib import Path

_REMOTE = re.compile(r"(?:[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/]+?)(?::\d*)?/|(?:[^/@]*@)?([^/:]+):(?!//))(.+)")
# Clones of clones are followed this far.
_LOCAL_HOPS = 4


def current_project(chosen: str | None = None, folder: Path = Path()) -> str | None:
    if chosen is not None:
        return chosen
    return os.environ.get("HIVENODE_PROJECT") or _project_of(folder, _LOCAL_HOPS)


def repository_wishes(folder: Path) -> tuple[bool, str | None]:
    """Whether agents may use hivenode in this repository, and the home that it names."""
    lines = git(folder, "config", "--get-regexp", r"^hivenode\.(enabled|home)$")
    config = dict(line.split(" ", 1) for line in lines if " " in line)
    home = config.get("hivenode.home")
    # A relative one is from the top of the worktree, wherever the command runs.
    home = home and str(worktree_of(folder)[0] / Path(home).expanduser())
    return config.get("hivenode.enabled", "").lower() not in ("false", "no", "off", "0"), home


def worktree_of(folder: Path) -> tuple[Path, str | None]:
    """The top of the worktree around a folder, or else the folder itself; and its branch."""
    top = git(folder, "rev-parse", "--show-toplevel")
    branch = git(folder, "branch", "--show-current") if top else []
    return Path(top[0] if top else folder).resolve(), next(iter(branch), None)


def _project_of(folder: Path, hops: int) -> str | None:
    lines = git(folder, "config", "--get-regexp", r"^(hivenode\.project|remote\..*\.url)$")
    config = dict(line.split(" ", 1) for line in lines if " " in line)
    if name := config.pop("hivenode.project", None):
        return name
    url = config.get("remote.origin.url") or next((config[key] for key in sorted(config)), None)
    if url and (name := remote_name(url)):
        return name
    # A clone of a local folder belongs to that folder's project.
    source = folder / url.removeprefix("file://") if url else None
    if source and hops and source.is_dir() and (name := _project_of(source, hops - 1)):
        return name
    roots = git(folder, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
    return f"git:{roots[0][:16]}" if roots else None


def remote_name(url: str) -> str | None:
    """`git@Host:Team/App.git` and `https://user:secret@host/team/app` are both `host/team/app`."""
    match = _REMOTE.fullmatch(url.strip().lower())
    if match is None or url.startswith("file:"):
        return None
    return f"{match[1] or match[2]}/{match[3].partition('?')[0].strip('/').removesuffix('.git')}"


def git(folder: Path, *arguments: str) -> list[str]:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, text=True, errors="replace"
        )
    except OSError:
        return []
    return done.stdout.splitlines() if done.returncode == 0 else []
