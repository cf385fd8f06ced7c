"""Entities, projects and their aliases."""

from collections import Counter, defaultdict
from functools import partial

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.lookups import MemoryLookup
from hivenode.crdt.names.aliases import Aliases, Space
from hivenode.crdt.views.naming import casefolded
from hivenode.node.access.moves import NO_MOVES, Moves
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.handlers import admin_handler, handler
from hivenode.node.memories.finding import Searched
from hivenode.node.memories.paging import find_page
from hivenode.node.names.aliases import write_alias
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.memories import Search
from hivenode.node.schema.names import (
    Aliased,
    Entities,
    EntityAlias,
    EntityList,
    EntityMemories,
    EntityShow,
    NameSummary,
    ProjectAlias,
    ProjectList,
    Projects,
)
from hivenode.node.search.engine import SearchEngine


def _entity_names(reader: ScopedReader, aliases: Aliases, name: str) -> tuple[str, list[str]]:
    """An entity's main name and its aliases. A token for chosen projects sees only the names used there."""
    main, group = aliases.main_name(name), aliases.group(name)
    if reader.readable is not None:
        group = {other for other in group if next(reader.look_up(MemoryLookup.ENTITY, other), None)} or {name}
        main = main if main in group else min(group)
    used = next(reader.look_up(MemoryLookup.ENTITY, main), None)
    spelled = next(entity for entity in used.entities if casefolded(entity) == main) if used else main
    return spelled, sorted(group - {main})


@handler
async def entity_list(request: EntityList, hive: ScopedHive, moves: Moves) -> Entities:
    return await hive.read_in_thread(partial(_entities, request, moves))


def _entities(request: EntityList, moves: Moves, reader: ScopedReader) -> Entities:
    projects, aliases = reader.projects(request), reader.aliases("entity")
    by_name: dict[str, set[bytes]] = defaultdict(set)
    for name, project, memory in reader.listings(MemoryLookup.ENTITY):
        if is_among(project, projects) and not moves.has_moved(memory.hex(), project):
            by_name[name].add(memory)
    about: dict[str, set[bytes]] = defaultdict(set)
    for name, memories in by_name.items():
        about[aliases.main_name(name)] |= memories
    entities = []
    for main in sorted(about, key=lambda main: (-len(about[main]), main))[: bounded(request.limit)]:
        name, others = _entity_names(reader, aliases, main)
        entities.append(NameSummary(name=name, aliases=others, memories=len(about[main])))
    return Entities(entities, len(about) - len(entities))


@handler
async def entity_show(
    request: EntityShow, hive: ScopedHive, engine: SearchEngine, moves: Moves
) -> EntityMemories:
    where = {field: getattr(request, field) for field in ("project", "all_projects", "is_global", "limit")}
    search = Search(entities=[request.name], **where)
    found, _ = await find_page(search, [Searched(hive, engine)], lambda _, view: not moves.stays(view))
    if not found.results and not found.omitted:
        raise HivenodeError(
            "not_found", "no live memory here names that entity; `hivenode entity list` shows them"
        )
    with hive.reading() as reader:
        name, others = _entity_names(reader, reader.aliases("entity"), casefolded(request.name))
    return EntityMemories(name=name, aliases=others, results=found.results, omitted=found.omitted)


@handler
async def project_list(
    request: ProjectList, hive: ScopedHive, engine: SearchEngine, moves: Moves
) -> Projects:
    return await projects_in(hive, engine, moves)


async def projects_in(hive: ScopedHive, engine: SearchEngine, moves: Moves = NO_MOVES) -> Projects:
    """Without `moves`, this counts all that the hive holds, even what has been copied elsewhere."""
    await engine.index.caught_up()
    catalog = engine.index.catalog
    counts: Counter[str | None] = Counter()
    may_have_moved: list[tuple[str | None, bytes]] = []
    with hive.reading() as reader:
        aliases = reader.project_aliases
        for code, (count, memory) in catalog.by_project().items():
            if view := reader.get_even_if_hidden(memory):
                counts[name := view.project and aliases.main_name(view.project)] += count
                if moves.has_left(view.project):
                    may_have_moved += [(name, each) for each in catalog.memories_of(code)]

    def of_moved(_: ScopedReader) -> list[str | None]:
        return [name for name, memory in may_have_moved if moves.has_moved(memory.hex(), "")]

    if may_have_moved:
        counts.subtract(await hive.read_in_thread(of_moved))
    named = sorted(name for name in counts if name and is_among(name, reader.readable))
    return Projects(
        [
            NameSummary(name=name, aliases=sorted(aliases.group(name) - {name}), memories=counts[name])
            for name in named
        ],
        counts[None],
    )


async def _alias(hive: ScopedHive, space: Space, request: EntityAlias | ProjectAlias) -> Aliased:
    def write(writer: GuardedWriter) -> Aliased:
        name = write_alias(writer, space, request.alias, request.name)
        aliases = writer.reader.aliases(space)
        main = aliases.main_name(name)
        return Aliased(name=main, aliases=sorted(aliases.group(name) - {main}), redacted=writer.redacted)

    return await hive.write(request, write)


# An alias reaches every project, so scoped tokens cannot make one.
@admin_handler
async def entity_alias(request: EntityAlias, hive: ScopedHive) -> Aliased:
    return await _alias(hive, "entity", request)


@admin_handler
async def project_alias(request: ProjectAlias, hive: ScopedHive) -> Aliased:
    return await _alias(hive, "project", request)
