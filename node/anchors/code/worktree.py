"""The only code that opens a file of a checkout.

A path may come from a peer's anchor. A file is read only if git lists exactly that path, as tracked or as new
and not ignored, and if it is a regular file that is reached through no symbolic link. An ignored path gives
the same answer whether or not it exists.
"""

import errno
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from hivenode.crdt.anchors.anchor import PATH_CHARS
from hivenode.node.anchors.code import git, limits
from hivenode.node.anchors.code.cache import Cache, Stamp, stamp_from, stamp_of
from hivenode.node.anchors.code.fingerprint import File

Reason = Literal["outside", "ignored", "missing", "folder", "link", "binary", "large", "unreadable"]
# An `absent` file is tracked, but a sparse checkout leaves it out.
_Standing = Literal["tracked", "untracked", "absent", "unlisted"]

# Some file systems keep time this coarsely, so a second edit this soon may leave a file's stamp as it was.
_TIMESTAMP_NS = 2_000_000_000
_PATHS_IN_A_COMMAND = 100


class CannotRead(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Reading(NamedTuple):
    file: File
    # The stamp that vouches for the contents. It is None if they were read too soon after an edit.
    stamp: Stamp


def is_plain(path: str) -> bool:
    """Whether a path is relative, stays inside the checkout and outside `.git`, and can be signed."""
    if len(path) > PATH_CHARS or any(each == "\0" or "\ud800" <= each <= "\udfff" for each in path):
        return False
    return all(part.lower() not in ("", ".", "..", ".git") for part in path.split("/"))


class Worktree:
    """It outlives requests, and is shared between threads."""

    def __init__(self, top: str, git_folder: str, common_folder: str, readings: Cache[Reading]) -> None:
        self.top = top
        self._git_folder, self._common_folder = git_folder, common_folder
        self._readings = readings
        self._standings = Cache[_Standing](limits.CACHED_ANSWERS)
        # Lists of paths that git gave, each under a key that names the question.
        self.answers = Cache[list[str]](limits.CACHED_ANSWERS)

    def git(self, deadline: float, *arguments: str) -> bytes:
        return git.run(self.top, deadline, *arguments)

    def index_version(self) -> Stamp:
        return stamp_of(f"{self._git_folder}/index")

    def history_version(self) -> object:
        """It changes when HEAD moves. A repository that keeps no reflog shows that only in its index."""
        moves = stamp_of(f"{self._git_folder}/logs/HEAD") or self.index_version()
        return moves, stamp_of(f"{self._git_folder}/HEAD"), stamp_of(f"{self._common_folder}/shallow")

    def settings_version(self) -> Stamp:
        return stamp_of(f"{self._common_folder}/config")

    def read(self, path: str, deadline: float) -> File:
        if not is_plain(path):
            raise CannotRead("outside")
        standing = self.standings([path], deadline)[path]
        if standing == "absent":
            raise CannotRead("unreadable")
        if standing == "unlisted":
            raise CannotRead(self._why_unlisted(path, deadline))
        with self._folder_of(path) as (folder, name):
            status = os.stat(name, dir_fd=folder, follow_symlinks=False)
            _require_regular(status)
            known = self._readings.get((self.top, path))
            if known and known.stamp == stamp_from(status):
                return known.file
            git.require_time(deadline)
            is_settled = time.time_ns() - status.st_ctime_ns > _TIMESTAMP_NS
            data = _contents(folder, name)
        file = known.file if known and known.file.data == data else File(path, data)
        reading = Reading(file, stamp_from(status) if is_settled else None)
        self._readings.put((self.top, path), None, reading, weight=len(data) + 1_000)
        return file

    def readable(self, paths: Iterable[str], deadline: float) -> Iterator[File]:
        """The files among these paths that may be read."""
        for path in self.standings(paths, deadline):
            git.require_time(deadline)
            try:
                yield self.read(path, deadline)
            except CannotRead:
                continue

    def standings(self, paths: Iterable[str], deadline: float) -> dict[str, _Standing]:
        """How git regards each plain path. Asking about many at once saves starting git for each."""
        versions = {path: self._listing_version(path) for path in paths if is_plain(path)}
        known = {path: self._standings.get(path, version) for path, version in versions.items()}
        asked = [path for path, standing in known.items() if standing is None]
        for offset in range(0, len(asked), _PATHS_IN_A_COMMAND):
            batch = asked[offset : offset + _PATHS_IN_A_COMMAND]
            output = self.git(deadline, "ls-files", "-z", "-t", "-co", "--exclude-standard", "--", *batch)
            tags = {line[2:]: line[0] for line in git.fields(output)}
            for path in batch:
                known[path] = self._standings.put(
                    path, versions[path], _STANDINGS.get(tags.get(path), "tracked")
                )
        return {path: standing or "unlisted" for path, standing in known.items()}

    def _listing_version(self, path: str) -> object:
        """It changes when git might list the path differently."""
        folder, stamps = self.top, [self.index_version(), stamp_of(f"{self._common_folder}/info/exclude")]
        for part in path.split("/"):
            stamps.append(stamp_of(f"{folder}/.gitignore"))
            folder = f"{folder}/{part}"
        return stamps, stamp_of(folder) is None, time.monotonic() // limits.IGNORED_SECONDS

    def _why_unlisted(self, path: str, deadline: float) -> Reason:
        def ask_if_ignored() -> list[str]:
            # This command refuses literal paths. The leading `./` keeps a colon from meaning anything.
            output = git.run(self.top, deadline, "check-ignore", "--", f"./{path}", literal_paths=False)
            return [path] if output else []

        try:
            if self.answers.remember(("ignored", path), self._listing_version(path), ask_if_ignored):
                return "ignored"
        except git.Refused:
            # The path is in a submodule, or is beyond a symbolic link.
            return "outside"
        with self._folder_of(path) as (folder, name):
            _require_regular(os.stat(name, dir_fd=folder, follow_symlinks=False))
        return "unreadable"

    @contextmanager
    def _folder_of(self, path: str) -> Iterator[tuple[int, str]]:
        """Opens one folder at a time, so that none can be swapped for a link after it was looked at."""
        *parents, name = path.split("/")
        opened: list[int] = []
        try:
            opened.append(os.open(self.top, os.O_RDONLY | os.O_DIRECTORY))
            for parent in parents:
                opened.append(
                    os.open(parent, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=opened[-1])
                )
                if os.access(".git", os.F_OK, dir_fd=opened[-1]):
                    raise CannotRead("outside")
            yield opened[-1], name
        except OSError as error:
            is_missing = error.errno == errno.ENOENT and bool(opened)
            raise CannotRead("missing" if is_missing else "unreadable") from None
        finally:
            for descriptor in opened:
                os.close(descriptor)


_STANDINGS: dict[str | None, _Standing] = {None: "unlisted", "?": "untracked", "S": "absent"}


def _require_regular(status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise CannotRead("folder")
    if not stat.S_ISREG(status.st_mode):
        raise CannotRead("link" if stat.S_ISLNK(status.st_mode) else "unreadable")
    if status.st_size > limits.FILE_BYTES:
        raise CannotRead("large")


def _contents(folder: int, name: str) -> bytes:
    with os.fdopen(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as opened:
        _require_regular(os.fstat(opened.fileno()))
        data = opened.read(limits.FILE_BYTES)
    if b"\0" in data:
        raise CannotRead("binary")
    return data
