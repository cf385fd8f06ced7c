"""Entities, projects and their aliases."""

from msgspec import Struct

from hivenode.node.schema.fields import Limit, Name, Project, ReadFields, WriteFields
from hivenode.node.schema.memories import Memory
from hivenode.node.schema.operation import Request, operation, published_as


@published_as("Named")
class NameSummary(Struct, kw_only=True):
    name: str
    aliases: list[str]
    memories: int


class Entities(Struct):
    entities: list[NameSummary]
    omitted: int


class EntityMemories(Struct, kw_only=True):
    name: str
    aliases: list[str]
    results: list[Memory]
    omitted: int


class Projects(Struct):
    projects: list[NameSummary]
    global_memories: int


class Aliased(Struct, kw_only=True):
    name: str
    aliases: list[str]
    redacted: list[str]
    remarks: list[str] = []


@operation("entity_list", Entities, writes=False)
class EntityList(ReadFields, Request[Entities], kw_only=True):
    """The entities that live memories name, the most named first."""

    limit: Limit = 100


@operation("entity_show", EntityMemories, writes=False)
class EntityShow(ReadFields, Request[EntityMemories], kw_only=True):
    """The live memories about an entity, under any of its names, newest first."""

    name: Name
    limit: Limit = 100


@operation("entity_alias", Aliased, writes=True)
class EntityAlias(WriteFields, Request[Aliased], kw_only=True):
    """Make `alias` another name for `name`, on every device. A null name undoes that."""

    alias: Name
    name: Name | None


@operation("project_list", Projects, writes=False)
class ProjectList(Request[Projects]):
    """The projects that have memories."""


@operation("project_alias", Aliased, writes=True)
class ProjectAlias(WriteFields, Request[Aliased], kw_only=True):
    """Make `alias` another name for the project `name`, on every device. A null name undoes that."""

    alias: Project
    name: Project | None
