"""What a mirror is made from: the part of the hive that its settings choose."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from hivenode.cli.connectors.settings import Settings
from hivenode.cli.exchange.exporting import exported
from hivenode.cli.exchange.sessions import exported_conversations
from hivenode.cli.invocation import Invocation
from hivenode.crdt.notes.links import links_in
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.wiki.names import wiki_name
from hivenode.crdt.wiki.pages import read_page
from hivenode.node.home.layout import LOCAL
from hivenode.node.memories.bookkeeping import is_bookkeeping_name
from hivenode.node.schema.exchange import Export, Portable
from hivenode.node.schema.feed import Feed
from hivenode.node.schema.names import EntityList
from hivenode.node.schema.sources import Conversation


def is_wiki_page(memory: Portable) -> bool:
    name = wiki_name(memory.name or "")
    return name is not None and name.is_page


def _as_mirrored(memory: Portable) -> Portable:
    """A wiki's page as `wiki read` merges it."""
    name = wiki_name(memory.name or "")
    return replace(memory, text=read_page(name, memory.text).markdown()) if name else memory


@dataclass
class Material:
    # Memories, tasks, notes and wiki pages, by id.
    memories: dict[str, Portable] = field(default_factory=dict)
    conversations: list[Conversation] = field(default_factory=list)
    # The main name of each entity that has aliases, by each of its folded names.
    main_names: dict[str, str] = field(default_factory=dict)
    # The ids that the feed has named since the last sync, or None if any may have changed.
    changed: set[str] | None = None
    # Each memory's confirmed relations, as pairs such as `supports` and the other memory's id.
    relations: dict[str, list[tuple[str, str]]] = field(default_factory=dict)

    def without_history(self) -> "Material":
        """Leave out replaced memories and finished tasks, which a search must not offer as current."""
        current = {
            id_: each for id_, each in self.memories.items() if each.state not in ("superseded", "closed")
        }
        return Material(current, self.conversations, self.main_names, self.changed)

    def entities_of(self, memory: Portable) -> list[str]:
        """The folded main names of the entities that a memory is about."""
        folded = map(casefolded, memory.entities)
        return list(dict.fromkeys(casefolded(self.main_names.get(name, name)) for name in folded))

    @cached_property
    def entity_spellings(self) -> dict[str, str]:
        """How to show each name from `entities_of`. Only a spelling that this material has is used."""
        spellings: dict[str, str] = {}
        for memory in self.memories.values():
            for name in memory.entities:
                main = casefolded(self.main_names.get(casefolded(name), name))
                if main not in spellings or casefolded(name) == main != casefolded(spellings[main]):
                    spellings[main] = name
        return spellings

    @cached_property
    def _notes(self) -> dict[str, list[Portable]]:
        by_name = defaultdict(list)
        for memory in self.memories.values():
            if memory.name:
                by_name[casefolded(memory.name)].append(memory)
        return by_name

    def note_named(self, folded_name: str, linking: Portable) -> Portable | None:
        """Where a link leads: to its own project's note, or a global one. A global note's leads anywhere."""
        reachable = [
            note
            for note in self._notes.get(folded_name, ())
            if linking.project is None or note.project in (linking.project, None)
        ]
        return min(reachable, key=lambda note: note.project != linking.project, default=None)

    def links_of(self, memory: Portable) -> list[tuple[str, Portable]]:
        """Each relation that a memory has to another one in this material."""
        named = {"Replaces": memory.replaces, "Informed by": memory.informed}
        named["Chosen instead"] = [memory.instead] if memory.instead else []
        links = [(name, self.memories.get(id_)) for name, ids in named.items() for id_ in ids]
        if memory.name:
            links += [("Links to", self.note_named(name, memory)) for name in links_in(memory.text)]
        return [(name, other) for name, other in links if other]


def read_fields(settings: Settings) -> dict[str, Any]:
    """The fields that keep a request to the chosen projects."""
    is_global = settings.project is None and not settings.all_projects
    return {"project": settings.project, "all_projects": settings.all_projects, "is_global": is_global}


def main_names(run: Invocation, settings: Settings) -> dict[str, str]:
    entities = run.call(EntityList(limit=-1, **read_fields(settings))).entities
    return {casefolded(alias): entity.name for entity in entities for alias in entity.aliases}


def read_relations(run: Invocation, settings: Settings) -> dict[str, list[tuple[str, str]]]:
    """An export has no relations. The feed, read from its start, gives every memory as it is now."""
    relations: dict[str, list[tuple[str, str]]] = {}
    cursor, has_more = "0", True
    while has_more:
        page = run.call(Feed(after=cursor, limit=-1, **read_fields(settings)))
        cursor, has_more = page.cursor, page.more
        for memory in (event.memory for event in page.events if event.memory):
            own = (each for each in memory.related if each.confirmed and not each.incoming)
            relations[memory.id] = sorted((each.relation, each.id) for each in own)
    return relations


def read_material(run: Invocation, settings: Settings, changed: set[str] | None) -> Material:
    with_local = settings.local or settings.hive == LOCAL
    memories = {
        str(memory.id): _as_mirrored(memory)
        for memory in exported(run, Export(**read_fields(settings)))
        if (with_local or not memory.local) and not is_bookkeeping_name(memory.name or "")
    }
    conversations = exported_conversations(run, read_fields(settings)) if settings.conversations else []
    return Material(memories, conversations, main_names(run, settings), changed)
