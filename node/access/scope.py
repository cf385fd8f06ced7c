"""What a caller may see and write."""

import msgspec


class Scope(msgspec.Struct, frozen=True):
    """What a caller may do. The defaults are those of the token in `api.json`, which has no bounds."""

    id: bytes = b""
    agent: str | None = None
    projects: tuple[str, ...] = ()
    read_only: bool = False
    writes_per_hour: int | None = None
    created_ms: int = 0


UNBOUNDED = Scope()

Projects = frozenset[str | None] | None
"""A choice of projects. None within the set stands for global memories, and None in its place for all."""


def is_among(project: str | None, projects: Projects) -> bool:
    return projects is None or project in projects
