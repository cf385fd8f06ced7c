"""Everything that belongs to one hive: its store, its author, its search and its peers."""

import os
from collections.abc import Coroutine
from functools import partial
from typing import Any

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.log.entry import Verified, parse, verify
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.replica import Arrivals, Replica
from hivenode.node.access.activity import ActivityLog
from hivenode.node.access.holds import Holds
from hivenode.node.access.scope import UNBOUNDED, Scope
from hivenode.node.access.scoped_hive import DeviceStatus, ScopedHive
from hivenode.node.access.shown import ShownLog
from hivenode.node.access.tokens import Quotas
from hivenode.node.clock import now_ms
from hivenode.node.context.session_history import SessionHistories
from hivenode.node.dispatch.dispatcher import Dispatcher
from hivenode.node.feed.cursors import FeedCursors
from hivenode.node.governance.purging import Purger
from hivenode.node.home.layout import Home, Identity
from hivenode.node.names.first_remote import FirstRemotes
from hivenode.node.peers import join_requests
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.membership import Membership
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.refill import Refill
from hivenode.node.presence.saving import PresenceFile
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.relations.matcher import Matcher
from hivenode.node.search.engine import SearchEngine
from hivenode.node.search.semantic.loader import ModelLoader
from hivenode.node.sources.sources import Sources
from hivenode.node.store import signed_here
from hivenode.node.store.commits import Store


class SharedParts:
    """What all of a node's hives have in common."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.activity = ActivityLog(home.activity_file)
        self.model_loader = ModelLoader(home)
        self.quotas = Quotas()
        self.session_histories = SessionHistories()
        self.sources = Sources(home, self.model_loader)


class Hive:
    def __init__(self, home: Home, identity: Identity, store: Store, shared: SharedParts) -> None:
        signer = Signer(identity.seed)
        self.id = identity.hive
        # The hive's own folder. That of the first hive is the node's home.
        self.home = home
        self.identity = identity
        self.store = store
        self.author = Author(signer, now_ms, os.urandom)
        self.card_store = CardStore(store, signer)
        self.search = SearchEngine(home, store, shared.model_loader)
        self.presence = PresenceTracker(identity.hive, signer, self.authority, PresenceFile(home))
        store.listeners.append(self._on_commit)
        self.mesh = Mesh(store, signer, self.card_store, self.presence)
        self.refill = Refill(home, identity, store, self.card_store, self.mesh)
        self.mesh.followers += [
            self.refill.run,
            partial(join_requests.publish, store, self.card_store, self.mesh),
        ]
        self.membership = Membership(identity, signer.key, store, self.mesh, self.refill)
        self.activity, self.sources = shared.activity, shared.sources
        self.purger = Purger(home, store, self.search.index, self.card_store, self.activity, shared.sources)
        self.feed_cursors = FeedCursors(identity.seed)
        self.shown = ShownLog(store)
        self._holds = Holds()
        self._quotas = shared.quotas
        self._status = DeviceStatus(
            self.membership.require_ready,
            self.membership.why_memories_are_missing,
            self.membership.why_writes_reach_nobody,
            self.membership.days_of_silence,
            self._count_requests_to_join,
        )
        self.matcher = Matcher(self.scoped(UNBOUNDED), self.search)
        self.dispatcher = Dispatcher(self.scoped(UNBOUNDED), self.search, self.presence)
        self.first_remotes = FirstRemotes(self.scoped(UNBOUNDED), self.search.index)

    def authority(self) -> Authority:
        with self.store.read() as replica:
            return replica.authority

    def _count_requests_to_join(self) -> int:
        with self.store.read() as replica:
            return len(join_requests.pending(self.card_store, replica, self.author.key))

    def _on_commit(self, arrivals: Arrivals) -> None:
        if arrivals.authority_changed:
            self.presence.notice_new_authority()

    def scoped(self, scope: Scope) -> ScopedHive:
        commit = self.membership.write
        return ScopedHive(
            scope,
            self.store,
            commit,
            self.author,
            self._holds,
            self.shown,
            self.activity,
            self._quotas,
            self._status,
        )

    def background_jobs(self) -> list[Coroutine[Any, Any, None]]:
        """The jobs that the node must run for this hive. Each runs until it is cancelled."""
        parts = (self.search.index, self.search.embedder, self.mesh, self.purger, self.presence)
        return [part.run() for part in (*parts, self.matcher, self.shown, self.dispatcher)]

    async def rebuild(self, *, views: bool) -> None:
        """Make the index, and perhaps the views, again from the set."""
        if views:
            await self.store.prepare(rebuild=True)
        self.search.index.rebuild()
        await self.search.index.caught_up()


async def prepare_store(store: Store, identity: Identity) -> None:
    await store.prepare()
    await store.write(partial(_found, [verify(parse(act)) for act in identity.founding]))


def _found(acts: list[Verified], replica: Replica) -> None:
    """Store the acts that founded the hive, if this device made them and the store lacks them.

    Later starts write nothing here, so a node can start on a full disk.
    """
    if acts and replica.entries.place(acts[-1].id) is None:
        replica.ingest(acts)
        signed_here.add(replica, (act.id for act in acts))
