"""What a tool says about a pair of memories. The rules for changing a body are in `log/body.py`."""

from hivenode.crdt.log.body import DeviceBody, MemoryId, Name


class Link(DeviceBody, frozen=True, kw_only=True, tag="link"):
    """Says "memory NAME other", where only the tool knows what the name means.

    The namespace is the body's `agent`, so no body can speak in another's. A link has no weight, and it never
    has a `why`, because erasing either memory does not reach it.
    """

    memory: MemoryId
    other: MemoryId
    name: Name
    withdraws: bool = False
