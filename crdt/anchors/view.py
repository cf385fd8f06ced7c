"""The anchors that a memory's view carries, and how to find the memories about a file."""

from collections.abc import Iterator
from enum import IntEnum

import msgspec

from hivenode.crdt.anchors.anchor import Anchor
from hivenode.crdt.views.lookups import LookupKey
from hivenode.crdt.views.view import NO_DETAIL, MemoryView

# A task's detail is in use for its leases, and a task is not true or false of any code.
ANCHORED_KINDS = ("fact", "preference", "dead_end", "idea", "decision")


class AnchorSet(msgspec.Struct, frozen=True, array_like=True):
    """One version of the code that a backer of the memory has seen."""

    repository: str | None
    anchors: tuple[Anchor, ...]


class AnchorLookup(IntEnum):
    PATH = 18


_decode = msgspec.msgpack.Decoder(tuple[AnchorSet, ...]).decode


def anchor_sets(view: MemoryView) -> tuple[AnchorSet, ...]:
    """A memory's anchors as each device last gave them, newest first."""
    return _decode(view.detail) if view.kind in ANCHORED_KINDS and view.detail != NO_DETAIL else ()


def lookup_keys(view: MemoryView) -> Iterator[LookupKey]:
    for anchor_set in anchor_sets(view) if view.is_live else ():
        yield from ((AnchorLookup.PATH, anchor.path) for anchor in anchor_set.anchors)
