"""The Python client. The names in `__all__` are hivenode's whole public Python interface.

from hivenode.cli.client import Client

hive = Client(agent="deploy-bot", project="shop")
hive.remember("staging db port is 5433", channel="sense")
print(hive.search("which port does staging use?").results[0].text)
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NotRequired, Self, TypedDict, TypeVar, Unpack

from hivenode.cli import daemon
from hivenode.cli.project import current_project, worktree_field, worktree_of
from hivenode.cli.remote import TOKEN_VARIABLE, Remote
from hivenode.cli.transport import post_remotely
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home
from hivenode.node.repository import settings_of
from hivenode.node.schema import context, feed, handoffs, health, memories, notes, tasks, tools
from hivenode.node.schema.context import Injected
from hivenode.node.schema.feed import Events
from hivenode.node.schema.fields import Channel, Kind, Role, Sort, State, WritableKind
from hivenode.node.schema.handoffs import HandedOver
from hivenode.node.schema.health import NodeStatus, Synced
from hivenode.node.schema.memories import Explained, Memory, Relation, Remembered, Results, Written
from hivenode.node.schema.notes import Note, NoteSummary, WrittenNote
from hivenode.node.schema.operation import Request
from hivenode.node.schema.tasks import Task
from hivenode.node.schema.tools import ToolLink

__all__ = [
    "Client",
    "Events",
    "Explained",
    "HandedOver",
    "HivenodeError",
    "Injected",
    "Memory",
    "NewMemory",
    "NodeStatus",
    "Note",
    "NoteSummary",
    "Remembered",
    "Results",
    "Synced",
    "Task",
    "ToolLink",
    "Written",
    "WrittenNote",
]

_R = TypeVar("_R")


class _Labels(TypedDict, total=False):
    tags: list[str]
    entities: list[str]
    key: str
    replaces: str
    importance: float
    valid_from: str
    valid_until: str
    # The code that it is about, each as `PATH` or `PATH:FIRST-LAST`. The client needs a `worktree`.
    files: list[str]
    # Keep it on this device.
    local: bool
    # Overrides the client's project. None writes a memory that every project sees.
    project: str | None


class _Details(_Labels):
    channel: Channel
    kind: NotRequired[WritableKind]
    why: NotRequired[str]
    volatile: NotRequired[bool]
    instead: NotRequired[str]


class NewMemory(_Details):
    """One item for `Client.remember_many`."""

    text: str


class Client:
    """Talks to one home's node, and starts it if need be. Every method raises HivenodeError on refusal.

    With `url`, or HIVENODE_URL, it talks to a node on another machine, and needs a token and no home. It
    holds no connection, so threads can share one and there is nothing to close.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        agent: str | None = None,
        role: Role = "primary",
        session: str | None = None,
        project: str | None = None,
        token: str | None = None,
        worktree: str | os.PathLike[str] | None = None,
        url: str | None = None,
    ) -> None:
        """`worktree` is a folder in the git checkout in which memories are anchored and checked."""
        self._worktree = None if worktree is None else worktree_field(Path(worktree).expanduser())
        self._home = Home(home)
        self._writer: dict[str, Any] = {"agent": agent, "role": role, "session": session}
        self._caller: dict[str, Any] = {"agent": agent, "session": session}
        self._project = project
        self._token = token
        self._url = url

    @classmethod
    def in_repository(
        cls,
        folder: str | os.PathLike[str] = ".",
        *,
        home: str | os.PathLike[str] | None = None,
        agent: str | None = None,
        role: Role = "primary",
        session: str | None = None,
        token: str | None = None,
    ) -> Self:
        """A client with the project and the home that a command would have in a folder.

        A folder that has no project is refused, so that its facts do not reach every project by mistake.
        """
        place = Path(folder).expanduser()
        project = current_project(None, place)
        if project is None:
            raise HivenodeError(
                "not_found",
                f"{place.absolute()} is not in a git repository that has a commit or a remote; "
                "name the project with `Client(project=...)`",
            )
        home = home or os.environ.get("HIVENODE_HOME") or settings_of(place).home
        return cls(
            home, agent=agent, role=role, session=session, project=project, token=token, worktree=place
        )

    @property
    def project(self) -> str | None:
        """The project that it reads and writes. With None it reads every project, and writes for all."""
        return self._project

    def _call(self, request: Request[_R], timeout_seconds: float | None = daemon.CALL_SECONDS) -> _R:
        if self._url:
            remote = Remote(self._url.strip(), (self._token or os.environ.get(TOKEN_VARIABLE, "")).strip())
            return post_remotely(remote, request, timeout_seconds)
        return daemon.call(self._home, request, timeout_seconds, self._token)

    def remember(self, text: str, **details: Unpack[_Details]) -> Remembered:
        return self._call(self._claim({"text": text, **details}))

    def remember_many(self, items: Iterable[NewMemory]) -> list[Written]:
        """Store up to 1,000 memories in one commit: all of them, or none."""
        return self._call(memories.RememberMany([self._claim(item) for item in items])).results

    def decide(
        self, text: str, *, why: str, informed: Sequence[str] = (), **labels: Unpack[_Labels]
    ) -> Remembered:
        fields = {"text": text, "kind": "decision", "why": why, "informed": _listed(informed)}
        return self._call(self._claim({**fields, **labels}))

    def _claim(self, item: Mapping[str, Any]) -> memories.Remember:
        try:
            # A correction belongs where the memory that it corrects does.
            place = {"project": None if "replaces" in item else self._project, "worktree": self._worktree}
            return memories.Remember(
                **{**self._writer, **place, **item}, is_global=item.get("project", "") is None
            )
        except TypeError as error:
            raise HivenodeError(
                "invalid", f"that is not a memory ({error}); `NewMemory` has the fields"
            ) from None

    def support(
        self, id: str, *, channel: Channel, why: str | None = None, files: Sequence[str] = ()
    ) -> Written:
        return self._call(
            memories.Support(
                id=id, channel=channel, why=why, files=_listed(files), worktree=self._worktree, **self._writer
            )
        )

    def relate(self, new: str, old: str, relation: Relation, *, channel: Channel | None = None) -> Written:
        """Say how the memory `new` bears on `old`, and return `new`."""
        return self._call(
            memories.Relate(new=new, old=old, relation=relation, channel=channel, **self._writer)
        )

    def retract(self, id: str, *, channel: Channel, why: str | None = None) -> Written:
        return self._call(memories.Retract(id=id, channel=channel, why=why, **self._writer))

    def outcome(
        self, id: str, result: Literal["good", "bad"], *, channel: Channel, why: str | None = None
    ) -> Written:
        return self._call(memories.Outcome(id=id, result=result, channel=channel, why=why, **self._writer))

    def search(
        self,
        query: str | None = None,
        *,
        limit: int = 10,
        sort: Sort = "relevance",
        kind: Kind | None = None,
        tags: Sequence[str] = (),
        entities: Sequence[str] = (),
        key: str | None = None,
        state: State | Literal["all"] | None = None,
        min_confidence: float | None = None,
        as_of: datetime | str | None = None,
        valid_at: datetime | str | None = None,
        explain: bool = False,
        all_projects: bool = False,
        where: str | None = None,
    ) -> Results:
        request = memories.Search(
            query=query,
            limit=limit,
            sort=sort,
            project=self._project,
            all_projects=all_projects,
            kind=kind,
            tags=_listed(tags),
            entities=_listed(entities),
            key=key,
            state=state,
            min_confidence=min_confidence,
            as_of=_iso(as_of),
            valid_at=_iso(valid_at),
            explain=explain,
            where=where,
            worktree=self._worktree,
            **self._caller,
        )
        return self._call(request)

    def context(self, query: str | None = None, *, budget: int = 4_000) -> Injected:
        """A block of at most `budget` characters, ready for an agent's prompt."""
        request = context.Context(
            query=query,
            budget=budget,
            project=self._project,
            worktree=self._worktree,
            branch=self._branch(),
            **self._caller,
        )
        return self._call(request)

    def show(self, id: str, *, as_of: datetime | str | None = None) -> Explained:
        return self._call(memories.Show(id=id, as_of=_iso(as_of), worktree=self._worktree, **self._caller))

    def feed(self, after: str = "0", *, limit: int = 100, wait_seconds: float = 0) -> Events:
        """Changes since a cursor. The reply's `cursor` is the next call's `after`."""
        return self._call(
            feed.Feed(
                after=after, limit=limit, wait_seconds=wait_seconds, project=self._project, **self._caller
            )
        )

    def add_task(self, text: str, *, tags: Sequence[str] = ()) -> Task:
        return self._call(tasks.TaskAdd(text=text, tags=_listed(tags), project=self._project, **self._writer))

    def list_tasks(self, *, with_done: bool = False, limit: int = 100) -> list[Task]:
        """The open and claimed tasks, oldest first."""
        return self._call(
            tasks.TaskList(all=with_done, limit=limit, project=self._project, **self._caller)
        ).tasks

    def claim_task(self, id: str, *, lease_seconds: int = 3_600) -> Task:
        """Take a task, or renew the lease on it. The error's code is `conflict` if another holds it."""
        return self._call(tasks.TaskClaim(id=id, lease_seconds=lease_seconds, **self._writer))

    def finish_task(self, id: str, *, why: str | None = None) -> Task:
        return self._call(tasks.TaskDone(id=id, why=why, **self._writer))

    def reopen_task(self, id: str, *, why: str | None = None) -> Task:
        """Open a task that is done, or release whoever holds it."""
        return self._call(tasks.TaskReopen(id=id, why=why, **self._writer))

    def read_note(self, name: str) -> Note:
        return self._call(notes.NoteRead(name=name, project=self._project, **self._caller))

    def write_note(self, name: str, text: str, *, base: str | None = None) -> WrittenNote:
        """Give a note's whole text. With the `version` that was read as `base`, others' edits survive."""
        return self._call(
            notes.NoteWrite(name=name, text=text, base=base, project=self._project, **self._writer)
        )

    def append_note(self, name: str, text: str) -> WrittenNote:
        return self._call(notes.NoteAppend(name=name, text=text, project=self._project, **self._writer))

    def list_notes(self, *, limit: int = 100) -> list[NoteSummary]:
        return self._call(notes.NoteList(limit=limit, project=self._project, **self._caller)).notes

    def handoff(self, text: str, *, to: str | None = None, branch: str | None = None) -> HandedOver:
        """Say where the work stands, and release this session's claims.

        The branch is by default the worktree's.
        """
        return self._call(
            handoffs.HandOff(
                text=text, to=to, branch=branch or self._branch(), project=self._project, **self._writer
            )
        )

    def _branch(self) -> str | None:
        return worktree_of(Path(self._worktree))[1] if self._worktree else None

    def settings(self) -> dict[str, Any]:
        """This tool's own settings, which the node keeps under its agent's name."""
        return self._call(tools.ReadSettings(**self._caller)).settings

    def get_setting(self, key: str, default: Any = None) -> Any:
        return self._call(tools.ReadSettings(key=key, **self._caller)).settings.get(key, default)

    def set_setting(self, key: str, value: Any) -> None:
        """Keep any value that JSON can hold."""
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError, RecursionError) as error:
            raise HivenodeError(
                "invalid", f"JSON cannot hold that value ({error}); convert it first"
            ) from None
        self._call(tools.SetSetting(key=key, value=value, **self._caller))

    def unset_setting(self, key: str) -> bool:
        """Returns whether it was set."""
        return self._call(tools.UnsetSetting(key=key, **self._caller)).existed

    def link(self, source: str, kind: str, target: str) -> ToolLink:
        """Link two memories. The kind is `TOOL:NAME` or `NAME`, where TOOL is this client's agent."""
        link = self._call(tools.AddLink(source=source, kind=kind, target=target, **self._caller)).link
        assert link is not None
        return link

    def unlink(self, source: str, kind: str, target: str) -> bool:
        """Returns whether there was such a link."""
        change = self._call(tools.WithdrawLink(source=source, kind=kind, target=target, **self._caller))
        return change.link is not None

    def links(self, memory: str | None = None, *, kind: str | None = None) -> list[ToolLink]:
        """The links from or to a memory, or else the project's. The kind `TOOL:` is all of a tool's."""
        found: list[ToolLink] = []
        project = self._project if memory is None else None
        while True:
            after = found[-1].id if found else None
            page = self._call(
                tools.ListLinks(
                    memory=memory, kind=kind, after=after, limit=-1, project=project, **self._caller
                )
            )
            found += page.links
            if not (page.omitted and page.links):
                return found

    def status(self) -> NodeStatus:
        return self._call(health.Status())

    def sync(self) -> Synced:
        return self._call(health.Sync(), timeout_seconds=None)


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _iso(time: datetime | str | None) -> str | None:
    return time.isoformat() if isinstance(time, datetime) else time
