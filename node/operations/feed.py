"""The feed: this node's numbered changes, which follow arrival and not dates.

An event carries its memory as it is now, so nothing that has since been hidden can be replayed.
"""

import asyncio
import re
import time
from contextlib import suppress
from itertools import islice

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.keys import digest
from hivenode.crdt.memory.text import project_code
from hivenode.crdt.replica import Replica
from hivenode.crdt.views import EVENTS, Change
from hivenode.node.access import tokens
from hivenode.node.access.lens import Lens
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.clock import now_ms
from hivenode.node.guard.holds import RESEMBLES_FORGOTTEN
from hivenode.node.node import Node
from hivenode.node.presenting.memories import Presenter, size_of
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.upkeep import Event, Events, Feed

_START = "0"
_SLICE = 2_000


def _mask(node: Node, stamp: bytes) -> int:
    """Plain numbers would tell a scoped token how much has changed outside its scope."""
    return int.from_bytes(digest("feed cursor", node.identity.seed + stamp)[:8])


def _cursor(node: Node, change: Change | None) -> str:
    return (
        (change.stamp + (change.number ^ _mask(node, change.stamp)).to_bytes(8)).hex() if change else _START
    )


def _change_at(node: Node, lens: Lens, cursor: str) -> Change | None:
    views = lens.replica.views
    if cursor in (_START, "now"):
        return views.change(views.totals().last_change) if cursor == "now" else None
    if not re.fullmatch("[0-9a-f]{24}", cursor):
        raise HivenodeError(
            "invalid", f"{cursor!r} is not a cursor; use one that the feed gave, `0` or `now`"
        )
    stamp = bytes.fromhex(cursor[:8])
    change = views.change(int(cursor[8:], 16) ^ _mask(node, stamp))
    if change is None or change.stamp != stamp:
        raise HivenodeError(
            "stale", "that cursor is from another node, or from before a restore; start again from `0`"
        )
    return change


@handler
async def feed(node: Node, request: Feed, scope: Scope) -> Events:
    deadline = time.monotonic() + request.wait_seconds
    with node.reading(scope) as lens:
        start = _change_at(node, lens, request.after.strip().lower())
    position = start.number if start else 0

    def read_on(replica: Replica) -> tuple[list[Event], int, bool]:
        if scope.id and tokens.find(replica, scope.id) is None:
            raise HivenodeError("unauthorized", "this token has been revoked; ask for another")
        events, reached = _read(node, Lens(replica, scope), request, position)
        return events, reached, reached < replica.views.totals().last_change

    while True:
        # Taken before the read, so that a commit which comes during it is not missed.
        has_committed = node.store.commit_signal()
        events, position, more = await node.store.read_in_thread(read_on)
        if events or not bounded(request.limit) or (not more and time.monotonic() >= deadline):
            return Events(
                events=events, cursor=events[-1].cursor if events else _cursor(node, start), more=more
            )
        if not more:
            with suppress(TimeoutError):
                async with asyncio.timeout(deadline - time.monotonic()):
                    await has_committed.wait()


def _read(node: Node, lens: Lens, request: Feed, position: int) -> tuple[list[Event], int]:
    projects, presenter = lens.projects(request), Presenter(lens, now_ms())
    codes = None if projects is None else set(map(project_code, projects))
    events: list[Event] = []
    room = limits.RESULT_CHARS
    for change in islice(lens.replica.views.changes_after(position), _SLICE):
        if codes is None or change.project_code in codes:
            if len(events) == bounded(request.limit) or room < 0:
                break
            has_text = EVENTS[change.event] in ("added", "updated")
            view = lens.get(change.memory) if has_text else None
            # If it is gone, a later change says why.
            if (view and view.held != RESEMBLES_FORGOTTEN) or not has_text:
                room -= size_of(view) if view else 0
                events.append(
                    Event(
                        cursor=_cursor(node, change),
                        id=change.memory.hex(),
                        change=EVENTS[change.event],
                        memory=presenter.memory(view) if view else None,
                    )
                )
        position = change.number
    return events, position
