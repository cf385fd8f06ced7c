"""The activity log: what callers wrote, asked, were refused and were given on this device.

It is never synced or backed up, and nothing in it is evidence. It names memories by id, so a forget hides
their text here too. Its only free text is the start of a query, a prompt or an error. Secrets are removed
from that, and from the caller's names.

The records live in memory. New ones are appended to a file about once a second, and the file is rewritten
when it holds twice as many as are kept. A crash loses at most the last second.
"""

import asyncio
import logging
import os
from collections import Counter, deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from heapq import merge
from pathlib import Path

import msgspec

from hivenode.crdt.views.naming import casefolded
from hivenode.node import limits
from hivenode.node.access.clean_names import clean_name, clean_project
from hivenode.node.access.redaction import Redactor
from hivenode.node.home.files import open_private, write_private

USED = "used"
# A text is redacted before it is cut, or the cut could leave half a secret that is no longer recognised.
REDACTED_CHARS, _KEPT_CHARS = 2_000, 200
_SAVE_SECONDS = 1

log = logging.getLogger(__name__)


class Record(msgspec.Struct, kw_only=True, omit_defaults=True):
    time_ms: int
    operation: str
    agent: str
    # The hash of a scoped token, or empty.
    token: bytes = b""
    session: str | None = None
    subagent: str | None = None
    project: str | None = None
    text: str | None = None
    # The ids of the memories, in hex, each with the reason why it was given, if it was given unasked.
    memories: dict[str, str] = {}
    error_code: str | None = None
    error_message: str | None = None
    # Whether the model's context was empty before this, so that what it was given earlier no longer counts.
    starts_afresh: bool = False


_decode = msgspec.json.Decoder(Record).decode
_encoder = msgspec.json.Encoder()


class ActivityLog:
    def __init__(self, file: Path) -> None:
        self._file = file
        # Uses are kept apart, so that a burst of other calls does not change the ranking.
        self._uses: deque[Record] = deque(maxlen=limits.ACTIVITY_USES)
        self._others: deque[Record] = deque(maxlen=limits.ACTIVITY_RECORDS)
        # The records that have yet to be redacted, and those that have yet to be saved.
        self._raw: deque[Record] = deque(maxlen=limits.ACTIVITY_RECORDS)
        self._unsaved: deque[Record] = deque(maxlen=limits.ACTIVITY_RECORDS)
        self._lines_in_file, self._is_torn = 0, False
        self._use_counts: Counter[bytes] | None = None
        self._has_news = asyncio.Event()
        self._saving = asyncio.Lock()
        with suppress(OSError), file.open("rb") as lines:
            for line in lines:
                self._lines_in_file += 1
                # A crash can leave half a line, to which nothing may be appended.
                self._is_torn = not line.endswith(b"\n")
                with suppress(ValueError):
                    self._keep(_decode(line))

    def add(self, record: Record) -> None:
        """Add a record. Its texts are redacted later, so that a request does not wait for that."""
        record.agent, record.project = clean_name(record.agent), clean_project(record.project)
        record.session, record.subagent = (
            name and clean_name(name) for name in (record.session, record.subagent)
        )
        self._keep(record)
        self._unsaved.append(record)
        if record.text or record.error_message:
            self._raw.append(record)
        self._has_news.set()

    def _keep(self, record: Record) -> None:
        if record.operation == USED and not record.error_code:
            self._uses.append(record)
            self._use_counts = None
        else:
            self._others.append(record)

    def _redact(self) -> None:
        while self._raw:
            record = self._raw.popleft()
            record.text, record.error_message = map(_redacted_start, (record.text, record.error_message))

    def newest_first(self) -> Iterator[Record]:
        """Every record. The iterator must not be kept across an `await`."""
        self._redact()
        return merge(reversed(self._others), reversed(self._uses), key=lambda record: -record.time_ms)

    def use_counts(self) -> Counter[bytes]:
        """For each memory, how many sessions have said that they used it."""
        if self._use_counts is None:
            uses = {(memory, each.agent, each.session) for each in self._uses for memory in each.memories}
            self._use_counts = Counter(bytes.fromhex(memory) for memory, _, _ in uses)
        return self._use_counts

    def count_holding(self, needle: str) -> int:
        """How many records hold a string, which is in lower case."""
        return sum(
            any(
                needle in casefolded(text)
                for text in msgspec.structs.astuple(record)
                if isinstance(text, str)
            )
            for record in self.newest_first()
        )

    async def erase(self, needle: str | None = None, *, projects: Collection[str] = ()) -> None:
        """Return once the file holds no text that a caller typed, and no name that holds `needle`.

        All the texts go, because an erase does not tell other devices what the erased words were. The
        names of `projects` go too.
        """
        for record in self.newest_first():
            record.text = record.error_message = None
            record.project = "[erased]" if record.project in projects else record.project
            for field in ("agent", "session", "subagent", "project") if needle else ():
                if needle and needle in casefolded(getattr(record, field) or ""):
                    setattr(record, field, "[erased]")
        await self._save(rewrites=True)

    async def run(self) -> None:
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(limits.DISK_RETRY_SECONDS if self._is_torn else None):
                        await self._has_news.wait()
                await asyncio.sleep(_SAVE_SECONDS)
                self._has_news.clear()
                await self._try_to_save()
        finally:
            await self._try_to_save()

    async def _try_to_save(self) -> None:
        is_too_long = self._lines_in_file > 2 * (len(self._others) + len(self._uses))
        try:
            await self._save(rewrites=is_too_long or self._is_torn)
            self._is_torn = False
        except OSError as error:
            self._is_torn = True
            log.warning("the activity log could not be saved: %s", error)

    async def _save(self, *, rewrites: bool) -> None:
        async with self._saving:
            self._redact()
            records = list(self.newest_first())[::-1] if rewrites else list(self._unsaved)
            self._unsaved.clear()
            self._lines_in_file = len(records) + (0 if rewrites else self._lines_in_file)
            if rewrites:
                await asyncio.to_thread(write_private, self._file, _encoder.encode_lines(records))
            elif records:
                await asyncio.to_thread(self._append, _encoder.encode_lines(records))

    def _append(self, lines: bytes) -> None:
        with os.fdopen(open_private(self._file, os.O_APPEND), "ab") as stream:
            stream.write(lines)


def _redacted_start(text: str | None) -> str | None:
    return text and " ".join(Redactor().clean(text[:REDACTED_CHARS]).split())[:_KEPT_CHARS]
