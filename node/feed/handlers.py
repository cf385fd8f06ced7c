"""Answers `feed`, which lists this node's changes in the order of their arrival, whatever their dates.

An event carries its memory as it is at the time of reading, so the feed cannot replay text that has since
been hidden.
"""

import asyncio
import time
from contextlib import suppress

from hivenode.crdt.views.stored import EVENTS
from hivenode.node import limits
from hivenode.node.access.holds import RESEMBLES_FORGOTTEN
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms
from hivenode.node.feed.cursors import FeedCursors
from hivenode.node.handlers import handler
from hivenode.node.memories.presenter import MemoryPresenter, size_of
from hivenode.node.schema.feed import Event, Events, Feed
from hivenode.node.schema.fields import bounded

# The most changes that are read in one snapshot.
_SLICE = 2_000


@handler
async def feed(request: Feed, hive: ScopedHive, cursors: FeedCursors) -> Events:
    deadline = time.monotonic() + request.wait_seconds
    with hive.reading() as reader:
        position = cursors.number(reader, request.after.strip().lower())
        start = cursors.cursor(position, reader.stamp_of(position))

    def read_on(reader: ScopedReader) -> tuple[list[Event], int, bool]:
        reader.require_valid_token()
        events, reached = _read(reader, cursors, request, position)
        return events, reached, reached < reader.last_change()

    while True:
        # Taken before the read, so that a commit which comes during it is not missed.
        has_committed = hive.commit_signal()
        events, position, more = await hive.read_in_thread(read_on)
        if events or not bounded(request.limit) or (not more and time.monotonic() >= deadline):
            return Events(events=events, cursor=events[-1].cursor if events else start, more=more)
        if not more:
            with suppress(TimeoutError):
                async with asyncio.timeout(deadline - time.monotonic()):
                    await has_committed.wait()


def _read(
    reader: ScopedReader, cursors: FeedCursors, request: Feed, position: int
) -> tuple[list[Event], int]:
    """The next events, and the number of the last change that has been dealt with."""
    presenter = MemoryPresenter(reader, now_ms())
    changes, reached = reader.changes_after(position, request, _SLICE)
    events: list[Event] = []
    room = limits.RESULT_CHARS
    for change in changes:
        if len(events) == bounded(request.limit) or room < 0:
            return events, change.number - 1
        has_text = EVENTS[change.event] in ("added", "updated")
        view = reader.get(change.memory) if has_text else None
        # An addition or update is skipped if its memory is gone, since a later change says why. It is also
        # skipped if the text resembles something forgotten.
        if (view and view.held != RESEMBLES_FORGOTTEN) or not has_text:
            room -= size_of(view) if view else 0
            events.append(
                Event(
                    cursor=cursors.cursor(change.number, change.stamp),
                    id=change.memory.hex(),
                    change=EVENTS[change.event],
                    memory=presenter.memory(view) if view else None,
                )
            )
    return events, reached
