"""Fields and groups of fields that several requests share."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar, get_args

from msgspec import Meta, Struct, field

from hivenode.crdt import limits as format_limits
from hivenode.node import limits

Channel = Literal["sense", "act", "told", "introspect"]
Role = Literal["primary", "subagent", "cron"]
Kind = Literal[
    "fact",
    "preference",
    "dead_end",
    "idea",
    "decision",
    "task",
    "note",
    "handoff",
    "proposal",
    "instruction",
    "artifact",
]
WritableKind = Literal["fact", "preference", "dead_end", "idea", "decision", "instruction", "artifact"]
State = Literal[
    "held",
    "superseded",
    "refuted",
    "contested",
    "ungrounded",
    "corroborated",
    "asserted",
    "active",
    "expired",
    "upcoming",
    "closed",
]
STATES: tuple[str, ...] = get_args(State)
Sort = Literal["relevance", "confidence", "recency", "importance", "utility"]

DEFAULT_AGENT = "cli"
# How much of an id is shown.
SHORT_ID = 10

NOT_BLANK = r"\S"
Name = Annotated[str, Meta(min_length=1, max_length=format_limits.NAME_CHARS, pattern=NOT_BLANK)]
Project = Annotated[str, Meta(min_length=1, max_length=format_limits.PROJECT_CHARS, pattern=NOT_BLANK)]
Names = Annotated[list[Name], Meta(max_length=format_limits.TAGS)]
Id = Annotated[str, Meta(max_length=64, description="An id, or any prefix that only it has.")]
Time = Annotated[str, Meta(max_length=64, description="ISO 8601. Without a zone it is local time.")]
Worktree = Annotated[
    Annotated[str, Meta(max_length=format_limits.PATH_CHARS)] | None,
    Meta(description="The whole path of a folder in the caller's git checkout, for anchors."),
]
Branch = Annotated[
    Annotated[str, Meta(max_length=format_limits.PATH_CHARS)] | None,
    Meta(description="The caller's git branch. Each branch has its own handoff."),
]
Limit = Annotated[int, Meta(description=f"A negative or larger number means {limits.RESULTS}.")]
Offset = Annotated[
    int, Meta(ge=0, le=10**9, description="How many to skip. `omitted` counts only those after.")
]

T = TypeVar("T")


def bounded(limit: int) -> int:
    return limit if 0 <= limit <= limits.RESULTS else limits.RESULTS


def page_of(items: Sequence[T], offset: int, limit: int) -> Sequence[T]:
    return items[offset : offset + bounded(limit)]


def omitted_after(total: int, offset: int, shown: int) -> int:
    """How many items come after a page."""
    return max(total - offset - shown, 0)


class Caller(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Who is calling."""

    agent: Annotated[Name | None, Meta(description="By default the token's agent, or else `cli`.")] = None
    session: Annotated[Name | None, Meta(description="Naming one shows it as present.")] = None


class WriteFields(Caller, kw_only=True):
    """Who is writing, and how they know."""

    channel: Annotated[
        Channel | None,
        Meta(
            description="How the writer knows: `sense` (saw it), `act` (did it), `told` (a person said "
            "so) or `introspect` (reasoned it). `introspect` and none weigh nothing."
        ),
    ] = None
    why: Annotated[str, Meta(max_length=format_limits.WHY_CHARS)] | None = None
    role: Annotated[Role, Meta(description="`primary` weighs 1, `subagent` 0.5 and `cron` 0.3.")] = "primary"


class ProjectWriteFields(WriteFields, kw_only=True):
    """A write that goes into a project."""

    project: Project | None = None
    is_global: Annotated[bool, Meta(description="Write with no project.")] = field(
        default=False, name="global"
    )


class ReadFields(Caller, kw_only=True):
    """Which projects a read covers. By default, all that the token may see."""

    project: Annotated[Project | None, Meta(description="See this project, and memories with none.")] = None
    all_projects: bool = False
    is_global: Annotated[bool, Meta(description="See only memories with no project.")] = field(
        default=False, name="global"
    )

    def project_fields(self) -> dict[str, Any]:
        """The fields that make another request cover the same projects."""
        return {"project": self.project, "all_projects": self.all_projects, "is_global": self.is_global}
