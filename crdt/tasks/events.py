"""The events of one task, as both parts of its fold read them."""

from collections.abc import Callable, Iterable
from types import UnionType

from hivenode.crdt.limits import LATEST_TIME_MS
from hivenode.crdt.log.keys import digest
from hivenode.crdt.memories.statement import Statement
from hivenode.crdt.tasks.bodies import WorkerName
from hivenode.crdt.views.plain_view import Authorship


def last_of_each(events: Iterable[Statement], key: Callable[[Statement], object]) -> list[Statement]:
    """The key must include the voice, since positions order only the events of one device."""
    return list({key(event): event for event in sorted(events, key=lambda e: e.position)}.values())


def of_sort(events: Iterable[Statement], sort: type | UnionType) -> list[Statement]:
    return [event for event in events if isinstance(event.body, sort)]


def ranked(events: Iterable[Statement]) -> list[Statement]:
    """Best first, by a hash of the task and the device, which no clock or renewal changes."""
    return sorted(events, key=lambda event: (digest("lease", event.memory + event.device), event.position))


def is_followed(event: Statement, others: Iterable[Statement]) -> bool:
    return any(other.is_after(event) for other in others)


def authorship(event: Statement) -> Authorship:
    return Authorship(event.device, event.body.agent, event.body.session, event.time_ms)


def worker_of(event: Statement) -> WorkerName:
    return WorkerName(event.device, event.body.agent, event.body.session)


def end_ms(event: Statement, seconds: int) -> int:
    return min(event.time_ms + seconds * 1_000, LATEST_TIME_MS)
