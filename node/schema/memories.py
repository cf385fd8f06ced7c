"""Writing, finding and explaining memories."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct, field

from hivenode.crdt import limits
from hivenode.node.schema.operation import Request, operation

Channel = Literal["sense", "act", "told", "introspect"]
Role = Literal["primary", "subagent", "cron"]
Kind = Literal["fact", "preference", "dead_end", "idea", "decision", "task"]
WritableKind = Literal["fact", "preference", "dead_end"]
State = Literal["superseded", "refuted", "contested", "ungrounded", "corroborated", "asserted", "active"]
STATES: tuple[str, ...] = get_args(State)

Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS)]
Project = Annotated[str, Meta(min_length=1, max_length=limits.PROJECT_CHARS)]
Tags = Annotated[list[Name], Meta(max_length=limits.TAGS)]
Id = Annotated[str, Meta(max_length=64, description="A memory's id, or any prefix that only it has.")]
Time = Annotated[str, Meta(max_length=64, description="ISO 8601. Without a zone it is local time.")]


class Memory(Struct, kw_only=True):
    id: str
    kind: str
    text: str
    project: str | None
    tags: list[str]
    state: str
    confidence: Annotated[
        float | None, Meta(description="Decayed to now or to `as_of`. Null for decisions and tasks.")
    ]
    created: str
    why: str | None
    volatile: bool
    stale: bool
    replaces: list[str]
    replaced_by: list[str]
    conflicts: Annotated[list[str], Meta(description="Concurrent replacements of the same memory.")]


class Written(Memory, kw_only=True):
    in_context: Annotated[bool, Meta(description="Whether the memory will reach agents' context.")]
    not_in_context_because: str | None


class Remembered(Written, kw_only=True):
    similar: list[Memory]


class RememberedMany(Struct):
    results: list[Written]


class Results(Struct):
    results: list[Memory]
    omitted: Annotated[int, Meta(description="At most this many more match.")]


class Evidence(Struct, kw_only=True):
    """One agent on one device, and the entry that gives it its weight."""

    device: str
    device_name: str
    principal: str
    agent: str
    role: str
    channel: str
    stance: Annotated[str, Meta(description="`for`, `against` or `withdrawn`.")]
    weight: float
    time: str
    why: str | None
    entry: str


class Arithmetic(Struct, kw_only=True):
    weight_for: Annotated[dict[str, float], Meta(description="What each device gives, by its id.")]
    weight_against: dict[str, float]
    same_device_weight: float
    device_cap: float
    net: float
    curve: Annotated[float, Meta(description="sign(net) * 0.9 * (1 - 0.5^|net|)")]
    base: Annotated[float, Meta(description="`curve`, capped if one principal gives all the support.")]
    age_days: float
    half_life_days: int


class Explained(Written, kw_only=True):
    evidence: list[Evidence]
    evidence_omitted: int
    arithmetic: Arithmetic | None


class Speech(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Who is writing, and how they know."""

    channel: Annotated[
        Channel | None,
        Meta(
            description="How the writer knows: `sense` (saw it), `act` (did it), `told` (a person said "
            "so) or `introspect` (reasoned it). `introspect` and none weigh nothing."
        ),
    ] = None
    why: Annotated[str, Meta(max_length=limits.WHY_CHARS)] | None = None
    agent: Name = "cli"
    role: Annotated[Role, Meta(description="`primary` weighs 1, `subagent` 0.5 and `cron` 0.3.")] = "primary"
    session: Name | None = None


@operation("remember", Remembered, writes=True)
class Remember(Speech, Request[Remembered], kw_only=True):
    """Store a memory. Saying it again adds no weight; another agent or device saying it does."""

    text: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    kind: WritableKind = "fact"
    project: Project | None = None
    is_global: Annotated[bool, Meta(description="Write with no project.")] = field(
        default=False, name="global"
    )
    tags: Tags = []
    volatile: Annotated[bool, Meta(description="It soon goes out of date: halve in 14 days, not 180.")] = (
        False
    )
    replaces: Id | None = None


@operation("remember_many", RememberedMany, writes=True)
class RememberMany(Request[RememberedMany]):
    """Store several memories in one commit: all of them, or none."""

    items: Annotated[list[Remember], Meta(max_length=limits.REQUEST_ITEMS)]


@operation("support", Written, writes=True)
class Support(Speech, Request[Written], kw_only=True):
    """Stand for a memory."""

    id: Id


@operation("retract", Written, writes=True)
class Retract(Speech, Request[Written], kw_only=True):
    """Stand against a memory. With weight, this withdraws the earlier support of this device's agents."""

    id: Id


@operation("search", Results, writes=False)
class Search(Request[Results], kw_only=True):
    """Find memories, best first. With no query, list the newest."""

    query: (
        Annotated[str, Meta(max_length=1 << 20, description="Plain words. Nothing is an operator.")] | None
    ) = None
    limit: Annotated[int, Meta(description=f"A negative or larger number means {limits.RESULTS}.")] = 10
    project: Annotated[Project | None, Meta(description="See this project, and memories with none.")] = None
    all_projects: bool = False
    is_global: Annotated[bool, Meta(description="See only memories with no project.")] = field(
        default=False, name="global"
    )
    kind: Kind | None = None
    tag: Name | None = None
    tags: Annotated[Tags, Meta(description="A result has every one of these, and `tag`.")] = []
    state: Annotated[State | Literal["all"] | None, Meta(description="By default, the live states.")] = None
    min_confidence: Annotated[float, Meta(ge=-1, le=1)] | None = None
    as_of: Time | None = None


@operation("show", Explained, writes=False)
class Show(Request[Explained], kw_only=True):
    """One memory, with who stands for it and how that makes its confidence."""

    id: Id
    as_of: Time | None = None
