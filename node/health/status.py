"""How this node stands, and what it warns about."""

import os

import msgspec

from hivenode.crdt.governance.settings import as_typed
from hivenode.crdt.release import VERSION
from hivenode.crdt.views.replica import Replica
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.handlers import handler
from hivenode.node.hive import Hive
from hivenode.node.names.handlers import projects_in
from hivenode.node.peers.listener import Listener
from hivenode.node.peers.membership import SHUT_OUT
from hivenode.node.peers.replies import membership_of, peers_of, request_note, waiting
from hivenode.node.remote.listener import RemoteListener
from hivenode.node.schema.health import NodeStatus, Status


def unconfirmed_names(hive: Hive, replica: Replica) -> list[str]:
    return [replica.authority.devices[device].name for device in hive.purger.unconfirmed(replica)]


def _warnings(hive: Hive, replica: Replica) -> list[str]:
    authority, entries = replica.authority, replica.entries
    warnings = [hive.membership.why_not_ready(replica)] if not hive.membership.is_ready(replica) else []
    if not warnings and hive.mesh.is_shut_out():
        warnings.append(SHUT_OUT)
    if unconfirmed := unconfirmed_names(hive, replica):
        warnings.append(f"yet to confirm an erase: {', '.join(unconfirmed)}")
    if hive.refill.is_lost and not hive.refill.is_due:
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
    return warnings


class StatusReporter:
    """Answers `status`. A token with chosen projects is not given figures that count other projects."""

    def __init__(self, hive: Hive, listener: Listener, remote_listener: RemoteListener) -> None:
        self._hive = hive
        self._listener = listener
        self._remote_listener = remote_listener

    async def status_for(self, caller: ScopedHive) -> NodeStatus:
        if not caller.scope.projects:
            whole = _whole_status(self._hive, self._listener)
            whole.remote_api = self._remote_listener.url
            whole.warnings += filter(None, [self._remote_listener.problem])
            return whole
        seen = await projects_in(caller, self._hive.search)
        whole = _whole_status(self._hive, self._listener)
        withheld = dict.fromkeys(("entries", "unindexed", "set_digest", "view_digest"))
        return msgspec.structs.replace(
            whole,
            memories=seen.global_memories + sum(project.memories for project in seen.projects),
            peers=[msgspec.structs.replace(peer, behind=None) for peer in whole.peers],
            semantic=msgspec.structs.replace(whole.semantic, pending=None),
            **withheld,
        )


@handler
async def status(request: Status, hive: ScopedHive, reporter: StatusReporter) -> NodeStatus:
    return await reporter.status_for(hive)


def _whole_status(hive: Hive, listener: Listener) -> NodeStatus:
    with hive.store.read() as replica:
        totals = replica.views.totals()
        joiners = waiting(hive.card_store, hive.author.key, replica)
        join_requests = [request_note(replica, joiner) for joiner in joiners]
        return NodeStatus(
            hive=replica.hive.id.hex(),
            device=hive.author.key.hex(),
            name=hive.membership.name(replica),
            membership=membership_of(replica, hive.author.key),
            refilling=hive.refill.is_due,
            pid=os.getpid(),
            version=VERSION,
            entries=len(replica.entries),
            memories=totals.visible,
            unindexed=totals.last_change - hive.search.index.position,
            set_digest=replica.entries.digest().hex(),
            view_digest=replica.view_digest().hex(),
            addresses=listener.addresses,
            peers=peers_of(hive.mesh, hive.author.key, replica),
            semantic=hive.search.embedder.status(),
            settings=as_typed(replica.authority.settings),
            warnings=[*_warnings(hive, replica), *join_requests, *listener.warnings],
            join_requests=join_requests,
        )
