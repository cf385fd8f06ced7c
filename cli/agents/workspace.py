"""Which folder an MCP call is about, since not every client starts its servers in the repository."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from hivenode.cli.project import current_project
from hivenode.crdt.errors import HivenodeError


def existing_folder(name: str | None) -> Path | None:
    """The folder that an absolute path names, or None for anything else.

    For example, a client may pass `${workspaceFolder}` without replacing it.
    """
    try:
        folder = Path(name or "").expanduser()
        return folder if folder.is_absolute() and folder.is_dir() else None
    except (OSError, RuntimeError):
        return None


def folder_argument(value: object) -> Path:
    """The folder that the model named in its call, which must be in a repository."""
    folder = existing_folder(value) if isinstance(value, str) else None
    if folder is None or current_project(None, folder) is None:
        raise HivenodeError(
            "invalid",
            "`folder` must be the whole path of a git repository that has a commit or a remote; "
            "correct it, or leave it out",
        )
    return folder


def candidate_folders(started_in: Path, root_uris: Sequence[str]) -> list[Path]:
    """One folder for each project that the call may be about. Several mean that the client has several open.

    The client's roots count for more than the folder that it started the server in, unless they include it.
    """
    addresses = [address for address in map(urlsplit, root_uris) if address.scheme == "file"]
    roots = [root for address in addresses if (root := existing_folder(unquote(address.path)))]
    is_among_roots = any(started_in.resolve().is_relative_to(root.resolve()) for root in roots)
    if not roots or (is_among_roots and current_project(None, started_in)):
        return [started_in]
    by_project: dict[str, Path] = {}
    for root in roots:
        if project := current_project(None, root):
            by_project.setdefault(project, root)
    return list(by_project.values()) or [started_in]
