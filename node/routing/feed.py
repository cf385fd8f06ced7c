"""The feed of several hives. Its cursor holds one position for each.

The first hive's position comes first, so a cursor from before there were other hives still works. A hive that
a cursor does not name is read from its start.
"""

import asyncio
import time

from msgspec.structs import replace

from hivenode.node.feed.cursors import START
from hivenode.node.hives.reach import Target
from hivenode.node.routing.call import Call
from hivenode.node.schema.feed import Event, Events, Feed
from hivenode.node.schema.fields import bounded

_TAG_CHARS = 8
# A hive that is added during a wait is noticed after this long.
_LOOK_SECONDS = 2


def _tag(call: Call, target: Target) -> str:
    return "" if target.hive is call.hives.first else target.hive.id.hex()[:_TAG_CHARS]


def _spelled(positions: dict[str, str]) -> str:
    others = (f"{tag}-{cursor}" for tag, cursor in positions.items() if tag and cursor != START)
    return ".".join([positions[""], *others])


async def feed(call: Call, request: Feed) -> Events:
    deadline, limit = time.monotonic() + request.wait_seconds, bounded(request.limit)
    own, *others = request.after.strip().lower().split(".")
    positions = {"": own, **{tag: cursor for tag, _, cursor in (each.partition("-") for each in others)}}
    if own == "now":
        for target in call.reading(request):
            start = await call.to(target, replace(request, after=own, limit=0))
            positions[_tag(call, target)] = start.cursor
    while True:
        events: list[Event] = []
        targets, has_more = call.reading(request), False
        signals = [target.hive.store.commit_signal() for target in targets]
        for target in targets:
            tag = _tag(call, target)
            asked = replace(
                request, after=positions.get(tag, START), limit=limit - len(events), wait_seconds=0
            )
            page = await call.to(target, asked)
            has_more |= page.more
            for event in page.events:
                positions[tag] = event.cursor
                events.append(replace(event, cursor=_spelled(positions)))
        if events or not limit or time.monotonic() >= deadline:
            return Events(
                events=events, cursor=_spelled(positions), more=has_more and (bool(events) or not limit)
            )
        waits = [asyncio.create_task(signal.wait()) for signal in signals]
        try:
            seconds = min(deadline - time.monotonic(), _LOOK_SECONDS)
            await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
