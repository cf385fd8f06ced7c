"""The journal's two files. When the newer is full it becomes the older, and what was there is gone."""

import asyncio
import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.redaction import Redactor
from hivenode.node.home.files import open_private, sync_stream, write_private
from hivenode.node.right_of_way import taking_turns
from hivenode.node.schema.events import RecordedEvent
from hivenode.node.text.erased import ERASED, ErasedStrings

FILE_BYTES = 8_000_000
MOST_WAITING = 500
_FREE_TEXT = ("title", "text", "operation", "failure", "task", "session", "agent", "project")

T = TypeVar("T")
log = logging.getLogger(__name__)
_decode, _encoder = msgspec.json.Decoder(RecordedEvent).decode, msgspec.json.Encoder()


class EventJournal:
    """One thread does all its work, in the order in which it was asked for."""

    def __init__(self, files: tuple[Path, Path], erased: Callable[[], ErasedStrings]) -> None:
        self._files, self._erased = files, erased
        self._worker = ThreadPoolExecutor(1, "event journal")
        self._room_to_wait = threading.Semaphore(MOST_WAITING)

    @property
    def exists(self) -> bool:
        return any(file.exists() for file in self._files)

    async def _run(self, job: Callable[[], T]) -> T:
        try:
            return await asyncio.wrap_future(self._worker.submit(job))
        except OSError as error:
            raise HivenodeError(
                "unavailable", f"the journal of events failed ({error}); check the disk"
            ) from error

    async def add(self, event: RecordedEvent) -> RecordedEvent:
        """Returns the event as it is on disk, without its secrets."""
        return await self._run(lambda: self._append(event))

    def add_later(self, describe: Callable[[], RecordedEvent | None]) -> None:
        """Add an event that a request gave rise to. The request waits neither for it, nor for its making.

        If the disk is so slow that many are waiting, the event is dropped, since each holds its request.
        """

        def add() -> None:
            try:
                if event := describe():
                    self._append(event)
            except OSError as error:
                log.warning("an event could not be recorded: %s", error)
            except Exception:
                log.exception("an event could not be recorded")
            finally:
                self._room_to_wait.release()

        if self._room_to_wait.acquire(blocking=False):
            self._worker.submit(add)

    async def read(self, job: Callable[[list[RecordedEvent]], T]) -> T:
        """Run a job on every event, in the order in which they were added."""
        return await self._run(lambda: job([event for file in self._files for event in _events_in(file)]))

    async def count_holding(self, strings: ErasedStrings) -> int:
        return await self.read(
            lambda events: sum(a != b for a, b in zip(events, _without(events, strings), strict=True))
        )

    async def scrub(self, strings: ErasedStrings) -> None:
        def rewrite() -> None:
            # A damaged line could hold a string too, so each file is written afresh from its sound lines.
            for file in filter(Path.exists, self._files):
                write_private(file, _encoder.encode_lines(_without(_events_in(file), strings)))

        await self._run(rewrite)

    def close(self) -> None:
        self._worker.shutdown()

    def _append(self, event: RecordedEvent) -> RecordedEvent:
        older, newer = self._files
        (event,) = _without([event], self._erased())
        redacted = {name: Redactor().clean(text) for name in _FREE_TEXT if (text := getattr(event, name))}
        event = msgspec.structs.replace(event, **redacted)
        line = _encoder.encode_lines([event])
        with suppress(FileNotFoundError):
            if newer.stat().st_size + len(line) > FILE_BYTES:
                newer.replace(older)
        with os.fdopen(open_private(newer, os.O_APPEND), "ab") as stream:
            # A crash can leave half a line, to which nothing may be joined.
            size = stream.tell()
            is_torn = size and os.pread(stream.fileno(), 1, size - 1) != b"\n"
            stream.write(b"\n" + line if is_torn else line)
            sync_stream(stream)
        return event


def _events_in(file: Path) -> list[RecordedEvent]:
    events = []
    with suppress(FileNotFoundError), file.open("rb") as lines:
        for line in taking_turns(lines):
            with suppress(ValueError):
                events.append(_decode(line))
    return events


def _without(events: list[RecordedEvent], strings: ErasedStrings) -> list[RecordedEvent]:
    if not strings.fingerprints:
        return events
    texts = iter(
        strings.removed_from([getattr(event, name) or "" for event in events for name in _FREE_TEXT])
    )
    # A key spells with hyphens what was written in other ways.
    keys = {key for event in events for key in (event.operation, event.failure) if key}
    tainted = {key for key in keys if strings.found_in("\0".join(key.replace("-", each) for each in " _."))}
    kept = []
    for event in events:
        clean = msgspec.structs.replace(event, **{name: text for name in _FREE_TEXT if (text := next(texts))})
        # The keys of an event that recorded itself are made of its words, in whatever way those were written.
        if (event.automatic and clean != event) or not tainted.isdisjoint((event.operation, event.failure)):
            clean.operation, clean.failure = ERASED, None
        kept.append(clean)
    return kept
