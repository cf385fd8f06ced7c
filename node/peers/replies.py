"""Peers and requests to join, as a caller sees them."""

from hivenode.crdt.views.replica import Replica
from hivenode.node.clock import to_iso
from hivenode.node.peers import join_requests
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.mesh import Mesh
from hivenode.node.schema.peers import (
    Device,
    Peer,
)


def peers_of(mesh: Mesh, own_key: bytes, replica: Replica) -> list[Peer]:
    authority, progress = replica.authority, mesh.progress.of
    return [
        Peer(
            device=key.hex(),
            name=device.name,
            connected=mesh.is_linked(key),
            problem=mesh.problem(key),
            last_synced=to_iso(synced_ms) if (synced_ms := progress[key].synced_ms) else None,
            behind=progress[key].behind(replica.entries) if synced_ms else None,
        )
        for key, device in authority.devices.items()
        if key != own_key and authority.is_member(key)
    ]


def membership_of(replica: Replica, device: bytes) -> str:
    authority = replica.authority
    return (
        "revoked" if device in authority.revokes else "member" if device in authority.devices else "waiting"
    )


def waiting(card_store: CardStore, own_key: bytes, replica: Replica) -> list[Device]:
    return [
        Device(
            device=request.device.hex(),
            name=request.name,
            principal=principal,
            membership="waiting",
            invited_by=replica.authority.devices[inviter].name,
            suggested_principal=request.principal,
        )
        for request, inviter, principal in join_requests.pending(card_store, replica, own_key)
    ]


def request_note(replica: Replica, joiner: Device) -> str:
    """A sentence that says who asks to join, who invited them, and how the owner can admit them."""
    principal, suggested = (
        joiner.principal or replica.authority.lineage[0].principal,
        joiner.suggested_principal,
    )
    # On the owner's device this hive may have another name, so the command gives its id.
    command = f"hivenode owner admit {joiner.device[:12]} --hive {replica.hive.id.hex()[:12]}"
    # The name and the principal are other people's text, so they are quoted and stay out of the command.
    note = (
        f"{joiner.name!r} asks to join as a device of {principal!r}, invited by {joiner.invited_by}: "
        f"run `{command}` on the device that has the owner key"
    )
    if suggested and join_requests.comparable(suggested) != join_requests.comparable(principal):
        note += f"; {joiner.invited_by} suggested {suggested!r}, which only the owner's --principal can give"
    return note
