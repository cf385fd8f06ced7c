"""What code a memory is about. The rules for changing a body are in `log/body.py`."""

from typing import Annotated

from msgspec import Meta

from hivenode.crdt.anchors.anchor import MOST_ANCHORS, Anchor
from hivenode.crdt.log.body import DeviceBody, MemoryId, Project


class Anchors(DeviceBody, frozen=True, kw_only=True, tag="anchors"):
    """The code as it was when its writer stated or supported a memory.

    It replaces that device's earlier anchors for the memory, and has no weight. It is under the memory's
    subject, so forgetting or erasing the memory reaches it.
    """

    memory: MemoryId
    anchors: Annotated[tuple[Anchor, ...], Meta(max_length=MOST_ANCHORS)] = ()
    # The name of the writer's repository, if it has one. A global memory has no project to say that.
    repository: Project | None = None
