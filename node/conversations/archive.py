"""The sessions' records: adding to them, and keeping them within their limits and indexed."""

import asyncio
import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple, TypeVar

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.units import DAY_MS
from hivenode.node.clock import now_ms
from hivenode.node.conversations import merging
from hivenode.node.conversations.documents import read_conversations
from hivenode.node.conversations.records import (
    SUFFIX,
    Header,
    Record,
    name_of,
    read_header,
    read_record,
    write_record,
)
from hivenode.node.conversations.settings import ArchiveSettings, read_settings
from hivenode.node.conversations.transcripts.reading import Reading
from hivenode.node.home.files import remove_abandoned_drafts
from hivenode.node.home.layout import Home
from hivenode.node.passages.documents import Stamp
from hivenode.node.passages.library import PassageLibrary
from hivenode.node.right_of_way import taking_turns
from hivenode.node.text.erased import ErasedStrings

NO_REPLY, DELETED, UNCHANGED = "it has no reply", "it was deleted here", "it is here already"
_READER = f"{read_conversations.__module__}:{read_conversations.__name__}"

T = TypeVar("T")
log = logging.getLogger(__name__)


class Kept(NamedTuple):
    header: Header
    stamp: Stamp


class Archive:
    def __init__(self, home: Home, library: PassageLibrary) -> None:
        self.home, self._library, self._folder = home, library, home.conversations_folder
        self.settings = read_settings(home)
        self.index = library.new_index("conversations", self._folder, _READER, has_speakers=True)
        # By the record's name. It is replaced and never changed, so the event loop can read it at any time.
        self.kept: dict[str, Kept] = {}
        self._indexed = self.kept
        self._changing = asyncio.Lock()

    @property
    def is_behind(self) -> bool:
        """Whether records have changed since the index last caught up with them."""
        return self._indexed is not self.kept

    def load(self) -> None:
        remove_abandoned_drafts(self._folder)
        kept = {}
        for file in taking_turns(self._folder.glob(f"*{SUFFIX}")):
            try:
                kept[file.name] = Kept(read_header(file), _stamp_of(file))
            except (OSError, ValueError) as error:
                # An erase could not reach into it, so it cannot stay.
                log.warning("a conversation's record is damaged, and is dropped: %s", error)
                file.unlink(missing_ok=True)
        self.kept = kept

    @contextmanager
    def changing_settings(self) -> Iterator[ArchiveSettings]:
        """A copy of the settings to change in the block. It takes effect only once it is saved."""
        yield (settings := deepcopy(self.settings))
        self.home.write(self.home.archive_settings_file, settings)
        self.settings = settings

    async def change(self, job: Callable[[], T]) -> T:
        """Run a job that writes records, in a thread. Such jobs take turns."""
        async with self._changing:
            try:
                return await asyncio.to_thread(job)
            except OSError as error:
                raise HivenodeError(
                    "unavailable", f"the archive cannot be written ({error}); check the disk"
                ) from error

    def read(self, name: str) -> Record | None:
        with suppress(OSError, ValueError):
            return read_record(self._folder / name)
        return None

    def write(self, name: str, record: Record) -> None:
        write_record(self._folder / name, record)
        self.kept = {**self.kept, name: Kept(record.header, _stamp_of(self._folder / name))}

    def remove(self, names: Collection[str]) -> None:
        for name in names:
            (self._folder / name).unlink(missing_ok=True)
        self.kept = {name: each for name, each in self.kept.items() if name not in names}

    def add(
        self, reading: Reading, transcript: Path, adjust: Callable[[Header], None], *, is_hooked: bool
    ) -> str | None:
        """Add a reading, which must have an id, to its record. Returns why nothing was added, if nothing was.

        `adjust` gives the header what the caller knows better than the transcript does.
        """
        name, erased = name_of(reading.id or ""), self._library.erased
        if reading.skipped or name in self.settings.deleted:
            return reading.skipped or DELETED
        before, record = self.read(name), self.read(name) or _new_record(reading)
        header = record.header
        if reading.continues and not before:
            # The record has been lost since its cursor was taken. The next reading starts from the beginning.
            self.remove([name])
            return NO_REPLY
        header.folder = header.folder or (reading.folder or "")[: limits.PATH_CHARS] or None
        header.branch = (reading.branch or "")[: limits.PATH_CHARS] or header.branch
        merging.merge(record, reading, erased)
        if not any(message.role != "user" for message in record.messages):
            return NO_REPLY
        is_new = before is None or before.messages != record.messages
        header.transcript, header.cursor = str(transcript), reading.cursor
        header.changed_ms = now_ms() if is_new else header.changed_ms
        adjust(header)
        merging.describe(record, erased)
        header = record.header
        if (
            before
            and before.header.transcript != header.transcript
            and before.header.ended_ms > header.ended_ms
        ):
            return "a later copy of it is here"
        if is_new:
            header.active_ms = header.changed_ms if is_hooked else min(header.ended_ms, header.changed_ms)
        if record != before:
            self.write(name, record)
        return None if is_new else UNCHANGED

    def over_the_limits(self) -> list[str]:
        """The records that have not changed for too long, and then the oldest until the rest fit."""
        oldest_ms, room, names = (
            now_ms() - self.settings.days * DAY_MS,
            self.settings.megabytes * 1_000_000,
            [],
        )
        for name, (header, stamp) in sorted(self.kept.items(), key=lambda pair: -pair[1].header.active_ms):
            if header.changed_ms < oldest_ms or (room := room - stamp.size) < 0:
                names.append(name)
        return names

    async def tidy(self) -> int:
        """Drop what is over the limits, and index what has changed. Returns how many records were dropped."""
        if dropped := self.over_the_limits():
            await self.change(lambda: self.remove(set(dropped)))
        kept = self.kept
        try:
            await self.index.update(
                lambda: {name: each.stamp for name, each in self.kept.items()}, ErasedStrings
            )
            self._indexed = kept
        except (OSError, ValueError) as error:
            raise HivenodeError(
                "unavailable", f"the archive's index cannot be written ({error}); check the disk"
            ) from error
        return len(dropped)

    async def delete(self, names: Iterable[str]) -> None:
        chosen = set(names)
        with self.changing_settings() as settings:
            settings.deleted = sorted(chosen.union(settings.deleted))
        await self.change(lambda: self.remove(chosen))
        await self.tidy()

    async def count_holding(self, strings: ErasedStrings) -> int:
        def count() -> int:
            records = filter(None, map(self.read, taking_turns(self.kept)))
            return sum(merging.holds_any(record, strings) for record in records)

        return await self.change(count)

    async def scrub(self, strings: ErasedStrings) -> None:
        def rewrite() -> None:
            for name in taking_turns(self.kept):
                if (record := self.read(name)) is None:
                    self.remove([name])
                elif merging.scrub(record, strings):
                    self.write(name, record)

        await self.change(rewrite)
        await self.tidy()


def _new_record(reading: Reading) -> Record:
    client, agent = (name[: limits.NAME_CHARS] for name in (reading.client, reading.agent or reading.client))
    session = reading.id or ""
    return Record(
        Header(id=session[: limits.NAME_CHARS], name=name_of(session), client=client, agent=agent), []
    )


def _stamp_of(file: Path) -> Stamp:
    return Stamp.of(file.stat())
