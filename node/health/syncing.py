"""`sync`: waiting until this node has caught up with its peers, and has acted on what they sent."""

from collections.abc import Collection

from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.handlers import admin_handler
from hivenode.node.health.status import unconfirmed_names
from hivenode.node.hive import Hive
from hivenode.node.large_syncs import LARGE_SYNCS
from hivenode.node.peers.membership import SHUT_OUT
from hivenode.node.peers.network_watcher import NetworkWatcher
from hivenode.node.peers.replies import peers_of
from hivenode.node.schema.health import Sync, Synced

# An inviter holds a joiner's call, and welcomes it the moment that the owner admits the device. `sync` waits
# only as long as such a welcome could be on its way, since the owner may take days.
_WELCOME_SECONDS = 0.3
# How long it waits for a call from a peer, on a device that has lost its store and with it every address.
_CALL_SECONDS = 5


@admin_handler
async def sync(request: Sync, hive: Hive, network_watcher: NetworkWatcher) -> Synced:
    if hive.mesh.is_missing_someone():
        await network_watcher.look()
    reached: Collection[bytes] = await hive.refill.sync()
    if not hive.membership.is_member() and await _is_let_in_shortly(hive):
        reached = await hive.refill.sync()

    def linked_peers_have_confirmed() -> bool:
        with hive.store.read() as replica:
            return not any(map(hive.mesh.is_linked, hive.purger.unconfirmed(replica)))

    await hive.purger.purge()
    await hive.sources.caught_up()
    await hive.mesh.until(linked_peers_have_confirmed, limits.CONFIRM_SECONDS)
    await hive.store.refolded()
    await hive.search.index.caught_up()
    with LARGE_SYNCS.awaited():
        await hive.search.embedder.nearly_caught_up()
    await _send_what_matching_signs(hive)
    wanted_bodies = await hive.store.read_in_thread(lambda replica: len(replica.wanted()))
    with hive.store.read() as replica:
        if not replica.authority.is_member(hive.author.key):
            hive.membership.require_ready(replica)
        if not reached and hive.mesh.is_shut_out():
            raise HivenodeError("unauthorized", SHUT_OUT)
        peers = peers_of(hive.mesh, hive.author.key, replica)
        return Synced(
            entries=len(replica.entries),
            set_digest=replica.entries.digest().hex(),
            view_digest=replica.view_digest().hex(),
            synced=[peer for peer in peers if bytes.fromhex(peer.device) in reached],
            unreachable=[peer for peer in peers if bytes.fromhex(peer.device) not in reached],
            unconfirmed=unconfirmed_names(hive, replica),
            wanted_bodies=wanted_bodies,
        )


async def _is_let_in_shortly(hive: Hive) -> bool:
    mesh = hive.mesh
    if mesh.joining:
        seconds = 0 if mesh.problem(mesh.joining.code.inviter) else _WELCOME_SECONDS
    else:
        seconds = _CALL_SECONDS if hive.refill.is_due else 0
    return await mesh.until(lambda: bool(mesh.links) or hive.membership.is_member(), seconds)


async def _send_what_matching_signs(hive: Hive) -> None:
    """Wait until what arrived has been judged, and sync again if that led this device to sign anything."""

    def own_heads() -> object:
        with hive.store.read() as replica:
            return replica.entries.heads(hive.author.key)

    before = own_heads()
    await hive.matcher.nearly_caught_up()
    if own_heads() != before:
        await hive.refill.sync()
