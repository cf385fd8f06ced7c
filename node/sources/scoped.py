"""The sources as one caller may use them. This is what a handler gets.

| The caller | Folders | Conversations | Events |
|---|---|---|---|
| The node's own token, and the dashboard | All | All | All |
| A scoped token | Those tied to its projects | Its projects' | Its projects' |
| On another machine | Those tied to its projects | None | Its projects' |

A read of one project sees that project's. In the first row, it also sees those that have no project.
"""

from collections.abc import Callable
from typing import TypeVar

from hivenode.crdt.names.aliases import Aliases
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.withheld import Mask
from hivenode.node.conversations import documents
from hivenode.node.conversations.records import Header, Record
from hivenode.node.events import automatic
from hivenode.node.folders import notes
from hivenode.node.passages.catalog import PassageCatalog
from hivenode.node.schema.events import RecordedEvent
from hivenode.node.schema.fields import ReadFields
from hivenode.node.schema.hooks import Hook
from hivenode.node.search.semantic.vectors import Vectors
from hivenode.node.sources.sources import Sources

T = TypeVar("T")
IsVisible = Callable[[str | None], bool]


class ScopedSources:
    def __init__(self, sources: Sources, hive: ScopedHive) -> None:
        """The hive gives the caller's scope and the projects' aliases."""
        self._sources, self._hive, self.scope = sources, hive, hive.scope

    @property
    def has_passages(self) -> bool:
        return self._sources.has_passages

    async def caught_up(self, *, only_due: bool = False) -> None:
        await self._sources.caught_up(only_due=only_due)

    def mask(self) -> Mask:
        """Every text of a source must pass through this before it is shown."""
        return self._sources.withheld.mask()

    def entity_aliases(self) -> Aliases:
        with self._hive.reading() as reader:
            return reader.aliases("entity")

    def visibility(self, fields: ReadFields) -> IsVisible:
        """Says, for a project or for None, whether a read covers it."""
        with self._hive.reading() as reader:
            projects = reader.projects(fields)
        sees_untied = not (self.scope.id or self.scope.is_remote)
        return lambda project: is_among(project, projects) if project else sees_untied

    # Passages. The catalog has everyone's, so a handler must keep to the groups that it is given here.

    @property
    def catalog(self) -> PassageCatalog:
        return self._sources.library.catalog

    @property
    def vectors(self) -> Vectors | None:
        return self._sources.library.embedder.vectors

    def folder_groups(self, fields: ReadFields) -> frozenset[str]:
        is_visible, followed = self.visibility(fields), self._sources.folders.followed
        return frozenset(
            notes.group_of(path) for path, folder in followed.items() if is_visible(folder.project)
        )

    def conversation_groups(self, fields: ReadFields) -> frozenset[str]:
        return frozenset(map(documents.group_of, self.conversations(fields)))

    def project_of_folder(self, group: str) -> str | None:
        followed = self._sources.folders.followed
        return next((each.project for path, each in followed.items() if notes.group_of(path) == group), None)

    # Conversations.

    def conversations(self, fields: ReadFields) -> list[Header]:
        is_visible, kept = self.visibility(fields), {} if self.scope.is_remote else self._sources.archive.kept
        return [
            header
            for header, _ in kept.values()
            if is_visible(header.project) and not (header.has_strayed and self.scope.id)
        ]

    def header_named(self, name: str) -> Header | None:
        """The header in a record's file, for a passage that is in one of the caller's groups."""
        return kept.header if (kept := self._sources.archive.kept.get(name)) else None

    def record_of(self, header: Header) -> Record | None:
        """This reads a file, so it belongs in a thread."""
        return self._sources.archive.read(header.name)

    def note_hook(self, hook: Hook) -> None:
        """Have the session's transcript read, and a tool's failure recorded. Neither is waited for."""
        # A token for one project could otherwise name another project's transcript.
        if not self.scope.id:
            self._sources.follower.hand_over(hook)
        if hook.error:
            erased, agent = self._sources.library.erased, self.scope.agent or hook.agent
            project = hook.project or self.scope.only_project
            self._sources.events.add_later(lambda: automatic.of_failed_tool(hook, agent, project, erased))

    # Events.

    async def add_event(self, event: RecordedEvent) -> RecordedEvent:
        return await self._sources.events.add(event)

    def add_event_later(self, event: RecordedEvent) -> None:
        self._sources.events.add_later(lambda: event)

    async def read_events(self, fields: ReadFields, job: Callable[[list[RecordedEvent]], T]) -> T:
        """Run a job, in a thread, on the events that a read covers."""
        is_visible = self.visibility(fields)
        return await self._sources.events.read(
            lambda events: job([e for e in events if is_visible(e.project)])
        )
