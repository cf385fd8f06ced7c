"""Devices, invites and joining."""

import os
from typing import NamedTuple

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.views.authoring import Author
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.handlers import admin_handler
from hivenode.node.home.layout import LOCAL, Identity
from hivenode.node.peers import invites
from hivenode.node.peers.address import split_address
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.contacts import described
from hivenode.node.peers.dial import NotLetIn
from hivenode.node.peers.invite_code import LISTED_PROJECTS, InviteCode, parse_invite_code
from hivenode.node.peers.listener import Listener
from hivenode.node.peers.membership import Membership
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.network_watcher import NetworkWatcher
from hivenode.node.peers.releases import is_outdated, member_releases, release_gaps
from hivenode.node.peers.replies import membership_of, request_note, waiting
from hivenode.node.schema.peers import (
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
from hivenode.node.store.commits import Store

_POLL_SECONDS = 10
# How long `join` waits for an admission that may be on its way.
_ADMISSION_SECONDS = 5


class Sharing(NamedTuple):
    """A further hive's name and projects. For the first hive both are empty."""

    name: str = ""
    projects: tuple[str, ...] = ()


def _as_waiting(record: invites.InviteRecord) -> Device | None:
    if record.device is None:
        return None
    return Device(
        device=record.device.hex(), name=record.name, principal=record.principal, membership="waiting"
    )


@admin_handler
async def devices(
    request: Devices, store: Store, mesh: Mesh, card_store: CardStore, author: Author, membership: Membership
) -> DeviceList:
    with store.read() as replica:
        releases = member_releases(card_store, replica)
        admitted = [
            Device(
                device=key.hex(),
                name=device.name,
                principal=device.principal,
                membership=membership_of(replica, key),
                this_device=key == author.key,
                connected=mesh.is_linked(key),
                entries=replica.entries.count(key),
                release=releases.get(key),
                outdated=key in releases and is_outdated(releases[key]),
            )
            for key, device in replica.authority.devices.items()
        ]
        joiners = waiting(card_store, author.key, replica)
        notes = [request_note(replica, joiner) for joiner in joiners]
        notes += [f"{gap.message}; {gap.advice}" for gap in release_gaps(card_store, replica)]
        if not membership.is_ready(replica):
            notes.append(membership.why_not_ready(replica))
        return DeviceList(admitted + joiners, notes)


@admin_handler
async def invite(
    request: Invite,
    identity: Identity,
    author: Author,
    membership: Membership,
    listener: Listener,
    network_watcher: NetworkWatcher,
    sharing: Sharing,
) -> Invitation:
    if sharing.name == LOCAL:
        raise HivenodeError("invalid", "the local hive has no other members; use `hivenode hive share`")
    await network_watcher.look()
    secret, projects = os.urandom(16), sharing.projects[:LISTED_PROJECTS]
    code = InviteCode(
        identity.hive, author.key, secret, listener.addresses, request.admit, sharing.name, projects
    )
    expires_ms = now_ms() + round(request.expires_seconds * 1_000)
    record = invites.InviteRecord(expires_ms, request.principal, is_for_guest=bool(sharing.name))
    await membership.write(lambda replica: invites.add(replica, code.secret, record, now_ms()))
    return Invitation(code=code.encode(), expires=to_iso(record.expires_ms), addresses=code.addresses)


@admin_handler
async def await_joiner(request: AwaitJoiner, store: Store, mesh: Mesh) -> Joiner:
    secret = parse_invite_code(request.code).secret

    def joiner() -> Device | None:
        with store.read() as replica:
            record = invites.find(replica, secret, now_ms())
        if record is None:
            raise HivenodeError(
                "stale", "the code expired before anyone used it; run `hivenode invite` again"
            )
        return _as_waiting(record)

    if request.wait:
        await mesh.until(lambda: joiner() is not None, _POLL_SECONDS)
    return Joiner(joiner())


async def _ask_to_join(mesh: Mesh, joining: invites.JoinAttempt) -> None:
    """Send an invite's secret to the inviter, and return once the inviter has the request to join.

    From then on the node keeps calling by itself. If the inviter refuses or cannot be reached, this raises
    HivenodeError and the attempt is not saved.
    """
    previous, mesh.joining = mesh.joining, joining
    failure = await mesh.call_afresh(joining.code.inviter)
    if failure is None:
        await mesh.store.write(lambda replica: invites.save_joining(replica, joining))
        return
    mesh.joining = previous
    mesh.wake()
    if isinstance(failure, NotLetIn):
        raise HivenodeError(
            "unauthorized",
            "the code has expired or was used already, or this device was revoked; get a new one with "
            "`hivenode invite`",
        )
    raise HivenodeError(
        "unavailable",
        f"the inviting device cannot be reached ({described(failure)}); check that its node "
        "is running, and that both are on the tailnet or it was started with `--listen`",
    )


@admin_handler
async def join(
    request: Join, identity: Identity, store: Store, mesh: Mesh, author: Author, membership: Membership
) -> Joined:
    code = parse_invite_code(request.code)
    if code.hive != store.hive.id:
        raise HivenodeError(
            "conflict",
            "this home belongs to another hive; `hivenode join CODE --yes` adds this one beside it",
        )
    if code.inviter == author.key:
        raise HivenodeError("invalid", "this device made that code; run `hivenode join` on the other one")
    if request.address is not None:
        split_address(request.address)
        code = msgspec.structs.replace(code, addresses=[request.address])
    await _ask_to_join(mesh, invites.JoinAttempt(code, request.name or identity.name))
    if request.address is not None:
        await mesh.directory.add(request.address, code.inviter)
    mesh.wake()
    # A member that lost its store is let in at once, and its admission is then on its way.
    if code.admits or mesh.is_linked(code.inviter):
        await mesh.until(membership.is_member, _ADMISSION_SECONDS)
    with store.read() as replica:
        name = membership.name(replica)
    return Joined(hive=code.hive.hex(), device=author.key.hex(), name=name, admitted=membership.is_member())
