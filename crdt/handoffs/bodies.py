"""What a handoff says. The rules for changing a body are in `log/body.py`."""

from typing import Annotated

from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.log.body import DeviceBody, Links, MemoryId, Name, Project


class Handoff(DeviceBody, frozen=True, kw_only=True, tag="handoff"):
    """It names memories and copies none, so a forget or an erase reaches what it shows."""

    nonce: MemoryId
    text: Annotated[str, Meta(max_length=limits.WHY_CHARS)] = ""
    project: Project | None = None
    to: Name | None = None
    follows: MemoryId | None = None
    tasks: Links = ()
    decisions: Links = ()
    changed: Links = ()
