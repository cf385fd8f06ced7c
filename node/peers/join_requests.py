"""Requests to join, on their way from the member that invited the joiner to the owner.

The inviter lists the requests that wait in its card, which every member keeps and relays. A request is only
the inviter's word, and admits nobody.
"""

from contextlib import suppress
from typing import NamedTuple

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.log.keys import is_sound
from hivenode.crdt.sync.cards import JoinRequest
from hivenode.crdt.views.replica import Replica
from hivenode.node.clock import now_ms
from hivenode.node.peers import invites
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.mesh import Mesh
from hivenode.node.store.commits import Store

# What is left of a card when all its other fields are as long as they can be. Peers refuse a larger card.
_ROOM_BYTES = limits.CARD_BYTES * 3 // 8


class PendingJoin(NamedTuple):
    request: JoinRequest
    inviter: bytes
    # The joiner's principal unless the owner chooses another. None stands for the owner's own.
    principal: str | None


def pending(card_store: CardStore, replica: Replica, this_device: bytes) -> list[PendingJoin]:
    """One request for each device that waits for the owner.

    If several members report the same device, this device's report is preferred, and then those of the
    owner's devices.
    """
    authority, now = replica.authority, now_ms()
    inviters = sorted(
        filter(authority.is_member, authority.devices),
        key=lambda key: (key != this_device, not _is_owners(authority, key)),
    )
    found: dict[bytes, PendingJoin] = {}
    for inviter in inviters:
        for request in (
            _received_here(replica) if inviter == this_device else card_store.card(inviter).requests
        ):
            is_answered = request.device in authority.devices or request.device in authority.revokes
            if not is_answered and now < request.expires_ms and is_sound(request.device):
                principal = _default_principal(authority, inviter, request.principal)
                found.setdefault(request.device, PendingJoin(request, inviter, principal))
    return list(found.values())


def _is_owners(authority: Authority, device: bytes) -> bool:
    return authority.devices[device].principal == authority.lineage[0].principal


def _default_principal(authority: Authority, inviter: bytes, suggested: str | None) -> str | None:
    """The principal that a joiner gets unless the owner chooses another.

    The owner's devices may suggest anyone. Another member may suggest only its own principal or a new one,
    because a device that joins an existing principal can withdraw that principal's support.
    """
    if _is_owners(authority, inviter):
        return suggested
    known = {authority.lineage[0].principal, *(device.principal for device in authority.devices.values())}
    if suggested is None or comparable(suggested) in map(comparable, known):
        return authority.devices[inviter].principal
    return suggested


def comparable(principal: str) -> str:
    """A principal's name without differences of case or spacing, which admission ignores."""
    return " ".join(principal.split()).casefold()


def _received_here(replica: Replica) -> list[JoinRequest]:
    """The waiting requests that were made with this node's own invites, oldest first."""
    requests = [
        JoinRequest(record.device, record.name, record.expires_ms, record.principal)
        for record in invites.open_invites(replica, now_ms()).values()
        if record.device
    ]
    return sorted(requests, key=lambda request: request.expires_ms)


def fitting_a_card(requests: list[JoinRequest]) -> list[JoinRequest]:
    """As many of the first requests as fit in a card. The rest follow as the owner answers those."""
    room, fitting = _ROOM_BYTES, []
    for request in requests:
        room -= len(msgspec.msgpack.encode(request))
        if room < 0:
            break
        fitting.append(request)
    return fitting


async def publish(store: Store, card_store: CardStore, mesh: Mesh) -> None:
    """Keep this device's card in step with the requests that it holds, for as long as the node runs."""
    while True:
        changed = mesh.next_change()
        with store.read() as replica:
            requests = fitting_a_card(_received_here(replica))
        # A card that cannot be saved is still sent.
        with suppress(HivenodeError):
            await card_store.announce(requests=requests)
        await changed.wait()
