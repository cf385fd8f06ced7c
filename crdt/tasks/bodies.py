"""What agents say about tasks. The rules for changing a body are in `log/body.py`."""

from typing import Annotated

from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.log.body import DeviceBody, MemoryId


class Lease(DeviceBody, frozen=True, kw_only=True, tag="lease"):
    """A claim on a task, from the entry's time."""

    memory: MemoryId
    seconds: Annotated[int, Meta(ge=1, le=limits.LEASE_SECONDS)]


class Close(DeviceBody, frozen=True, kw_only=True, tag="close"):
    memory: MemoryId


class Reopen(DeviceBody, frozen=True, kw_only=True, tag="reopen"):
    memory: MemoryId


TaskBody = Lease | Close | Reopen
