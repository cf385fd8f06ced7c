"""The review queue, and the acts that take an item out of it.

An item is a new memory that waits: because the guard held it, or because it corrects a memory that another
voice still stands for. So an item's id is that memory's.
"""

from collections.abc import Iterator
from typing import NamedTuple

from hivenode.crdt.memories.lookups import MemoryLookup
from hivenode.crdt.memories.verdicts import rejecting_policy
from hivenode.crdt.views.view import MemoryView
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.presenter import MemoryPresenter, size_of
from hivenode.node.review.teaching import add_messages, teaching_of
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.review import Review, ReviewItem, ReviewQueue
from hivenode.node.sources.scoped import ScopedSources

CORRECTION = "correction"


class WaitingItem(NamedTuple):
    view: MemoryView
    # The memories that it corrects, and that a backer still stands for.
    disputed: list[MemoryView]

    @property
    def reason(self) -> str:
        return (self.view.is_unreleased and self.view.held) or CORRECTION


def waiting_items(reader: ScopedReader) -> dict[bytes, WaitingItem]:
    """The review queue, oldest first, by the id of the memory that waits."""
    items: dict[bytes, WaitingItem] = {}
    for view in reader.look_up(MemoryLookup.AWAITS_REVIEW):
        if view.state == "held":
            items.setdefault(view.id, WaitingItem(view, []))
        for new in reader.each(view.disputed_by):
            items.setdefault(new.id, WaitingItem(new, [])).disputed.append(view)
    return dict(sorted(items.items(), key=lambda pair: (pair[1].view.created_ms, pair[0])))


def rejected_by_policy(reader: ScopedReader) -> Iterator[tuple[MemoryView, bytes]]:
    """The writes that a policy keeps out of the queue, each with that policy's id."""
    for view in reader.look_up(MemoryLookup.TURNED_DOWN):
        if policy := rejecting_policy(reader.entries_of(view.id)):
            yield view, policy


def opposed_by(reader: ScopedReader, item: WaitingItem) -> list[MemoryView]:
    """The memories that approving this item would replace."""
    view = item.view
    meant = (
        reader.each([*view.replaces, *([view.reverses] if view.reverses else [])])
        if view.is_unreleased
        else []
    )
    return list(
        {old.id: old for old in (*item.disputed, *meant) if old.is_live or old in item.disputed}.values()
    )


@handler
async def review(request: Review, hive: ScopedHive, sources: ScopedSources) -> ReviewQueue:
    queue = await hive.read_in_thread(lambda reader: _queue(reader, request))
    taught = [(item.conversation, item.memory.created) for item in queue.items if item.conversation]
    await add_messages(taught, sources)
    return queue


def _queue(reader: ScopedReader, request: Review) -> ReviewQueue:
    projects, presenter = reader.projects(request), MemoryPresenter(reader, now_ms())
    if request.rejected:
        waiting = [WaitingItem(view, []) for view, _ in rejected_by_policy(reader)]
        waiting.sort(key=lambda item: item.view.created_ms, reverse=True)
    else:
        waiting = list(waiting_items(reader).values())
    waiting = [item for item in waiting if is_among(item.view.project, projects)]
    items: list[ReviewItem] = []
    room = limits.RESULT_CHARS
    for item in waiting[: bounded(request.limit)]:
        against = opposed_by(reader, item)
        room -= sum(map(size_of, (item.view, *against)))
        if room < 0 and items:
            break
        items.append(
            ReviewItem(
                id=item.view.id.hex(),
                reason=item.reason,
                memory=presenter.memory(item.view),
                against=presenter.memories(against),
                conversation=teaching_of(reader, item.view),
            )
        )
    return ReviewQueue(items, len(waiting) - len(items))
