"""What agents' hooks tell the node, and what it tells their agents."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from hivenode.node.schema.fields import Caller, Name, Project
from hivenode.node.schema.history import Query
from hivenode.node.schema.operation import Request, operation, published_as
from hivenode.node.schema.presence import Path, Paths, System, WorkClass

HookEvent = Literal[
    "session-start",
    "subagent-start",
    "prompt",
    "pre-tool",
    "post-tool",
    "tool-failed",
    "stop",
    "pre-compact",
    "session-end",
]


@published_as("Told")
class HookReply(Struct):
    text: Annotated[str, Meta(description="For the agent's context. It is often empty.")]
    notice: Annotated[str | None, Meta(description="For the person, if the client can show it.")] = None


class CurrentSession(Struct):
    session: str | None
    worktree: Annotated[str | None, Meta(description="Where its hooks last saw it work.")] = None


@operation("hook", HookReply, writes=True)
class Hook(Caller, Request[HookReply], kw_only=True):
    """One event in an agent's session. The node keeps track of what that session has been given."""

    event: HookEvent
    project: Project | None = None
    worktree: Path | None = None
    branch: Path | None = None
    prompt: Query | None = None
    edited: Paths = []
    may_edit: Annotated[bool, Meta(description="The tool is a shell command that may change any file.")] = (
        False
    )
    work_class: WorkClass = field(default=None, name="class")
    system: System | None = None
    files: Annotated[Paths, Meta(description="The files that a tool reads, or is about to edit.")] = []
    transcript: Annotated[Path | None, Meta(description="The client's transcript, for the archive.")] = None
    tool: Annotated[Name | None, Meta(description="The name of the tool that failed.")] = None
    tool_input: Annotated[
        Query | None, Meta(description="The tool's command, or the text that it replaces.")
    ] = None
    error: Annotated[Query | None, Meta(description="What a tool that failed has printed.")] = None
    resumes: Annotated[bool, Meta(description="It starts with its earlier context.")] = False
    process: Annotated[int | None, Meta(description="The id of the client's process.")] = None
    subagent: Annotated[Name | None, Meta(description="The subagent, which has a context of its own.")] = None
    replaces: Annotated[bool, Meta(description="The process's earlier sessions have ended.")] = False
    defers: Annotated[bool, Meta(description="The opening context is to come with the next prompt.")] = False
    answer_by_ms: Annotated[
        int | None,
        Meta(description="The Unix time after which nobody reads the reply, so it counts as unsaid."),
    ] = None


@operation("session_of", CurrentSession, writes=False)
class SessionOf(Request[CurrentSession], kw_only=True):
    """The session that a client's hooks now report, for a server which that client started."""

    process: int
    started_as: Name | None = None
    session: Annotated[Name | None, Meta(description="The session, if the client named it in its call.")] = (
        None
    )
