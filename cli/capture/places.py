"""The repositories in which a home's hook was installed, so that an uninstall can find them again."""

from contextlib import suppress
from pathlib import Path

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home
from hivenode.node.repository import git


def hooked_folders(home: Home) -> list[Path]:
    """Some of these may have gone since, or have lost the hook."""
    with suppress(HivenodeError):
        return [Path(folder) for folder in home.read(home.capture_file, list[str]) or []]
    return []


def note_this_repository(home: Home) -> None:
    # A linked worktree may be deleted, and the hook then lives on in the main one.
    main = [line.removeprefix("worktree ") for line in git(Path(), "worktree", "list", "--porcelain")[:1]]
    folders = {*map(str, hooked_folders(home)), *main, *git(Path(), "rev-parse", "--show-toplevel")}
    # A home that only stands for another machine's node need not exist.
    if home.path.is_dir():
        home.write(home.capture_file, sorted(folders))
