"""A handoff's view, and what it can be looked up by."""

from collections.abc import Iterator
from enum import IntEnum

import msgspec

from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.lookups import LookupKey
from hivenode.crdt.views.plain_view import Authorship, PlainView
from hivenode.crdt.views.view import MemoryView


class HandoffDetail(msgspec.Struct, frozen=True, array_like=True, tag="handoff"):
    by: Authorship
    to: str | None
    follows: bytes | None
    tasks: tuple[bytes, ...]
    decisions: tuple[bytes, ...]
    changed: tuple[bytes, ...]


class BranchHandoffDetail(HandoffDetail, frozen=True, tag="branch handoff"):
    """A type of its own, so that a handoff without a branch keeps the bytes that 0.1.0 gives its view."""

    branch: str


class HandoffView(PlainView, frozen=True, kw_only=True):
    kind = "handoff"
    detail: HandoffDetail | BranchHandoffDetail

    @property
    def branch(self) -> str | None:
        return self.detail.branch if isinstance(self.detail, BranchHandoffDetail) else None


class HandoffLookup(IntEnum):
    # The number of the day on which it was written, counted from 1970.
    DAY = 13


def lookup_keys(view: MemoryView) -> Iterator[LookupKey]:
    yield HandoffLookup.DAY, str(view.created_ms // DAY_MS)
