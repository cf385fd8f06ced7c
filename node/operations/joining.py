"""Devices, invites and joining."""

import os

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.replica import Replica
from hivenode.node.access.tokens import UNBOUNDED
from hivenode.node.api.handlers import handler
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.node import Node
from hivenode.node.peers import invites, join_requests
from hivenode.node.peers.address import split_address
from hivenode.node.peers.invite_code import InviteCode, parse_invite_code
from hivenode.node.peers.releases import is_outdated, member_releases, release_gaps
from hivenode.node.schema.hive import (
    AwaitJoiner,
    Device,
    DeviceList,
    Devices,
    Invitation,
    Invite,
    Join,
    Joined,
    Joiner,
)

_POLL_SECONDS = 10
# How long `join` and `sync` wait for an admission that may be on its way.
_ADMISSION_SECONDS = 5


def membership(replica: Replica, device: bytes) -> str:
    authority = replica.authority
    return (
        "revoked" if device in authority.revokes else "member" if device in authority.devices else "waiting"
    )


def _as_waiting(record: invites.InviteRecord) -> Device | None:
    if record.device is None:
        return None
    return Device(
        device=record.device.hex(), name=record.name, principal=record.principal, membership="waiting"
    )


def waiting(node: Node, replica: Replica) -> list[Device]:
    return [
        Device(
            device=request.device.hex(),
            name=request.name,
            principal=principal,
            membership="waiting",
            invited_by=replica.authority.devices[inviter].name,
            suggested_principal=request.principal,
        )
        for request, inviter, principal in join_requests.pending(node.book, replica, node.author.key)
    ]


def request_note(replica: Replica, joiner: Device) -> str:
    """Who asks, on whose word, and what the owner's command would make of it."""
    principal, suggested = (
        joiner.principal or replica.authority.lineage[0].principal,
        joiner.suggested_principal,
    )
    # The name and the principal are other people's text, so they are quoted and stay out of the command.
    note = (
        f"{joiner.name!r} asks to join as a device of {principal!r}, invited by {joiner.invited_by}: "
        f"run `hivenode owner admit {joiner.device[:12]}` on the device that has the owner key"
    )
    if suggested and join_requests.folded(suggested) != join_requests.folded(principal):
        note += f"; {joiner.invited_by} suggested {suggested!r}, which only the owner's --principal can give"
    return note


@handler
async def devices(node: Node, request: Devices) -> DeviceList:
    with node.store.read() as replica:
        releases = member_releases(node.book, replica)
        admitted = [
            Device(
                device=key.hex(),
                name=device.name,
                principal=device.principal,
                membership=membership(replica, key),
                this_device=key == node.author.key,
                connected=node.mesh.is_linked(key),
                entries=replica.entries.count(key),
                release=releases.get(key),
                outdated=key in releases and is_outdated(releases[key]),
            )
            for key, device in replica.authority.devices.items()
        ]
        joiners = waiting(node, replica)
        notes = [request_note(replica, joiner) for joiner in joiners]
        notes += [f"{gap.message}; {gap.advice}" for gap in release_gaps(node.book, replica)]
        if not node.is_ready(replica):
            notes.append(node.why_not_a_member(replica))
        return DeviceList(admitted + joiners, notes)


@handler
async def invite(node: Node, request: Invite) -> Invitation:
    await node.watch.look()
    code = InviteCode(
        node.store.hive.id, node.author.key, os.urandom(16), node.listener.addresses, request.admit
    )
    record = invites.InviteRecord(now_ms() + round(request.expires_seconds * 1_000), request.principal)
    await node.write(UNBOUNDED, lambda lens: invites.add(lens.replica, code.secret, record, now_ms()))
    return Invitation(code=code.encode(), expires=to_iso(record.expires_ms), addresses=code.addresses)


@handler
async def await_joiner(node: Node, request: AwaitJoiner) -> Joiner:
    secret = parse_invite_code(request.code).secret

    def joiner() -> Device | None:
        with node.store.read() as replica:
            record = invites.find(replica, secret, now_ms())
        if record is None:
            raise HivenodeError(
                "stale", "the code expired before anyone used it; run `hivenode invite` again"
            )
        return _as_waiting(record)

    await node.mesh.until(lambda: joiner() is not None, _POLL_SECONDS)
    return Joiner(joiner())


@handler
async def join(node: Node, request: Join) -> Joined:
    code = parse_invite_code(request.code)
    if code.hive != node.store.hive.id:
        raise HivenodeError(
            "conflict", "this home belongs to another hive; join from a new one, with `--home DIR`"
        )
    if code.inviter == node.author.key:
        raise HivenodeError("invalid", "this device made that code; run `hivenode join` on the other one")
    if request.address is not None:
        split_address(request.address)
        code = msgspec.structs.replace(code, addresses=[request.address])
    await node.mesh.join(invites.Joining(code, request.name or node.identity.name))
    if request.address is not None:
        await node.mesh.directory.add(request.address, code.inviter)
    node.mesh.wake()
    # A member that lost its store is let in at once, and its admission is then on its way.
    if code.admits or node.mesh.is_linked(code.inviter):
        await node.mesh.until(node.is_member, _ADMISSION_SECONDS)
    with node.store.read() as replica:
        name = node.name(replica)
    return Joined(hive=code.hive.hex(), device=node.author.key.hex(), name=name, admitted=node.is_member())
