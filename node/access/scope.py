"""What a caller may see and write."""

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import FIRST


class Scope(msgspec.Struct, frozen=True):
    """What a caller may do. The defaults are those of the token in `api.json`, which has no bounds."""

    # The hash of a scoped token. It is empty for the node's own token and for the dashboard.
    id: bytes = b""
    # The only agent that the caller may write as, or None for any.
    agent: str | None = None
    # The projects that the caller may use. An empty tuple means all of them.
    projects: tuple[str, ...] = ()
    read_only: bool = False
    writes_per_hour: int | None = None
    created_ms: int = 0
    expires_ms: int | None = None
    # The node sets the rest for one call, and does not store them.
    # Whether the caller is on another machine, so that its paths mean nothing here.
    is_remote: bool = False
    # The name of the hive that is being used.
    hive: str = FIRST
    # In a further hive, the projects that are assigned to it. It supplies no others, and nothing global.
    assigned: tuple[str, ...] | None = None
    # Those of the token's projects that are assigned to other hives than this one.
    elsewhere: tuple[str, ...] = ()

    @property
    def only_project(self) -> str | None:
        """The project that a caller need not name, because its token has no other."""
        return self.projects[0] if len(self.projects) == 1 else None

    def require_writing(self) -> None:
        if self.read_only:
            raise HivenodeError(
                "unauthorized", "this token only reads; make another with `hivenode token create`"
            )

    def require_agent(self, agent: str | None) -> None:
        if self.agent and agent not in (None, self.agent):
            raise HivenodeError("unauthorized", f"this token writes as {self.agent}; leave the agent out")


UNBOUNDED = Scope()

Projects = frozenset[str | None] | None
"""A choice of projects. None means every project. Inside the set, None means global memories."""


def is_among(project: str | None, projects: Projects) -> bool:
    return projects is None or project in projects
