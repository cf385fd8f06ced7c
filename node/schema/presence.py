"""Who is at work, and who is in whose way."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from hivenode.crdt import limits
from hivenode.node.limits import CLASS_CHARS
from hivenode.node.schema.fields import NOT_BLANK, Caller, Project, ReadFields
from hivenode.node.schema.operation import Request, operation, published_as

Path = Annotated[str, Meta(max_length=limits.PATH_CHARS, pattern=NOT_BLANK)]
Paths = Annotated[list[Path], Meta(max_length=limits.FILES)]
WorkClass = Annotated[
    Annotated[str, Meta(max_length=CLASS_CHARS, pattern=NOT_BLANK)] | None,
    Meta(
        description="A sort of work: planner, code, vision, writer, research, artist, ops, qa, security, "
        "general, or a name of your own."
    ),
]
System = Literal["linux", "macos", "windows"]


class CheckoutReport(Struct, kw_only=True):
    unpushed: Annotated[int, Meta(description="Commits that no remote has.")]
    behind: Annotated[int | None, Meta(description="As of the last fetch. Null if there is no upstream.")]
    changed: Annotated[int, Meta(description="Files with changes that are not committed.")]


class SessionName(Struct, kw_only=True):
    session: str
    agent: str
    device: str
    device_name: str


class LiveSession(SessionName, kw_only=True):
    project: str | None
    intent: str | None
    worktree: str | None
    branch: str | None
    files: list[str]
    mutation: Annotated[str | None, Meta(description="`observed`, `declared`, or null if it only reads.")]
    age_seconds: Annotated[float, Meta(description="Since its last call.")]
    work_class: str | None = field(default=None, name="class")
    system: str | None = None
    checkout: CheckoutReport | None = None
    task: Annotated[str | None, Meta(description="The id of the task that it claimed last, and holds.")] = (
        None
    )


class Collided(Struct, kw_only=True):
    sessions: Annotated[
        list[SessionName], Meta(description="Two. In a reply to `here`, the caller is first.")
    ]
    project: str | None
    reason: Literal["worktree", "files"]
    worktree: str | None
    files: Annotated[list[str], Meta(description="The paths that overlap.")]
    message: str


class Notice(Struct, kw_only=True):
    session: SessionName
    message: str


class Roster(Struct, kw_only=True):
    sessions: list[LiveSession]
    collisions: list[Collided]
    scope: Literal["project", "global", "all"]
    project: str | None
    ttl_seconds: float
    meaning: str


@published_as("Surroundings")
class PresenceReport(Struct, kw_only=True):
    session: Annotated[LiveSession | None, Meta(description="Null once it has left.")]
    collisions: list[Collided]
    notices: Annotated[
        list[Notice], Meta(description="Who edits this worktree, while the caller only reads.")
    ]
    offers: Annotated[
        list[str], Meta(description="A line for each task that is offered to the session.")
    ] = []
    remarks: list[str] = []


@operation("who", Roster, writes=False)
class Who(ReadFields, Request[Roster], kw_only=True):
    """The live sessions on all devices, and their collisions."""


@operation("here", PresenceReport, writes=True)
class Here(Caller, Request[PresenceReport], kw_only=True):
    """Say what a session is doing. What is not given stays. With no `session`, the agent's name is used."""

    project: Project | None = None
    intent: Annotated[str, Meta(max_length=limits.INTENT_CHARS)] | None = None
    worktree: Annotated[Path | None, Meta(description="The absolute path of its top folder.")] = None
    branch: Path | None = None
    files: Annotated[Paths | None, Meta(description="Files or folders in the worktree, for any earlier.")] = (
        None
    )
    mutating: Annotated[bool | None, Meta(description="True: it will edit. False: it has stopped.")] = None
    edited: Annotated[Paths, Meta(description="Files that a hook saw it edit, added to any earlier.")] = []
    leave: Annotated[bool, Meta(description="The session has ended.")] = False
    work_class: WorkClass = field(default=None, name="class")
    system: Annotated[System | None, Meta(description="By default the node's, for a local caller.")] = None
