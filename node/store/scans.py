"""Reads of the whole hive, for the few commands that need one.

They run in the readers' threads, one slice at a time. LMDB cannot reuse pages while a snapshot is open, so a
single long read would make the store grow with every write that came meanwhile.
"""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

from hivenode.crdt.log.entry import AUTHORITY_SUBJECT, Entry
from hivenode.crdt.log.entryset import Place
from hivenode.crdt.views.replica import Replica
from hivenode.node.store.commits import Store

_SLICE = 500

T = TypeVar("T")
Visitor = Callable[[Replica, T], object]


async def visit_entries(store: Store, visit: Visitor[tuple[Place, Entry]]) -> None:
    await visit_in_slices(
        store, lambda replica, last: replica.entries.after(last[0] if last else None), visit
    )


async def visit_subjects(store: Store, visit: Visitor[bytes]) -> None:
    """Visit every subject but the authority's own."""
    await visit_in_slices(
        store, lambda replica, last: replica.entries.subjects(last or AUTHORITY_SUBJECT), visit
    )


async def visit_in_slices(
    store: Store, after: Callable[[Replica, T | None], Iterable[T]], visit: Visitor[T]
) -> None:
    """Visit every item, with a new snapshot for each slice.

    `after(replica, item)` lists the items that follow `item`, or all of them if `item` is None.
    """
    last: T | None = None

    def visit_slice(replica: Replica) -> bool:
        nonlocal last
        before = last
        for last in islice(after(replica, before), _SLICE):
            visit(replica, last)
        return last is not before

    while await store.read_in_thread(visit_slice):
        pass
