"""Followed folders, and the archive of conversations."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.fields import Caller, Limit, Name, Project, ReadFields, Time
from hivenode.node.schema.operation import Request, operation

WholePath = Annotated[
    str, Meta(pattern="^/[^\0]*$", max_length=limits.PATH_CHARS, description="A whole path.")
]
SessionId = Annotated[Name, Meta(description="A session's id, or any start that only it has.")]


class LeftOut(Struct):
    where: str
    reason: str


class Source(Struct, kw_only=True):
    kind: Annotated[str, Meta(description="Now always `folder`.")] = "folder"
    path: str
    project: Annotated[str | None, Meta(description="The project that it is tied to. With none, all see it.")]
    notes: int
    passages: int
    collections: Annotated[list[str], Meta(description="Its top-level folders.")]
    problem: Annotated[str | None, Meta(description="Why it may be out of date.")]
    problems: Annotated[list[LeftOut], Meta(description="The first of the files that are left out.")]
    problems_omitted: int
    without_vectors: Annotated[int | None, Meta(description="Passages that the model has yet to read.")]


class ArchiveState(Struct, kw_only=True):
    on: Annotated[bool, Meta(description="Whether the sessions that hooks report are archived.")]
    days: int
    megabytes: int
    shared: Annotated[list[str], Meta(description="The projects whose summaries and handoffs are shared.")]
    sessions: int
    used_bytes: int
    without_vectors: Annotated[int | None, Meta(description="Passages that the model has yet to read.")]
    dropped: Annotated[int, Meta(description="How many sessions this call's limits dropped.")]


class FollowedSources(Struct):
    sources: list[Source]
    remarks: list[str] = []
    archive: Annotated[
        ArchiveState | None, Meta(description="The archive of conversations. Only from `source_list`.")
    ] = None


class Progress(Struct):
    doing: Annotated[str | None, Meta(description="Such as `reading`, or null if nothing is under way.")]
    done: int = 0
    due: int = 0


class ErasedFromSources(Struct):
    holding: Annotated[int, Meta(description="How many notes, conversations and events held the string.")]
    erased: bool


@operation("source_add", FollowedSources, writes=True)
class SourceAdd(Request[FollowedSources], kw_only=True):
    """Follow a folder of Markdown. It returns once the folder is searchable."""

    path: WholePath
    project: Annotated[Project | None, Meta(description="Only this project, and its tokens, see it.")] = None


@operation("source_list", FollowedSources, writes=False)
class SourceList(Request[FollowedSources]):
    """The folders that are followed."""


@operation("source_remove", FollowedSources, writes=True)
class SourceRemove(Request[FollowedSources], kw_only=True):
    """Stop following a folder, and drop our copy of it. The reply has the folders that are left."""

    path: WholePath


@operation("source_progress", Progress, writes=False)
class SourceProgress(Request[Progress]):
    """How far the node is with reading a folder or importing conversations."""


@operation("source_erase", ErasedFromSources, writes=True)
class SourceErase(Request[ErasedFromSources], kw_only=True):
    """Take a string out of this device's copies of its sources, for good. Without `yes`, preview."""

    containing: Annotated[str, Meta(max_length=1 << 20)]
    yes: bool = False


class ConversationMessage(Struct, kw_only=True, omit_defaults=True):
    number: int
    role: Annotated[str, Meta(description="`user`, `assistant` or `tool`.")]
    text: str
    time: str
    error: Annotated[str | None, Meta(description="What a tool said, if it failed.")] = None
    files: Annotated[list[str], Meta(description="What a tool edits.")] = []


class Conversation(Struct, kw_only=True):
    id: Annotated[str, Meta(description="The client's id for the session.")]
    agent: str
    client: str
    project: str | None
    branch: str | None
    started: str
    ended: str
    title: Annotated[str, Meta(description="The first request.")]
    summary: Annotated[str, Meta(description="The first request, the last reply and the files edited.")]
    keywords: list[str]
    files: list[str]
    message_count: int
    messages: Annotated[list[ConversationMessage], Meta(description="Only from `conversation_show`.")] = []


class Conversations(Struct):
    conversations: list[Conversation]
    omitted: Annotated[int, Meta(description="Conversations, or in `conversation_show` later messages.")] = 0
    remarks: list[str] = []


class ImportedConversations(Conversations, kw_only=True):
    imported: int
    unchanged: int
    skipped: Annotated[list[LeftOut], Meta(description="Sessions that are not kept.")]
    problems: Annotated[list[LeftOut], Meta(description="Files that could not be read, or not all.")]


@operation("conversation_import", ImportedConversations, writes=True)
class ConversationImport(Request[ImportedConversations], kw_only=True):
    """Archive a transcript, or those in a folder. It returns once they are searchable."""

    path: WholePath
    project: Annotated[Project | None, Meta(description="By default, that of each session's folder.")] = None


@operation("conversation_list", Conversations, writes=False)
class ConversationList(ReadFields, Request[Conversations], kw_only=True):
    """The archived sessions, the latest first."""

    limit: Limit = 50
    offset: Annotated[int, Meta(ge=0, description="Leave out this many from the start.")] = 0
    since: Time | None = None


@operation("conversation_show", Conversations, writes=False)
class ConversationShow(Caller, Request[Conversations], kw_only=True):
    """One session, with its messages."""

    id: SessionId
    first: Annotated[int, Meta(ge=1, description="The number of the first message to give.")] = 1
    limit: Limit = 1_000


@operation("conversation_delete", Conversations, writes=True)
class ConversationDelete(Request[Conversations], kw_only=True):
    """Delete sessions from the archive and its index. No hook brings them back."""

    ids: Annotated[list[SessionId], Meta(max_length=1_000)] = []
    project: Annotated[Project | None, Meta(description="Every session of this project.")] = None
    all: bool = False


@operation("conversation_settings", ArchiveState, writes=True)
class ConversationSettings(Request[ArchiveState], kw_only=True):
    """Change whichever of the archive's settings are given, and say how it stands."""

    on: bool | None = None
    days: Annotated[int, Meta(ge=1, le=36_500)] | None = None
    megabytes: Annotated[int, Meta(ge=1, le=4_000)] | None = None
    share: Annotated[Project | None, Meta(description="Write this project's summaries to its hive.")] = None
    unshare: Project | None = None
