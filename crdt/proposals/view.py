"""A proposal's view, and what it can be looked up by."""

from collections.abc import Iterator
from enum import IntEnum

import msgspec

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.views.lookups import LookupKey
from hivenode.crdt.views.record import Record
from hivenode.crdt.views.view import MemoryView


class LifecycleState(msgspec.Struct, frozen=True, array_like=True):
    """Where a proposal's lifecycle has got to."""

    status: str = "draft"
    # The decision's event, and the proposal that supersedes it.
    decision: bytes | None = None
    successor: bytes | None = None
    was_accepted: bool = False
    was_rolled_back: bool = False


class CountedEvent(msgspec.Struct, frozen=True, array_like=True):
    """An event that counts. Its id is a hash of what it says, and its key a hash of its idempotency key."""

    id: bytes
    entry: bytes
    key: bytes
    # For a lifecycle event, the entry that has its reason.
    reason: bytes | None = None


class ProposalDetail(msgspec.Struct, frozen=True, array_like=True, tag="proposal"):
    """The events' texts stay in their entries."""

    candidate: CountedEvent
    standing: LifecycleState
    heads: tuple[bytes, ...] = ()
    evaluations: tuple[CountedEvent, ...] = ()
    lifecycle: tuple[CountedEvent, ...] = ()
    # (entry, diagnostic) for the first of those that are quarantined, and how many there are.
    quarantine: tuple[tuple[bytes, str], ...] = ()
    quarantined: int = 0

    @property
    def events(self) -> tuple[CountedEvent, ...]:
        return self.candidate, *self.evaluations, *self.lifecycle


class ProposalView(Record, frozen=True, kw_only=True):
    """Its text is the proposed change. It is not live if the candidate itself is quarantined."""

    kind = "proposal"
    detail: ProposalDetail


class ProposalLookup(IntEnum):
    ALL = 14
    # The hash of each event's idempotency key.
    IDEMPOTENCY_KEY = 15


def lookup_keys(view: MemoryView) -> Iterator[LookupKey]:
    yield ProposalLookup.ALL, ""
    for event in ProposalView.of(view).detail.events:
        yield ProposalLookup.IDEMPOTENCY_KEY, event.key.hex()


def affected_by(before: Authority, after: Authority) -> ProposalLookup | None:
    """Grants decide which events count, so where there are any, every proposal is folded again."""
    return ProposalLookup.ALL if before.roles or after.roles else None


def head_of(detail: ProposalDetail) -> str:
    return ",".join(head.hex() for head in detail.heads)
