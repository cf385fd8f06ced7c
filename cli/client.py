"""The Python client. The names in `__all__` are hivenode's whole public Python interface.

from hivenode.cli.client import Client

hive = Client(agent="deploy-bot", project="shop")
hive.remember("staging db port is 5433", channel="sense")
print(hive.search("which port does staging use?").results[0].text)
"""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict, Unpack

from hivenode.cli import daemon
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home import Home
from hivenode.node.schema import hive, memories
from hivenode.node.schema.hive import NodeStatus, Synced
from hivenode.node.schema.memories import (
    Channel,
    Explained,
    Kind,
    Memory,
    Remembered,
    Results,
    Role,
    State,
    WritableKind,
    Written,
)

__all__ = [
    "Client",
    "Explained",
    "HivenodeError",
    "Memory",
    "NewMemory",
    "NodeStatus",
    "Remembered",
    "Results",
    "Synced",
    "Written",
]


class _Details(TypedDict):
    channel: Channel
    kind: NotRequired[WritableKind]
    tags: NotRequired[list[str]]
    why: NotRequired[str]
    replaces: NotRequired[str]
    volatile: NotRequired[bool]
    # Overrides the client's project. None writes a memory that every project sees.
    project: NotRequired[str | None]


class NewMemory(_Details):
    """One item for `Client.remember_many`."""

    text: str


class Client:
    """Talks to one home's node, and starts it if need be. Every method raises HivenodeError on refusal.

    It holds no connection, so threads can share one and there is nothing to close.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        agent: str = "cli",
        role: Role = "primary",
        session: str | None = None,
        project: str | None = None,
    ) -> None:
        self._home = Home(home)
        self._writer: dict[str, Any] = {"agent": agent, "role": role, "session": session}
        self._project = project

    def remember(self, text: str, **details: Unpack[_Details]) -> Remembered:
        return daemon.call(self._home, self._claim({"text": text, **details}))

    def remember_many(self, items: Iterable[NewMemory]) -> list[Written]:
        """Store up to 1,000 memories in one commit: all of them, or none."""
        return daemon.call(self._home, memories.RememberMany([self._claim(item) for item in items])).results

    def _claim(self, item: NewMemory) -> memories.Remember:
        return memories.Remember(**{**self._writer, "project": self._project, **item})

    def support(self, id: str, *, channel: Channel, why: str | None = None) -> Written:
        return daemon.call(self._home, memories.Support(id=id, channel=channel, why=why, **self._writer))

    def retract(self, id: str, *, channel: Channel, why: str | None = None) -> Written:
        return daemon.call(self._home, memories.Retract(id=id, channel=channel, why=why, **self._writer))

    def search(
        self,
        query: str | None = None,
        *,
        limit: int = 10,
        kind: Kind | None = None,
        tags: Sequence[str] = (),
        state: State | Literal["all"] | None = None,
        min_confidence: float | None = None,
        as_of: datetime | str | None = None,
        all_projects: bool = False,
    ) -> Results:
        request = memories.Search(
            query=query,
            limit=limit,
            project=self._project,
            all_projects=all_projects,
            kind=kind,
            tags=[tags] if isinstance(tags, str) else list(tags),
            state=state,
            min_confidence=min_confidence,
            as_of=_iso(as_of),
        )
        return daemon.call(self._home, request)

    def show(self, id: str, *, as_of: datetime | str | None = None) -> Explained:
        return daemon.call(self._home, memories.Show(id=id, as_of=_iso(as_of)))

    def status(self) -> NodeStatus:
        return daemon.call(self._home, hive.Status())

    def sync(self) -> Synced:
        return daemon.call(self._home, hive.Sync(), timeout_seconds=None)


def _iso(time: datetime | str | None) -> str | None:
    return time.isoformat() if isinstance(time, datetime) else time
