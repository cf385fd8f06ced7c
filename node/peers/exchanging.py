"""Bringing this node level with its peers now, for a caller that must know that it has happened."""

import asyncio

from hivenode.node.peers.mesh import Mesh

# One round fetches from each peer and a second passes that on to the others. Further rounds help only while
# writes keep coming.
_ROUNDS = 4


async def exchange_everything(mesh: Mesh) -> set[bytes]:
    """Exchange everything with each peer that can be reached, and return the keys of those that did."""
    mesh.presence.publish()
    given_up: set[bytes] = set()
    reached: set[bytes] = set()
    for _ in range(_ROUNDS):
        to_call = [device for device in mesh.unlinked_targets() if device not in given_up]
        await mesh.call_now(to_call)
        given_up.update(device for device in to_call if not mesh.is_linked(device))
        links, before = mesh.links, _holdings(mesh)
        settled = await asyncio.gather(*(link.settle() for link in links))
        reached = {link.device for link, is_settled in zip(links, settled, strict=True) if is_settled}
        given_up.update(link.device for link in links if link.fell_silent)
        is_stable = all(settled) and all(link.session.agreed for link in links) and before == _holdings(mesh)
        if is_stable and set(mesh.unlinked_targets()) <= given_up and set(mesh.links) <= set(links):
            break
    return reached


def _holdings(mesh: Mesh) -> tuple[bytes, bytes]:
    with mesh.store.read() as replica:
        return replica.entries.digest(), replica.views.checksum()
