"""Which hives one caller's request may read, and which it writes to. This keeps a project private.

| The request is about | It writes to | It reads |
|---|---|---|
| Nothing, or a project with no assignment | The first hive | The first hive, and the local one |
| A project that is assigned to a hive here | That hive | That hive too, for that project alone |
| A project whose hive this device lacks | Nothing: it is refused | The first hive, and the local one |
| Every project | | Every hive, each for the projects that are assigned to it |

A caller on another machine never reaches the local hive, and a token never one that has none of its projects.
"""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.hives.placements import UNDECIDED
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.moves import NO_MOVES, Moves
from hivenode.node.access.scope import UNBOUNDED, Scope
from hivenode.node.context.sources import ContextSource, ContextSources
from hivenode.node.hive import Hive
from hivenode.node.hives.registry import Hives
from hivenode.node.home.layout import FIRST
from hivenode.node.presence.tracker import PresenceTracker


class Target(NamedTuple):
    """One hive, as one request uses it."""

    hive: Hive
    scope: Scope
    # Where the caller's session shows as present. It is not the hive's own if the project belongs elsewhere.
    presence: PresenceTracker
    # For context, the hives that it draws on, if those are not just this one.
    sources: ContextSources | None = None
    moves: Moves = NO_MOVES

    @classmethod
    def of(cls, hive: Hive, scope: Scope) -> "Target":
        return cls(hive, scope, hive.presence)

    def context_source(self) -> ContextSource:
        return ContextSource(self.hive.scoped(self.scope), self.hive.search, self.presence)

    def context_sources(self) -> ContextSources:
        return self.sources or ContextSources([self.context_source()])


class Reach:
    def __init__(self, hives: Hives, scope: Scope) -> None:
        self._hives = hives
        self._scope = scope
        self._assigned_names: dict[str, str] = {}
        self._token_projects = tuple(map(self.assigned_name, scope.projects))

    def assigned_name(self, project: str) -> str:
        """The name under which a project is assigned, which may be one of its aliases in the first hive."""
        hives, project = self._hives, project.strip()
        if hives.assignment_of(project):
            return project
        if project not in self._assigned_names:
            with hives.first.scoped(UNBOUNDED).reading() as reader:
                names = sorted(reader.project_aliases.group(project))
            self._assigned_names[project] = next(filter(hives.assignment_of, names), project)
        return self._assigned_names[project]

    def hive_of(self, project: str | None) -> bytes:
        """The id of the hive that takes a project's writes, whether or not this device has it."""
        assignment = self._hives.assignment_of(self.assigned_name(project)) if project else None
        return assignment.hive if assignment else self._hives.first.id

    def target(self, hive: Hive) -> Target:
        hives, scope = self._hives, self._scope
        if scope.projects:
            elsewhere = tuple(each for each in self._token_projects if self.hive_of(each) != hive.id)
            scope = replace(scope, projects=self._token_projects, elsewhere=elsewhere)
        if hive is not hives.first:
            assigned = None if hive is hives.local else hives.projects_in(hive.id)
            scope = replace(scope, hive=hives.name_of(hive.id), assigned=assigned)
        return Target.of(hive, scope)

    def may_use(self, hive: Hive) -> bool:
        if hive is self._hives.local:
            return not self._scope.is_remote
        chosen = self._token_projects
        return (
            hive is self._hives.first or not chosen or any(self.hive_of(each) == hive.id for each in chosen)
        )

    def everywhere(self) -> list[Target]:
        return [self.target(hive) for hive in self._hives.all() if self.may_use(hive)]

    def for_reading(self, project: str | None) -> list[Target]:
        """The hives that a read of one project, or of none, covers. The project's own comes first."""
        hives = self._hives
        own = self.hive_of(project) if self._is_in_scope(project) else hives.first.id
        targets = [
            self.target(hive)
            for hive in (hives.further.get(own), hives.first, hives.local)
            if hive and self.may_use(hive)
        ]
        if own != hives.first.id and own not in hives.further:
            targets[0] = targets[0]._replace(presence=hives.unshared_presence)
        return targets

    def for_writing(self, project: str | None) -> Target:
        hives = self._hives
        # The first hive refuses a project that is beyond the token, without a word of where it is.
        own = self.hive_of(project) if self._is_in_scope(project) else hives.first.id
        if problem := self.why_unreachable(project):
            advice = (
                ""
                if hives.damage_of(own) or own == UNDECIDED
                else f" To take it back, run `hivenode hive assign PROJECT {FIRST}`"
            )
            raise HivenodeError("unavailable", f"nothing was stored, because {problem}.{advice}".rstrip("."))
        return self.target(hives.opened(own))

    def why_unreachable(self, project: str | None) -> str | None:
        own = self.hive_of(project)
        if own == self._hives.first.id or own in self._hives.further or not self._is_in_scope(project):
            return None
        if own == UNDECIDED:
            return (
                "this project's name or alias has changed, and it was not in the first hive before; a person "
                f"must choose its hive with `hivenode hive assign {shlex.quote(project or '')} NAME`"
            )
        return f"this project belongs to another hive, and {self._hives.why_absent(own)}"

    def why_incomplete(self, project: str | None, *, covers_all: bool = False) -> str | None:
        """Why a read may lack something: its project's hive is absent, or one that it covers is damaged."""
        hives = self._hives
        covered = [hives.first.id, *(hives.names if covers_all and not self._scope.projects else ())]
        damage = [hives.why_absent(each) for each in covered if hives.damage and hives.damage_of(each)]
        if hives.damage and hives.damage_of(None) and not self._scope.is_remote:
            damage.append(f"the local hive is damaged: {hives.damage_of(None)}")
        return self.why_unreachable(project) or next(iter(damage), None)

    def _is_in_scope(self, project: str | None) -> bool:
        return (
            not (project and self._token_projects)
            or self.assigned_name(project or "") in self._token_projects
        )

    def holding(self, prefix: str) -> Target:
        """The hive that has the memory whose id starts so. If none has, the first gives the usual error."""
        found, targets = [], self.everywhere()
        for target in targets:
            with target.hive.scoped(target.scope).reading() as reader:
                try:
                    reader.resolve(prefix)
                except HivenodeError as error:
                    if error.code != "not_found":
                        raise
                else:
                    found.append(target)
        if len(found) > 1:
            raise HivenodeError(
                "invalid", f"several memories' ids start with {prefix.strip()}; give more of the id"
            )
        return found[0] if found else targets[0]

    def has_left(self, target: Target, project: str | None) -> bool:
        """Whether this is the first hive, and the project belongs to a further one that this device has."""
        return target.hive is self._hives.first and self.hive_of(project) in self._hives.further

    def has_moved(self, target: Target, memory: str, project: str | None = "") -> bool:
        """Whether a memory of the first hive has a copy in its project's hive, which stands for it.

        A caller that knows the memory's project can give it, which usually saves a read.
        """
        if target.hive is not self._hives.first or not self._hives.further:
            return False
        if project != "" and not self.has_left(target, project):
            return False
        with target.hive.scoped(target.scope).reading() as reader:
            view = reader.get(bytes.fromhex(memory))
        return bool(view and self._copy_of(view))

    def current_id(self, prefix: str) -> str:
        """The id of the copy of a memory that has moved, since agents go on using the id that they had."""
        first = self.target(self._hives.first)
        with suppress(HivenodeError):
            with first.hive.scoped(first.scope).reading() as reader:
                view = reader.find(prefix)
            if (copy := self._copy_of(view)) and self.holding(prefix).hive is first.hive:
                return copy.id.hex()
        return prefix

    def _copy_of(self, view: MemoryView) -> MemoryView | None:
        if not (view.project and (own := self._hives.further.get(self.hive_of(view.project)))):
            return None
        with own.scoped(UNBOUNDED).reading() as reader:
            return reader.copy_of(replace(view, project=self.assigned_name(view.project)))

    def with_context_from(self, targets: Sequence[Target], project: str | None) -> Target:
        sources = [
            each.context_source()._replace(has_moved=partial(self.has_moved, each)) for each in targets
        ]
        return targets[0]._replace(sources=ContextSources(sources, self.why_incomplete(project)))
