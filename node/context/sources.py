"""The hives that one block of context draws on."""

from collections.abc import Callable
from typing import NamedTuple

from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.search.engine import SearchEngine
from hivenode.node.sources.scoped import ScopedSources


class ContextSource(NamedTuple):
    hive: ScopedHive
    engine: SearchEngine
    presence: PresenceTracker
    # Whether the memory with this id has a copy in another of the hives, which stands for it.
    has_moved: Callable[[str], bool] = lambda memory: False


class ContextSources(NamedTuple):
    # The project's own hive comes first.
    each: list[ContextSource]
    # Why something may be missing: the project's own hive is absent, or one of these is damaged.
    problem: str | None = None
    # This device's folders and conversations.
    local: ScopedSources | None = None
    # The lines about the tasks that are offered to the caller. A hook gives those by itself, and only once.
    offers: tuple[str, ...] = ()
