"""What the owner's acts say. The rules for changing a body are in `log/body.py`."""

from typing import Annotated

import msgspec
from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.log.body import Body, EntryId, Key, MemoryId, Name, Project, Subject, decode_with


class Appoint(Body, frozen=True, kw_only=True, tag="appoint"):
    owner: Key
    principal: Name


class Admit(Body, frozen=True, kw_only=True, tag="admit"):
    device: Key
    name: Name
    principal: Name | None = None
    # The device that this one is a reinstall of. The two count as one.
    replaces: Key | None = None


class Revoke(Body, frozen=True, kw_only=True, tag="revoke"):
    device: Key
    # The (seq, id) of the device's last entries that still count. Their ancestors count too.
    keep: Annotated[tuple[tuple[int, EntryId], ...], Meta(max_length=limits.LINKS)] = ()


class ChangeSetting(Body, frozen=True, kw_only=True, tag="set"):
    key: Name
    value: Name


class SetPolicy(Body, frozen=True, kw_only=True, tag="policy"):
    """Rejects at once the writes that the guard holds for one reason, in one project or with none."""

    reason: Name
    project: Project | None = None
    ends: bool = False


class Erase(Body, frozen=True, kw_only=True, tag="erase"):
    # Each subject comes with the ids of its memories, which cannot be worked out once the bodies are gone.
    subjects: tuple[tuple[Subject, tuple[MemoryId, ...]], ...] = ()
    entries: tuple[EntryId, ...] = ()


class Grant(Body, frozen=True, kw_only=True, tag="grant"):
    device: Key
    agent: Name
    role: Name
    # Whether this takes the role away. If so, `keep` names the last entries that the role still covers.
    withdraws: bool = False
    keep: Annotated[tuple[tuple[int, EntryId], ...], Meta(max_length=limits.LINKS)] = ()
    # The ids of earlier grants that this one signs again after a recovery. Events still cite those ids.
    repeats: Annotated[tuple[EntryId, ...], Meta(max_length=limits.LINKS)] = ()
    # Whether a decider must leave superseded proposals to the owner. The grants of 0.1.0 did not ask that,
    # and the decisions that were made under them must go on counting.
    spares_superseded: bool = False


class Forget(Body, frozen=True, kw_only=True, tag="forget"):
    pass


class Unforget(Body, frozen=True, kw_only=True, tag="unforget"):
    pass


class Pin(Body, frozen=True, kw_only=True, tag="pin"):
    memory: MemoryId


class Unpin(Body, frozen=True, kw_only=True, tag="unpin"):
    memory: MemoryId


class Verdict(Body, frozen=True, kw_only=True):
    """The owner's decision on a memory or, with `replacement`, on one correction of it."""

    memory: MemoryId
    replacement: MemoryId | None = None


class Approve(Verdict, frozen=True, kw_only=True, tag="approve"):
    pass


class Reject(Verdict, frozen=True, kw_only=True, tag="reject"):
    pass


# These go under the authority's own subject.
AuthorityBody = Appoint | Admit | Revoke | Grant | ChangeSetting | SetPolicy | Erase
# These go under the subject that they rule on.
RulingBody = Forget | Unforget | Pin | Unpin | Approve | Reject
GovernanceBody = AuthorityBody | RulingBody

_decoder = msgspec.msgpack.Decoder[GovernanceBody](GovernanceBody)


def decode_governance(data: bytes | None) -> GovernanceBody | None:
    return decode_with(_decoder, data)
