"""Which wording of a group says how its code stands. Otherwise rewording a memory would hide the mark."""

from collections.abc import Iterable, Iterator

from hivenode.crdt.anchors.view import anchor_sets
from hivenode.crdt.memories.confidence import support_times
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.relations.links import restatements


def anchored_wording(view: MemoryView, mates: Iterable[MemoryView]) -> MemoryView:
    """Of a memory and its restatements, the anchored one that was last vouched for, or else the memory."""
    anchored = [each for each in (view, *mates) if anchor_sets(each) and (each is view or each.is_live)]
    return max(anchored, key=lambda each: max(support_times(each.belief), default=0), default=view)


def one_of_each_group(reader: ScopedReader, views: Iterable[MemoryView]) -> Iterator[MemoryView]:
    covered: set[bytes] = set()
    for view in views:
        if view.id not in covered:
            mates = restatements(reader, view)
            covered.update(mate.id for mate in mates)
            yield anchored_wording(view, mates)
