"""Entities, projects and their aliases."""

from collections import Counter, defaultdict

from hivenode.crdt.aliases import Aliases, Space
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.text import folded
from hivenode.node.access.lens import Lens, is_among
from hivenode.node.access.tokens import UNBOUNDED, Scope
from hivenode.node.api.handlers import handler, reader
from hivenode.node.guard.pen import Pen
from hivenode.node.node import Node
from hivenode.node.operations.reading import search
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.memories import Search
from hivenode.node.schema.upkeep import (
    Aliased,
    Entities,
    EntityAlias,
    EntityList,
    EntityMemories,
    EntityShow,
    Named,
    ProjectAlias,
    ProjectList,
    Projects,
)


def _entity_names(lens: Lens, aliases: Aliases, name: str) -> tuple[str, list[str]]:
    """An entity's main name and its others. A token with chosen projects learns only those used in them."""
    main, group = aliases.main_name(name), aliases.group(name)
    if lens.readable is not None:
        group = {other for other in group if next(lens.marked(Mark.ENTITY, other), None)} or {name}
        main = main if main in group else min(group)
    used = next(lens.marked(Mark.ENTITY, main), None)
    spelled = next(entity for entity in used.entities if folded(entity) == main) if used else main
    return spelled, sorted(group - {main})


@reader
def entity_list(lens: Lens, request: EntityList) -> Entities:
    projects, aliases = lens.projects(request), lens.replica.views.aliases("entity")
    by_name: dict[str, set[bytes]] = defaultdict(set)
    for name, project, memory in lens.replica.views.names(Mark.ENTITY):
        if is_among(project, projects):
            by_name[name].add(memory)
    about: dict[str, set[bytes]] = defaultdict(set)
    for name, memories in by_name.items():
        about[aliases.main_name(name)] |= memories
    entities = []
    for main in sorted(about, key=lambda main: (-len(about[main]), main))[: bounded(request.limit)]:
        name, others = _entity_names(lens, aliases, main)
        entities.append(Named(name=name, aliases=others, memories=len(about[main])))
    return Entities(entities, len(about) - len(entities))


@handler
async def entity_show(node: Node, request: EntityShow, scope: Scope) -> EntityMemories:
    where = {field: getattr(request, field) for field in ("project", "all_projects", "is_global", "limit")}
    found = await search(node, Search(entities=[request.name], **where), scope)
    if not found.results and not found.omitted:
        raise HivenodeError(
            "not_found", "no live memory here names that entity; `hivenode entity list` shows them"
        )
    with node.reading(scope) as lens:
        name, others = _entity_names(lens, lens.replica.views.aliases("entity"), folded(request.name))
    return EntityMemories(name=name, aliases=others, results=found.results, omitted=found.omitted)


@handler
async def project_list(node: Node, request: ProjectList, scope: Scope) -> Projects:
    await node.index.caught_up()
    with node.reading(scope) as lens:
        aliases = lens.project_aliases
        counts: Counter[str | None] = Counter()
        for count, memory in node.index.catalog.by_project().values():
            if view := lens.replica.views.get(memory):
                counts[view.project and aliases.main_name(view.project)] += count
    named = sorted(name for name in counts if name and is_among(name, lens.readable))
    return Projects(
        [
            Named(name=name, aliases=sorted(aliases.group(name) - {name}), memories=counts[name])
            for name in named
        ],
        counts[None],
    )


async def _alias(node: Node, space: Space, request: EntityAlias | ProjectAlias) -> Aliased:
    def write(lens: Lens) -> Aliased:
        pen = Pen(lens, node.author, node.holds, request)
        name = pen.alias(space, request.alias, request.name)
        aliases = lens.replica.views.aliases(space)
        main = aliases.main_name(name)
        return Aliased(name=main, aliases=sorted(aliases.group(name) - {main}), redacted=pen.redacted)

    return await node.write(UNBOUNDED, write)


# An alias reaches every project, so these two take no scope.
@handler
async def entity_alias(node: Node, request: EntityAlias) -> Aliased:
    return await _alias(node, "entity", request)


@handler
async def project_alias(node: Node, request: ProjectAlias) -> Aliased:
    return await _alias(node, "project", request)
