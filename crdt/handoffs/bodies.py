"""What a handoff says. The rules for changing a body are in `log/body.py`."""

from typing import Annotated

from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.log.body import DeviceBody, Links, MemoryId, Name, Project


class Handoff(DeviceBody, frozen=True, kw_only=True, tag="handoff"):
    """What one session leaves for the next.

    It names memories and copies none, so a forget or an erase reaches what it shows.
    """

    # Random bytes that give the handoff a subject of its own.
    nonce: MemoryId
    text: Annotated[str, Meta(max_length=limits.WHY_CHARS)] = ""
    project: Project | None = None
    # Whom it is meant for, and the id of the handoff before it.
    to: Name | None = None
    follows: MemoryId | None = None
    # The open tasks, the latest decisions, and what has changed since the handoff before it.
    tasks: Links = ()
    decisions: Links = ()
    changed: Links = ()
    # The git branch that the work is on. Each branch has its own line of handoffs.
    branch: Annotated[str, Meta(max_length=limits.PATH_CHARS)] | None = None
