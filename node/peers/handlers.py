"""The addresses that this node dials."""

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.views.authoring import Author
from hivenode.node.handlers import admin_handler
from hivenode.node.peers.address import split_address
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.replies import peers_of
from hivenode.node.schema.peers import Addresses, PeerAddresses, PeersAdd, PeersList, PeersRemove
from hivenode.node.store.commits import Store


@admin_handler
async def peers_list(request: PeersList, store: Store, mesh: Mesh, author: Author) -> Addresses:
    with store.read() as replica:
        peers = peers_of(mesh, author.key, replica)
    directory = mesh.directory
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


@admin_handler
async def peers_add(request: PeersAdd, store: Store, mesh: Mesh, author: Author) -> Addresses:
    address = request.address.strip()
    if split_address(address)[1] == 0:
        raise HivenodeError(
            "invalid", "port 0 cannot be dialled; `hivenode status` on that device shows its port"
        )
    await mesh.directory.add(address, bytes.fromhex(request.device[:64]) if request.device else None)
    mesh.wake()
    await mesh.call_missing()
    return await peers_list(PeersList(), store, mesh, author)


@admin_handler
async def peers_remove(request: PeersRemove, store: Store, mesh: Mesh, author: Author) -> Addresses:
    await mesh.directory.remove(request.address.strip())
    mesh.wake()
    return await peers_list(PeersList(), store, mesh, author)
