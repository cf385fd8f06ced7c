"""Invites that this node made, and the one that it is joining with. Neither is ever synced."""

import msgspec

from hivenode.crdt import limits as format_limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import digest
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.replica import Replica
from hivenode.node import limits
from hivenode.node.peers.invite_code import InviteCode

PREFIX = b"invite "
_JOINING = b"joining"


class InviteRecord(msgspec.Struct, frozen=True):
    expires_ms: int
    principal: str | None
    # The one device that has used it.
    device: bytes | None = None
    name: str = ""
    # Whether a joiner for whom no principal was suggested is somebody new, and not the inviter's person.
    is_for_guest: bool = False


class JoinAttempt(msgspec.Struct, frozen=True):
    code: InviteCode
    name: str


def _key(secret: bytes) -> bytes:
    return PREFIX + digest("invite", secret)


def find(replica: Replica, secret: bytes, now_ms: int) -> InviteRecord | None:
    stored = replica.storage.get(Table.LOCAL, _key(secret))
    record = msgspec.msgpack.decode(stored, type=InviteRecord) if stored else None
    return record if record and now_ms < record.expires_ms else None


def open_invites(replica: Replica, now_ms: int) -> dict[bytes, InviteRecord]:
    """The unexpired invites that are unused, or whose device still waits for the owner."""
    authority = replica.authority
    return {
        key: record
        for key, stored in replica.storage.scan(Table.LOCAL, PREFIX)
        if now_ms < (record := msgspec.msgpack.decode(stored, type=InviteRecord)).expires_ms
        and record.device not in authority.devices
        and record.device not in authority.revokes
    }


def add(replica: Replica, secret: bytes, record: InviteRecord, now_ms: int) -> None:
    still_open = open_invites(replica, now_ms)
    if len(still_open) >= format_limits.INVITES:
        raise HivenodeError(
            "quota", f"{format_limits.INVITES} invites are open already; use one, or wait until one expires"
        )
    for key, _ in list(replica.storage.scan(Table.LOCAL, PREFIX)):
        if key not in still_open:
            replica.storage.delete(Table.LOCAL, key)
    replica.storage.put(Table.LOCAL, _key(secret), msgspec.msgpack.encode(record))


def redeem(replica: Replica, secret: bytes, device: bytes, name: str, now_ms: int) -> bool:
    """Spend an invite on a device's request, which that device may repeat until the owner answers."""
    record = find(replica, secret, now_ms)
    if record is None or device in replica.authority.revokes:
        return False
    if record.device is None:
        principal = record.principal or (f"guest-{device.hex()[:6]}" if record.is_for_guest else None)
        record = InviteRecord(now_ms + limits.INVITE_SECONDS * 1000, principal, device, name)
        replica.storage.put(Table.LOCAL, _key(secret), msgspec.msgpack.encode(record))
    return record.device == device


def joining(replica: Replica) -> JoinAttempt | None:
    stored = replica.storage.get(Table.LOCAL, _JOINING)
    return msgspec.msgpack.decode(stored, type=JoinAttempt) if stored else None


def save_joining(replica: Replica, value: JoinAttempt) -> None:
    replica.storage.put(Table.LOCAL, _JOINING, msgspec.msgpack.encode(value))
