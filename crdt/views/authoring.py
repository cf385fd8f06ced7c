"""Making entries: a new hive, a device's next entry, and the owner's next act."""

from collections.abc import Callable

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.authority import latest_acts
from hivenode.crdt.governance.bodies import Admit, Appoint
from hivenode.crdt.log.body import Body, DeviceBody, encode, require_readable
from hivenode.crdt.log.entry import AUTHORITY_SUBJECT, GOVERNANCE_LOG, Verified, sign
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.views.replica import Replica

_SALT_BYTES = 16


class ActSlot(msgspec.Struct, frozen=True):
    """Where the next act goes. It holds no secret, so the node makes it and the owner's process signs."""

    seq: int
    parents: tuple[bytes, ...]
    subject: bytes = AUTHORITY_SUBJECT
    saw: tuple[bytes, ...] = ()


class Author:
    """A key, with the clock and the source of random bytes that its entries need."""

    def __init__(self, signer: Signer, now_ms: Callable[[], int], random: Callable[[int], bytes]) -> None:
        self.signer = signer
        self.key = signer.key
        self.now_ms = now_ms
        self.random = random

    def append(
        self, replica: Replica, subject: bytes, body: DeviceBody, *, time_ms: int | None = None
    ) -> Verified:
        """Sign a body as this device's next entry, and ingest it. By default it is dated now.

        If the device's log has forked, the entry follows the greatest head that the replica holds.
        """
        replica.hive.kinds.require_listed(body)
        authority = replica.authority
        if not authority.is_member(self.key):
            raise HivenodeError("unauthorized", "this device is not a member of the hive, so it cannot write")
        heads = replica.entries.heads(self.key)
        seq, parent = heads[0] if heads else (0, authority.devices[self.key].admission)
        data = self._encode(body, saw(replica, subject, self.key))
        entry = sign(
            self.signer,
            act=False,
            seq=seq + 1,
            parents=[parent],
            time_ms=self.now_ms() if time_ms is None else time_ms,
            subject=subject,
            body=data,
        )
        replica.ingest([entry])
        return entry

    def act(self, slot: ActSlot, body: Body) -> Verified:
        """Sign a body as an act in the given slot. The caller ingests it."""
        return sign(
            self.signer,
            act=True,
            seq=slot.seq,
            parents=slot.parents,
            time_ms=self.now_ms(),
            subject=slot.subject,
            body=self._encode(body, slot.saw),
        )

    def _encode(self, body: Body, saw: tuple[bytes, ...]) -> bytes:
        require_readable(body)
        data = encode(msgspec.structs.replace(body, salt=self.random(_SALT_BYTES), saw=saw))
        if len(data) > limits.BODY_BYTES:
            raise HivenodeError(
                "too_large", f"an entry holds {limits.BODY_BYTES >> 20} MiB at most; split it"
            )
        return data


def found_hive(root: Author, owner: Author, principal: str, device: bytes, name: str) -> list[Verified]:
    """The genesis, whose id is the hive's, and the act that admits the first device."""
    genesis = root.act(ActSlot(0, ()), Appoint(owner=owner.key, principal=principal))
    return [
        genesis,
        owner.act(ActSlot(1, (genesis.id,)), Admit(device=device, name=name, principal=principal)),
    ]


def next_act_slot(replica: Replica, subject: bytes = AUTHORITY_SUBJECT) -> ActSlot:
    """The slot for an act that follows the governance log's heads."""
    entries = replica.entries
    heads = entries.heads(GOVERNANCE_LOG)
    if len(heads) > limits.PARENTS:
        # A replaced key can make any number of heads, and must not crowd out the acts that count.
        acts = filter(replica.counts, entries.acts())
        heads = sorted((act.position for act in latest_acts(entries, acts)), reverse=True)[: limits.PARENTS]
    seen = () if subject == AUTHORITY_SUBJECT else saw(replica, subject, GOVERNANCE_LOG)
    return ActSlot(heads[0][0] + 1, tuple(head for _, head in heads), subject, seen)


def saw(replica: Replica, subject: bytes, own_log: bytes) -> tuple[bytes, ...]:
    """The `saw` field for a new body: the id of each other device's newest entry under the subject."""
    newest = replica.entries.newest_under(subject)
    ids = sorted(entry.id for log, entry in newest.items() if log not in (own_log, GOVERNANCE_LOG))
    return tuple(ids[: limits.SAW])
