"""Owner acts. The node says where the next act goes and stores it; only the owner's process signs."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.schema.memories import Id
from hivenode.node.schema.operation import Request, operation


class NextAct(Struct, kw_only=True):
    owner: Annotated[bytes, Meta(description="The key in force.")]
    principal: str
    seq: int
    parents: list[bytes]
    subject: bytes
    saw: list[bytes]
    memory: Annotated[str | None, Meta(description="The whole id of the request's memory.")]
    device_heads: Annotated[
        list[tuple[int, bytes]], Meta(description="The last entries of the request's device.")
    ]


class Submitted(Struct):
    ids: list[str]


@operation("prepare_act", NextAct, writes=False)
class PrepareAct(Request[NextAct], kw_only=True):
    """Where the next owner act goes: under the subject of `id`, or else among the authority acts."""

    id: Id | None = None
    device: Annotated[bytes, Meta(min_length=32, max_length=32)] | None = None


@operation("submit_acts", Submitted, writes=True)
class SubmitActs(Request[Submitted]):
    """Store signed owner acts, all or none. One that would not count is refused."""

    acts: Annotated[list[bytes], Meta(min_length=1, max_length=limits.REQUEST_ITEMS)]
