"""What agents say about a pair of memories. The rules for changing a body are in `log/body.py`."""

from hivenode.crdt.log.body import DeviceBody, MemoryId, Name


class Relate(DeviceBody, frozen=True, kw_only=True, tag="relate"):
    """Says how `memory` bears on `other`, as in "memory extends other".

    It has no weight, so a release that skips it gives both memories the same state and confidence. It never
    has a `why`, because erasing either memory does not reach it.
    """

    memory: MemoryId
    other: MemoryId
    # One of `RELATIONS`. It is an open string, so that a later release can add some.
    relation: Name
    # Whether the writer's node worked this out. Otherwise an agent or a person said it.
    matched: bool = False


# Of two relations that were stated concurrently, the earlier in this list stands. `same` merges two memories
# and so comes last, and an unknown relation comes just before it.
RELATIONS = ("contradicts", "replaces", "distinct", "extends", "supports", "same")
