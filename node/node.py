"""A running node: its hive, the parts that belong to no hive, and which parts each handler may ask for."""

from hivenode.crdt.views.authoring import Author
from hivenode.node.access.activity import ActivityLog
from hivenode.node.access.scope import Scope
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.context.session_history import SessionHistories
from hivenode.node.dashboard.logins import DashboardLogins
from hivenode.node.feed.cursors import FeedCursors
from hivenode.node.handlers import Handler
from hivenode.node.health.shutdown import Shutdown
from hivenode.node.health.status import StatusReporter
from hivenode.node.hive import Hive
from hivenode.node.home.layout import Home, Identity
from hivenode.node.peers.authenticator import Authenticator
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.listener import Listener
from hivenode.node.peers.membership import Membership
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.network_watcher import NetworkWatcher
from hivenode.node.peers.tls import listener_context
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.relations.matcher import Matcher
from hivenode.node.search.engine import SearchEngine
from hivenode.node.store.commits import Store


class Node:
    def __init__(self, home: Home, identity: Identity, store: Store, *, is_foreground: bool = False) -> None:
        self.home = home
        self.hive = hive = Hive(home, identity, store)
        tls = listener_context(identity.seed, home.certificate_file)
        self.listener = Listener(Authenticator(store, hive.mesh, hive.author.key), hive.card_store, tls)
        self.network_watcher = NetworkWatcher(self.listener, hive.mesh)
        self.dashboard_logins = DashboardLogins()
        self.shutdown = Shutdown(is_foreground=is_foreground)

        # Any handler may ask for these, and for a `ScopedHive`. None of them gives out views or entries.
        self._parts: dict[type, object] = {
            SearchEngine: hive.search,
            Matcher: hive.matcher,
            Checkouts: Checkouts(),
            PresenceTracker: hive.presence,
            SessionHistories: hive.session_histories,
            FeedCursors: hive.feed_cursors,
            StatusReporter: StatusReporter(hive, self.listener),
        }
        self._admin_parts: dict[type, object] = {
            **self._parts,
            Hive: hive,
            Store: store,
            ActivityLog: hive.activity,
            Author: hive.author,
            Identity: identity,
            CardStore: hive.card_store,
            Mesh: hive.mesh,
            Membership: hive.membership,
            Listener: self.listener,
            NetworkWatcher: self.network_watcher,
            DashboardLogins: self.dashboard_logins,
            Shutdown: self.shutdown,
        }

    def parts_for(self, handler: Handler, scope: Scope) -> list[object]:
        """The arguments that follow a handler's request."""
        allowed = self._admin_parts if handler.is_admin else self._parts
        try:
            return [
                self.hive.scoped(scope) if part is ScopedHive else allowed[part] for part in handler.parts
            ]
        except KeyError as error:
            raise TypeError(f"the handler {handler.function.__name__} cannot be given {error}") from None
