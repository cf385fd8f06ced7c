"""The addresses that this node dials."""

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.replica import Replica
from hivenode.node.api.handlers import handler
from hivenode.node.clock import to_iso
from hivenode.node.node import Node
from hivenode.node.operations.hive import peers_of
from hivenode.node.peers.address import split_address
from hivenode.node.schema.hive import (
    Peer,
)
from hivenode.node.schema.running import (
    Addresses,
    PeerAddresses,
    PeersAdd,
    PeersList,
    PeersRemove,
)


def peers_of(node: Node, replica: Replica) -> list[Peer]:
    authority, progress = replica.authority, node.mesh.progress.of
    return [
        Peer(
            device=key.hex(),
            name=device.name,
            connected=node.mesh.is_linked(key),
            problem=node.mesh.problem(key),
            last_synced=to_iso(synced_ms) if (synced_ms := progress[key].synced_ms) else None,
            behind=progress[key].behind(replica.entries) if synced_ms else None,
        )
        for key, device in authority.devices.items()
        if key != node.author.key and authority.is_member(key)
    ]


@handler
async def peers_list(node: Node, request: PeersList) -> Addresses:
    with node.store.read() as replica:
        peers = peers_of(node, replica)
    directory = node.mesh.directory
    return Addresses(
        peers=[
            PeerAddresses(
                device=peer.device,
                name=peer.name,
                connected=peer.connected,
                addresses=directory.addresses(bytes.fromhex(peer.device)),
            )
            for peer in peers
        ],
        added=list(directory.added),
    )


@handler
async def peers_add(node: Node, request: PeersAdd) -> Addresses:
    address = request.address.strip()
    if split_address(address)[1] == 0:
        raise HivenodeError(
            "invalid", "port 0 cannot be dialled; `hivenode status` on that device shows its port"
        )
    await node.mesh.directory.add(address, bytes.fromhex(request.device[:64]) if request.device else None)
    await node.mesh.call_missing()
    return await peers_list(node, PeersList())


@handler
async def peers_remove(node: Node, request: PeersRemove) -> Addresses:
    await node.mesh.directory.remove(request.address.strip())
    return await peers_list(node, PeersList())
