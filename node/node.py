"""A running node: its hives, the parts that belong to no hive, and which parts each handler may ask for."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.views.authoring import Author
from hivenode.node.access.activity import ActivityLog
from hivenode.node.access.moves import Moves
from hivenode.node.access.scope import Scope
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.anchors.known import KnownCheckouts
from hivenode.node.context.session_history import SessionHistories
from hivenode.node.context.sources import ContextSources
from hivenode.node.dashboard.logins import DashboardLogins
from hivenode.node.dispatch.dispatcher import Dispatcher
from hivenode.node.feed.cursors import FeedCursors
from hivenode.node.handlers import Handler
from hivenode.node.health.shutdown import Shutdown
from hivenode.node.health.status import StatusReporter
from hivenode.node.hive import Hive, SharedParts
from hivenode.node.hives.accepting import follow_admission
from hivenode.node.hives.own_devices import OwnDevices
from hivenode.node.hives.reach import Target
from hivenode.node.hives.registry import Hives
from hivenode.node.hives.renames import Renames
from hivenode.node.home.layout import FIRST, Home, Identity
from hivenode.node.inbox.surveys import Surveys
from hivenode.node.peers.cards import CardStore
from hivenode.node.peers.joining import Sharing
from hivenode.node.peers.listener import Listener
from hivenode.node.peers.membership import Membership
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.network_watcher import NetworkWatcher
from hivenode.node.peers.tls import listener_context
from hivenode.node.presence.checkouts import CheckoutWatcher
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.relations.matcher import Matcher
from hivenode.node.remote.listener import RemoteListener
from hivenode.node.search.engine import SearchEngine
from hivenode.node.sources.scoped import ScopedSources
from hivenode.node.sources.sources import Sources
from hivenode.node.store.commits import Store
from hivenode.node.tools.store import ScopedSettings, SettingsStore

_Parts = dict[type, Callable[[Target], object]]


class Node:
    def __init__(
        self,
        home: Home,
        identity: Identity,
        store: Store,
        *,
        is_foreground: bool = False,
        damage: str | None = None,
    ) -> None:
        """With `damage`, which says why the first hive does not open, the store is an empty stand-in."""
        self.home = home
        self.shared = shared = SharedParts(home)
        # The first hive, which also keeps the scoped tokens.
        self.hive = Hive(Home(home.stand_in_folder) if damage else home, identity, store, shared)
        self.hive.membership.damage = damage
        self.hives = hives = Hives(self.hive, shared)
        self.sources = shared.sources
        self.sources.withheld.stores = lambda: [hive.store for hive in hives.all()]
        self.renames = Renames(hives)
        hives.on_open = self._connect
        self.hive.mesh.own_devices = OwnDevices(hives)
        tls = listener_context(identity.seed, home.certificate_file)
        self.listener = Listener(self.hive.author.key, hives.meshes, tls)
        self.network_watcher = NetworkWatcher(self.listener, hives.meshes)
        self.remote_listener = RemoteListener(home, self.network_watcher)
        self.dashboard_logins = DashboardLogins()
        self.shutdown = Shutdown(is_foreground=is_foreground)
        self.checkouts = Checkouts()
        self.known_checkouts = KnownCheckouts(home, self.checkouts)
        self.inbox_surveys = Surveys(self.known_checkouts)
        checkout_watcher = CheckoutWatcher()
        tool_settings = SettingsStore(home.tools_folder)

        # Any handler may ask for these. Only the first four give out text, and those keep to the scope.
        self._parts: _Parts = {
            ScopedHive: lambda target: target.hive.scoped(target.scope),
            ContextSources: Target.context_sources,
            Moves: lambda target: target.moves,
            ScopedSources: lambda target: self.sources_for(target.scope),
            ScopedSettings: lambda target: ScopedSettings(tool_settings, target.scope),
            SearchEngine: lambda target: target.hive.search,
            Matcher: lambda target: target.hive.matcher,
            Checkouts: lambda _: self.checkouts,
            KnownCheckouts: lambda _: self.known_checkouts,
            CheckoutWatcher: lambda _: checkout_watcher,
            Dispatcher: lambda target: target.hive.dispatcher,
            PresenceTracker: lambda target: target.presence,
            SessionHistories: lambda _: shared.session_histories,
            FeedCursors: lambda target: target.hive.feed_cursors,
            StatusReporter: lambda target: StatusReporter(target.hive, self.listener, self.remote_listener),
        }
        self._admin_parts: _Parts = {
            **self._parts,
            Hives: lambda _: hives,
            Surveys: lambda _: self.inbox_surveys,
            Sources: lambda _: self.sources,
            SettingsStore: lambda _: tool_settings,
            Hive: lambda target: target.hive,
            Store: lambda target: target.hive.store,
            ActivityLog: lambda _: shared.activity,
            Author: lambda target: target.hive.author,
            Identity: lambda target: target.hive.identity,
            CardStore: lambda target: target.hive.card_store,
            Mesh: lambda target: target.hive.mesh,
            Membership: lambda target: target.hive.membership,
            Sharing: self._sharing,
            Listener: lambda _: self.listener,
            RemoteListener: lambda _: self.remote_listener,
            NetworkWatcher: lambda _: self.network_watcher,
            DashboardLogins: lambda _: self.dashboard_logins,
            Shutdown: lambda _: self.shutdown,
        }

    def sources_for(self, scope: Scope) -> ScopedSources:
        """The first hive has the projects' aliases, whichever hive the caller's project is in."""
        return ScopedSources(self.sources, self.hive.scoped(replace(scope, hive=FIRST, assigned=None)))

    async def _connect(self, hive: Hive) -> None:
        hive.mesh.followers.append(partial(follow_admission, self.hives, hive))
        await self.listener.announce_to(hive.mesh)

    def _sharing(self, target: Target) -> Sharing:
        hive = target.hive
        if hive is self.hive:
            return Sharing()
        return Sharing(self.hives.name_of(hive.id), self.hives.projects_in(hive.id))

    def parts_for(self, handler: Handler, target: Target) -> list[object]:
        """The arguments that follow a handler's request."""
        allowed = self._admin_parts if handler.is_admin else self._parts
        if refused := [part for part in handler.parts if part not in allowed]:
            raise TypeError(f"the handler {handler.function.__name__} cannot be given {refused[0]}")
        return [allowed[part](target) for part in handler.parts]

    def require_usable(self, handler: Handler, target: Target) -> None:
        """Nothing may change or copy the stand-in for a damaged hive, as if it were that hive."""
        if target.hive.membership.damage and not {Hive, Store, Mesh, Author}.isdisjoint(handler.parts):
            raise HivenodeError("unavailable", self.hives.why_absent(target.hive.id))
