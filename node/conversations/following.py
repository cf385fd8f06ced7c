"""Reads the transcripts that hooks hand over. A hook only leaves a note here, and waits for nothing."""

import asyncio
import logging
import time
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.units import DAY_MS
from hivenode.node.clock import now_ms
from hivenode.node.conversations.archive import Archive
from hivenode.node.conversations.places import keep_what_is_allowed, place_of
from hivenode.node.conversations.records import Header, name_of
from hivenode.node.conversations.transcripts.files import read_transcript
from hivenode.node.limits import DISK_RETRY_SECONDS
from hivenode.node.repository import ROOT_PREFIX
from hivenode.node.schema.hooks import Hook

# A transcript is read when a turn ends, and again after these pauses, since clients write it late.
_TURN_ENDS, _AGAIN_SECONDS = ("stop", "pre-compact", "session-end"), (0, 2, 15)
# It is also read this long after any other hook, in case the turn never ends.
_MID_TURN_SECONDS = 120
_TIDY_SECONDS = 3_600
_MOST_WAITING, _MOST_EDITS = 1_000, 200

log = logging.getLogger(__name__)


@dataclass
class _Waiting:
    """A session whose transcript is to be read."""

    transcript: Path
    # Its latest hook, or None if it was running when the node last stopped.
    hook: Hook | None
    # When it is due, by `time.monotonic`, soonest first.
    times: list[float]
    edited: list[str] = field(default_factory=list)
    # The first worktree that its hooks named, and the projects in order.
    worktree: str | None = None
    projects: list[str] = field(default_factory=list)


class TranscriptFollower:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._waiting: dict[str, _Waiting] = {}
        self._has_news = asyncio.Event()
        self._reading = asyncio.Lock()
        # When to tidy the archive again, by `time.monotonic`, if the last try failed.
        self._retry_at: float | None = None
        # Set whenever records may have changed.
        self.has_read = asyncio.Event()

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def hand_over(self, hook: Hook) -> None:
        if not (self._archive.settings.is_on and hook.transcript and hook.session):
            return
        if hook.session not in self._waiting and len(self._waiting) >= _MOST_WAITING:
            return
        now, waiting = time.monotonic(), self._waiting.setdefault(hook.session, _Waiting(Path(), hook, []))
        waiting.edited = [*waiting.edited, *hook.edited][-_MOST_EDITS:]
        waiting.worktree = waiting.worktree or hook.worktree
        if hook.project and hook.project not in waiting.projects:
            waiting.projects = [*waiting.projects[:1], hook.project]
        if not (hook.subagent and waiting.times):
            waiting.transcript, waiting.hook = Path(hook.transcript), hook
        if hook.event in _TURN_ENDS:
            waiting.times = [now + seconds for seconds in _AGAIN_SECONDS]
        elif not waiting.times or waiting.times[-1] < now + _MID_TURN_SECONDS / 2:
            waiting.times.append(now + _MID_TURN_SECONDS)
        self._has_news.set()

    async def run(self) -> None:
        for header, _ in self._archive.kept.values() if self._archive.settings.is_on else ():
            if header.is_running and header.transcript and header.changed_ms > now_ms() - 30 * DAY_MS:
                self._waiting.setdefault(header.id, _Waiting(Path(header.transcript), None, [0]))
        while True:
            self._has_news.clear()
            await self.read(only_due=True)
            if self._retry_at or self._archive.is_behind or self._archive.over_the_limits():
                await self.try_to_tidy()
            while (seconds := self._seconds_to_wait()) > 0:
                self._has_news.clear()
                try:
                    async with asyncio.timeout(seconds):
                        await self._has_news.wait()
                except TimeoutError:
                    break

    def _seconds_to_wait(self) -> float:
        times = [self._retry_at, *(waiting.times[0] for waiting in self._waiting.values() if waiting.times)]
        return min((each - time.monotonic() for each in times if each), default=_TIDY_SECONDS)

    async def try_to_tidy(self) -> int:
        """Tidy the archive, and return how many records were dropped.

        If the disk refuses, readers go on with the index as it is, and `run` tries again later.
        """
        if self._retry_at and time.monotonic() < self._retry_at:
            return 0
        self._retry_at = None
        try:
            return await self._archive.tidy()
        except HivenodeError as error:
            log.warning("%s", error)
            self._retry_at = time.monotonic() + DISK_RETRY_SECONDS
            self._has_news.set()
            return 0

    async def read(self, *, only_due: bool = False, only: str | None = None) -> bool:
        """Read the transcripts that are waiting, or only one session's. Returns whether there were any."""
        has_read = False
        async with self._reading:
            for session, waiting in list(self._waiting.items()):
                now = time.monotonic()
                if only not in (None, session) or (only_due and waiting.times and waiting.times[0] > now):
                    continue
                waiting.times = [each for each in waiting.times if each > now]
                try:
                    if self._archive.settings.is_on:
                        await self._archive.change(lambda: self._read(session, waiting))  # noqa: B023
                except HivenodeError as error:
                    log.warning("%s", error)
                    waiting.times = waiting.times or [now + DISK_RETRY_SECONDS]
                except Exception:
                    log.exception("a transcript could not be read")
                finally:
                    if not waiting.times:
                        del self._waiting[session]
                self.has_read.set()
                has_read = True
        return has_read

    def _read(self, session: str, waiting: _Waiting) -> None:
        archive, hook, transcript = self._archive, waiting.hook, waiting.transcript
        if hook and hook.project and hook.worktree:
            self._follow_first_remote(hook.worktree, hook.project)
        kept = archive.kept.get(name_of(session))
        cursor = kept.header.cursor if kept and kept.header.transcript == str(transcript) else None
        try:
            *_, reading = read_transcript(transcript, cursor, session)
        except (OSError, ValueError) as error:
            # A transcript starts out empty. Its path is not logged, since an erase does not reach the log.
            if not (waiting.times or isinstance(error, FileNotFoundError)):
                log.warning("a transcript was not archived: %s", getattr(error, "strerror", error))
            return
        reading.id = session
        reading.messages = [
            each for each in reading.messages if not archive.settings.was_off_at(each.time_ms)
        ]
        held = keep_what_is_allowed(reading, cache(partial(place_of, home=archive.home.path)))
        reading.folder = waiting.worktree or reading.folder

        def adjust(header: Header) -> None:
            # Hermes's provider names no project, so its sessions go by their folders.
            header.project = header.project or next(iter(waiting.projects), held.project)
            header.has_strayed |= held.has_strayed or not {header.project}.issuperset(waiting.projects)
            header.seen_files = [*header.seen_files, *waiting.edited]
            if hook:
                header.agent, header.is_running = hook.agent or header.agent, hook.event != "session-end"
                header.branch = (hook.project == header.project and hook.branch) or header.branch

        archive.add(reading, transcript, adjust, is_hooked=True)

    def _follow_first_remote(self, worktree: str, project: str) -> None:
        """A repository takes another name with its first remote, and its earlier sessions go with it."""
        for name, (header, _) in self._archive.kept.items():
            is_outdated = header.project != project and (header.project or ROOT_PREFIX).startswith(
                ROOT_PREFIX
            )
            if is_outdated and header.folder == worktree and (record := self._archive.read(name)):
                record.header.project = project
                self._archive.write(name, record)
