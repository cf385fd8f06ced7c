"""Keeping the memory in order: review, audit, names and the feed."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.fields import Limit, Name, Project, Speech, Where
from hivenode.node.schema.memories import Memory
from hivenode.node.schema.operation import Request, operation


class ReviewItem(Struct, kw_only=True):
    id: Annotated[str, Meta(description="The id of the memory that waits.")]
    reason: Annotated[
        str,
        Meta(
            description="`correction`, `no_reason`, `vague`, `reversal`, `capsule` or `resembles_forgotten`."
        ),
    ]
    memory: Memory
    against: Annotated[list[Memory], Meta(description="What it would replace or reverse.")]


class ReviewQueue(Struct):
    items: list[ReviewItem]
    omitted: int


class Finding(Struct, kw_only=True):
    problem: Annotated[
        str, Meta(description="`conflict`, `contested`, `stale`, `near_duplicate` or `broken_link`.")
    ]
    memories: list[Memory]
    command: Annotated[str, Meta(description="What settles it, if `advice` holds.")]
    advice: str


class Findings(Struct):
    findings: list[Finding]
    omitted: int


class Named(Struct, kw_only=True):
    name: str
    aliases: list[str]
    memories: int


class Entities(Struct):
    entities: list[Named]
    omitted: int


class EntityMemories(Struct, kw_only=True):
    name: str
    aliases: list[str]
    results: list[Memory]
    omitted: int


class Projects(Struct):
    projects: list[Named]
    global_memories: int


class Aliased(Struct, kw_only=True):
    name: str
    aliases: list[str]
    redacted: list[str]


class Event(Struct, kw_only=True):
    cursor: str
    id: str
    change: Annotated[str, Meta(description="`added`, `updated`, `removed`, `forgotten` or `erased`.")]
    memory: Annotated[Memory | None, Meta(description="As it is now. Null unless added or updated.")]


class Events(Struct, kw_only=True):
    events: list[Event]
    cursor: Annotated[str, Meta(description="The next call's `after`.")]
    more: Annotated[bool, Meta(description="Whether to call again without waiting.")]


@operation("review", ReviewQueue, writes=False)
class Review(Where, Request[ReviewQueue], kw_only=True):
    """Held writes, and corrections that another voice resists, oldest first."""

    limit: Limit = 100


@operation("audit", Findings, writes=False)
class Audit(Where, Request[Findings], kw_only=True):
    """Conflicts and contested, stale and near-duplicate memories. It changes nothing."""

    limit: Limit = 100


@operation("entity_list", Entities, writes=False)
class EntityList(Where, Request[Entities], kw_only=True):
    """The entities that live memories name, the most named first."""

    limit: Limit = 100


@operation("entity_show", EntityMemories, writes=False)
class EntityShow(Where, Request[EntityMemories], kw_only=True):
    """The live memories about an entity, under any of its names, newest first."""

    name: Name
    limit: Limit = 100


@operation("entity_alias", Aliased, writes=True)
class EntityAlias(Speech, Request[Aliased], kw_only=True):
    """Make `alias` another name for `name`, on every device. A null name undoes that."""

    alias: Name
    name: Name | None


@operation("project_list", Projects, writes=False)
class ProjectList(Request[Projects]):
    """The projects that have memories."""


@operation("project_alias", Aliased, writes=True)
class ProjectAlias(Speech, Request[Aliased], kw_only=True):
    """Make `alias` another name for the project `name`, on every device. A null name undoes that."""

    alias: Project
    name: Project | None


@operation("feed", Events, writes=False)
class Feed(Where, Request[Events], kw_only=True):
    """Each change to a memory once, in the order in which it reached this node."""

    after: Annotated[str, Meta(max_length=64, description="A cursor, `0` for the start, or `now`.")] = "0"
    limit: Limit = 100
    wait_seconds: Annotated[
        float, Meta(ge=0, le=limits.FEED_WAIT_SECONDS, description="How long to wait for a first event.")
    ] = 0
