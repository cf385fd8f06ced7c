"""A proposal's view, and what it can be looked up by."""

from collections.abc import Iterator
from enum import IntEnum

import msgspec

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.views.lookups import LookupKey
from hivenode.crdt.views.plain_view import PlainView
from hivenode.crdt.views.view import MemoryView

HOUR_MS = 3_600_000


class LifecycleState(msgspec.Struct, frozen=True, array_like=True):
    """Where a proposal's lifecycle has got to."""

    status: str = "draft"
    # The id of the event that decided it, and the id of the proposal that supersedes it.
    decision: bytes | None = None
    successor: bytes | None = None
    was_accepted: bool = False
    was_rolled_back: bool = False
    # Whether a supersession comes before this point, with no decision since. Unlike `successor`, it outlasts
    # a conflict, so that a decider cannot shed a supersession by making one.
    was_superseded: bool = False


class CountedEvent(msgspec.Struct, frozen=True, array_like=True):
    """An event that counts. Its id is a hash of what it says, and its key a hash of its idempotency key."""

    id: bytes
    entry: bytes
    key: bytes
    # For a lifecycle event, the entry that has its reason.
    reason: bytes | None = None
    # The key of the device that wrote it, or `OWNER`, and its date.
    author: bytes = b""
    time_ms: int = 0


class ProposalDetail(msgspec.Struct, frozen=True, array_like=True, tag="proposal"):
    """A proposal's state, and the events that led to it. The events' texts stay in their entries."""

    candidate: CountedEvent
    state: LifecycleState
    # The lifecycle events that no other follows, or the proposal's own id if there are none.
    heads: tuple[bytes, ...] = ()
    evaluations: tuple[CountedEvent, ...] = ()
    lifecycle: tuple[CountedEvent, ...] = ()
    # (entry id, diagnostic) for a limited number of the quarantined entries, and how many there are.
    quarantine: tuple[tuple[bytes, str], ...] = ()
    quarantined: int = 0
    # The candidate's `topic_of`, and the task that it is bound to.
    topic: bytes = b""
    task: bytes | None = None

    @property
    def events(self) -> tuple[CountedEvent, ...]:
        return self.candidate, *self.evaluations, *self.lifecycle

    @property
    def rated_events(self) -> tuple[CountedEvent, ...]:
        """The events that count towards their author's rate."""
        return self.candidate, *self.evaluations


class ProposalView(PlainView, frozen=True, kw_only=True):
    """A proposal, whose text is the proposed change. It is not live if its candidate is quarantined."""

    kind = "proposal"
    detail: ProposalDetail


class ProposalLookup(IntEnum):
    ALL = 14
    # The hash of each event's idempotency key.
    IDEMPOTENCY_KEY = 15
    # The topic, and the id of the task that the proposal is bound to.
    TOPIC = 31
    TASK = 32
    # For a draft, the device that submitted it.
    DRAFT_BY = 33
    # The `hour_key` of its candidate and of each evaluation.
    WRITTEN_IN_HOUR = 34


def hour_key(device: bytes, time_ms: int) -> str:
    return f"{device.hex()} {time_ms // HOUR_MS}"


def lookup_keys(view: MemoryView) -> Iterator[LookupKey]:
    yield ProposalLookup.ALL, ""
    detail = ProposalView.of(view).detail
    for event in detail.events:
        yield ProposalLookup.IDEMPOTENCY_KEY, event.key.hex()
    # A quarantined candidate has no topic, and nor has a view of 0.1.0 until it is folded again.
    if not detail.topic:
        return
    yield ProposalLookup.TOPIC, detail.topic.hex()
    if detail.task:
        yield ProposalLookup.TASK, detail.task.hex()
    if detail.state.status == "draft":
        yield ProposalLookup.DRAFT_BY, detail.candidate.author.hex()
    for event in detail.rated_events:
        yield ProposalLookup.WRITTEN_IN_HOUR, hour_key(event.author, event.time_ms)


def affected_by(before: Authority, after: Authority) -> list[ProposalLookup]:
    """The lookup of all proposals, if the hive has or had any grants, which decide what events count."""
    return [ProposalLookup.ALL] if before.roles or after.roles else []


def head_of(detail: ProposalDetail) -> str:
    """The proposal's heads as the one string that users see."""
    return ",".join(head.hex() for head in detail.heads)
