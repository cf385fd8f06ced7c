"""How this node stands with its peers, and catching up with them."""

import os
from collections.abc import Collection

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION
from hivenode.crdt.replica import Replica
from hivenode.crdt.settings import spelled
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.clock import to_iso
from hivenode.node.node import SHUT_OUT, Node
from hivenode.node.operations.joining import membership, request_note, waiting
from hivenode.node.operations.names import project_list
from hivenode.node.schema.hive import (
    NodeStatus,
    Peer,
    Status,
    Sync,
    Synced,
)
from hivenode.node.schema.upkeep import ProjectList

# How long `join` and `sync` wait for an admission that may be on its way.
_ADMISSION_SECONDS = 5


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


def _unconfirmed(node: Node, replica: Replica) -> list[str]:
    return [replica.authority.devices[device].name for device in node.purger.unconfirmed(replica)]


def _warnings(node: Node, replica: Replica) -> list[str]:
    authority, entries = replica.authority, replica.entries
    warnings = [node.why_not_a_member(replica)] if not node.is_ready(replica) else []
    if not warnings and node.mesh.is_shut_out():
        warnings.append(SHUT_OUT)
    if unconfirmed := _unconfirmed(node, replica):
        warnings.append(f"yet to confirm an erase: {', '.join(unconfirmed)}")
    if node.refill.is_lost and not node.refill.is_due:
        warnings.append(
            "the store was missing when this node started; bring a peer online, or restore a backup"
        )
    if replica.backlog:
        warnings.append("a change of settings, devices or release is still reaching some memories")
    if authority.is_ahead_of_this_release():
        warnings.append(
            f"this hive needs hivenode {authority.settings.min_version} or later; upgrade this device"
        )
    warnings += [
        f"{device.name}'s log has forked, as a restored backup or a copied home makes it; nothing is lost"
        for key, device in authority.devices.items()
        if authority.is_member(key) and len(entries.heads(key)) > 1
    ]
    warnings += [request_note(replica, joiner) for joiner in waiting(node, replica)]
    return warnings + node.listener.warnings


@handler
async def status(node: Node, request: Status, scope: Scope) -> NodeStatus:
    if not scope.projects:
        return _whole_status(node)
    seen = await project_list(node, ProjectList(), scope)
    memories = seen.global_memories + sum(project.memories for project in seen.projects)
    whole = _whole_status(node)
    peers = [msgspec.structs.replace(peer, behind=None) for peer in whole.peers]
    withheld = dict.fromkeys(("entries", "unindexed", "set_digest", "view_digest"))
    return msgspec.structs.replace(
        whole,
        memories=memories,
        peers=peers,
        semantic=msgspec.structs.replace(whole.semantic, pending=None),
        **withheld,
    )


def _whole_status(node: Node) -> NodeStatus:
    with node.store.read() as replica:
        totals = replica.views.totals()
        return NodeStatus(
            hive=replica.hive.id.hex(),
            device=node.author.key.hex(),
            name=node.name(replica),
            membership=membership(replica, node.author.key),
            refilling=node.refill.is_due,
            pid=os.getpid(),
            version=VERSION,
            entries=len(replica.entries),
            memories=totals.visible,
            unindexed=totals.last_change - node.index.position,
            set_digest=replica.entries.digest().hex(),
            view_digest=replica.view_digest().hex(),
            addresses=node.listener.addresses,
            peers=peers_of(node, replica),
            semantic=node.embedder.status(),
            settings=spelled(replica.authority.settings),
            warnings=_warnings(node, replica),
        )


@handler
async def sync(node: Node, request: Sync) -> Synced:
    if node.mesh.is_missing_someone():
        await node.watch.look()
    reached: Collection[bytes] = await node.refill.sync()
    if not node.is_member() and await node.mesh.until(node.is_member, _ADMISSION_SECONDS):
        reached = await node.refill.sync()

    def linked_peers_have_confirmed() -> bool:
        with node.store.read() as replica:
            return not any(map(node.mesh.is_linked, node.purger.unconfirmed(replica)))

    await node.purger.purge()
    await node.mesh.until(linked_peers_have_confirmed, limits.CONFIRM_SECONDS)
    await node.store.refolded()
    await node.index.caught_up()
    await node.embedder.nearly_caught_up()
    wanted_bodies = await node.store.read_in_thread(lambda replica: len(replica.wanted()))
    with node.store.read() as replica:
        if not replica.authority.is_member(node.author.key):
            node.require_membership(replica)
        if not reached and node.mesh.is_shut_out():
            raise HivenodeError("unauthorized", SHUT_OUT)
        peers = peers_of(node, replica)
        return Synced(
            entries=len(replica.entries),
            set_digest=replica.entries.digest().hex(),
            view_digest=replica.view_digest().hex(),
            synced=[peer for peer in peers if bytes.fromhex(peer.device) in reached],
            unreachable=[peer for peer in peers if bytes.fromhex(peer.device) not in reached],
            unconfirmed=_unconfirmed(node, replica),
            wanted_bodies=wanted_bodies,
        )
