"""One snapshot, as one caller may see it. What is outside a token's scope does not exist for that token."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from hivenode.crdt.aliases import Aliases
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.history import memories_as_of
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.verbs import require_visible
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.replica import Replica
from hivenode.node.access.tokens import UNBOUNDED, Scope
from hivenode.node.guard.holds import RESEMBLES_FORGOTTEN
from hivenode.node.schema.fields import Where

Projects = frozenset[str | None] | None
"""None among them stands for memories that have no project. No set at all means every project."""


def is_among(project: str | None, projects: Projects) -> bool:
    return projects is None or project in projects


class Lens:
    def __init__(self, replica: Replica, scope: Scope = UNBOUNDED) -> None:
        self.replica = replica
        self.scope = scope
        self.readable: Projects = self.with_global(scope.projects) if scope.projects else None
        self._past: dict[tuple[bytes, int], dict[bytes, MemoryView]] = {}

    @cached_property
    def project_aliases(self) -> Aliases:
        return self.replica.views.aliases("project")

    def with_global(self, projects: Iterable[str]) -> frozenset[str | None]:
        """These projects under all their names, and no project."""
        return frozenset(
            [None, *(name for project in projects for name in self.project_aliases.group(project))]
        )

    def projects(self, where: Where) -> Projects:
        """What a read covers."""
        if where.all_projects or not (where.project or where.is_global):
            return self.readable
        if where.is_global or not where.project:
            return frozenset([None])
        project = where.project.strip()
        if not is_among(project, self.readable):
            raise self._beyond_scope()
        return self.with_global([project])

    def is_writable(self, project: str | None) -> bool:
        """A global memory reaches every project, so a token with chosen projects only reads those."""
        return self.readable is None or (project is not None and project in self.readable)

    def require_writable(self, project: str | None) -> None:
        if not self.is_writable(project):
            raise self._beyond_scope()

    def _beyond_scope(self) -> HivenodeError:
        return HivenodeError(
            "unauthorized",
            f"this token is for {', '.join(self.scope.projects)}; give one of those as the project",
        )

    def _covers(self, view: MemoryView) -> bool:
        if self.scope.id and view.held == RESEMBLES_FORGOTTEN:
            return False
        # Nothing is left to say which project an erased memory had.
        return self.readable is None or (view.project in self.readable and view.state != "erased")

    def get(self, memory: bytes) -> MemoryView | None:
        view = self.replica.views.get(memory)
        return view if view and not view.is_hidden and self._covers(view) else None

    def as_of(self, today: MemoryView, time_ms: int) -> MemoryView | None:
        """A memory as it was at a time, or None if nobody had written it by then."""
        if today.is_hidden:
            return today
        # One text can be a memory in many projects, and one fold gives them all.
        if (today.subject, time_ms) not in self._past:
            self._past[today.subject, time_ms] = memories_as_of(self.replica, today.subject, time_ms)
        return self._past[today.subject, time_ms].get(today.id)

    def each(self, memories: Iterable[bytes]) -> list[MemoryView]:
        return [view for memory in memories if (view := self.get(memory))]

    def marked(self, mark: Mark, name: str = "") -> Iterator[MemoryView]:
        return (
            view
            for view in self.replica.views.marked(mark, name)
            if not view.is_hidden and self._covers(view)
        )

    def resolve(self, prefix: str) -> MemoryView:
        """The one memory, hidden or not, whose id starts so."""
        wanted = prefix.strip().lower()
        if not re.fullmatch("[0-9a-f]{1,32}", wanted):
            raise HivenodeError("invalid", f"{prefix!r} is not a memory's id; `hivenode search` shows ids")
        matches = filter(self._covers, self.replica.views.starting_with(wanted))
        view = next(matches, None)
        if view is None:
            raise HivenodeError(
                "not_found", f"no memory's id starts with {wanted}; find it with `hivenode search`"
            )
        if next(matches, None):
            raise HivenodeError("invalid", f"several memories' ids start with {wanted}; give more of the id")
        return view

    def find(self, prefix: str) -> MemoryView:
        return require_visible(self.resolve(prefix))

    def find_writable(self, prefix: str) -> MemoryView:
        view = self.find(prefix)
        self.require_writable(view.project)
        return view
