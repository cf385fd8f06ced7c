"""The addresses that this node dials."""

from hivenode.crdt.errors import HivenodeError
from hivenode.node.api.handlers import handler
from hivenode.node.node import Node
from hivenode.node.operations.status import peers_of
from hivenode.node.peers.address import split_address
from hivenode.node.schema.running import (
    Addresses,
    PeerAddresses,
    PeersAdd,
    PeersList,
    PeersRemove,
)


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
    node.mesh.wake()
    await node.mesh.call_missing()
    return await peers_list(node, PeersList())


@handler
async def peers_remove(node: Node, request: PeersRemove) -> Addresses:
    await node.mesh.directory.remove(request.address.strip())
    node.mesh.wake()
    return await peers_list(node, PeersList())
