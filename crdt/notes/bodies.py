"""What an edit of a note says. The rules for changing a body are in `log/body.py`."""

from typing import Annotated

from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.log.body import DeviceBody, EntryId, Name, Project


class Edit(DeviceBody, frozen=True, kw_only=True, tag="edit"):
    """One Yjs update to a note."""

    name: Name
    project: Project | None = None
    # How many notes of this name have been erased before it.
    generation: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    # The note's latest edits, as the writer's node held them.
    parents: Annotated[tuple[EntryId, ...], Meta(max_length=limits.LINKS)] = ()
    update: bytes
    # Whether the update holds the whole text. If so, none of this edit's ancestors applies.
    is_snapshot: bool = False
