"""A node from start to stop: open the store, listen, publish `api.json`, and shut down in order."""

import asyncio
import logging
import secrets
import signal
import socket
from contextlib import suppress
from functools import cache, partial
from typing import Annotated

import msgspec
from aiohttp import web

from hivenode.crdt.encoding import require_pinned_encoding
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION
from hivenode.node.access.scope import UNBOUNDED
from hivenode.node.api.server import Api
from hivenode.node.free_memory import keep_tidy
from hivenode.node.hive import prepare_store
from hivenode.node.hives.running import store_or_stand_in
from hivenode.node.home.layout import Endpoint, Home
from hivenode.node.home.node_lock import NodeLock
from hivenode.node.node import Node
from hivenode.node.remote.listener import RequestHandler
from hivenode.node.routing.router import perform
from hivenode.node.routing.summaries import share_summaries
from hivenode.node.schema.health import Stop
from hivenode.node.sockets import bind_loopback, port_of
from hivenode.node.store.anchored_store import AnchoredStore
from hivenode.node.store.home_watch import HomeWatch
from hivenode.node.store.tables import DATA_FILE

# Requests under way get this long to finish. A write that has reached the store is committed regardless.
_DRAIN_SECONDS = 2

_Port = Annotated[int, msgspec.Meta(ge=0, le=65_535)]

log = logging.getLogger(__name__)


class SavedEndpoints(msgspec.Struct):
    """Kept from one run to the next, so that peers and scripts find the node where they left it."""

    token: Annotated[str, msgspec.Meta(pattern="^[!-~]+$")]
    api_port: _Port = 0
    peer_port: _Port = 0
    listen: str | None = None


async def run_node(home: Home, lock: NodeLock, listen: str | None, *, is_foreground: bool) -> Stop | None:
    """Run a node until it stops. Returns the request to restart it, if that is why it stopped.

    `listen` is where to listen for peers: an address, `default`, or None for whatever was chosen last time.
    """
    require_pinned_encoding()
    identity = home.identity()
    home.drop_copies_of_store()
    if home.network_file.exists() and not (home.store_folder / DATA_FILE).exists():
        log.warning("the store is missing from %s, so an empty one takes its place", home.path)
    has_other_hives = bool(home.hive_homes())
    if has_other_hives:
        store, damage = await store_or_stand_in(home, identity)
    else:
        store, damage = AnchoredStore(home.store_folder, identity.hive), None
    home_watch = HomeWatch(home, lock, store)
    watching = asyncio.create_task(home_watch.run())
    try:
        if not has_other_hives:
            await prepare_store(store, identity)
        node = Node(home, identity, store, is_foreground=is_foreground, damage=damage)
        await _serve(node, listen, home_watch, watching)
    finally:
        watching.cancel()
        home_watch.withdraw()
        await home_watch.save_deleted_store()
        await store.close()
    log.info("stopped")
    return node.shutdown.restart


async def _serve(node: Node, listen: str | None, home_watch: HomeWatch, watching: asyncio.Task[None]) -> None:
    home = node.home
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, node.shutdown.requested.set)

    last = _last_network(home) or SavedEndpoints(secrets.token_urlsafe(32))
    chosen = last.listen if listen is None else None if listen == "default" else listen
    await node.listener.open(chosen, last.peer_port, must_bind=listen is not None)
    await node.network_watcher.look()
    await node.hives.open_all()
    api_socket = bind_loopback(last.api_port)
    # Binding succeeds even if the loopback interface is down, so test the port. A node that nobody can call
    # must fail, or it would keep the home locked for nothing.
    socket.create_connection(api_socket.getsockname()).close()
    network = SavedEndpoints(last.token, port_of(api_socket), node.listener.port, chosen)
    if network != last:
        home.write(home.network_file, network)

    api = Api(node, network.token)
    runner = web.ServerRunner(web.Server(api.handle, access_log=None), shutdown_timeout=_DRAIN_SECONDS)
    await runner.setup()
    await web.SockSite(runner, api_socket).start()
    url = f"http://127.0.0.1:{network.api_port}"
    node.remote_listener.get_handler = cache(partial(_remote_handler, api, node))
    await node.remote_listener.try_to_open()
    home_watch.publish(Endpoint(url, network.token, VERSION))
    parts = (node.network_watcher, node.remote_listener, node.shared.activity, node.sources)
    sharing = share_summaries(node.sources, partial(perform, node, UNBOUNDED))
    jobs = (
        node.shutdown.requested.wait(),
        sharing,
        keep_tidy(),
        *(part.run() for part in parts),
        *node.hive.background_jobs(),
    )
    tasks = [watching, *(asyncio.ensure_future(job) for job in jobs)]
    try:
        log.info(
            "hivenode %s serves %s at %s, and peers at %s",
            VERSION,
            home.path,
            url,
            ", ".join(node.listener.addresses),
        )
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        home_watch.withdraw()
        await asyncio.gather(runner.cleanup(), node.remote_listener.close())
        node.listener.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        node.inbox_surveys.keep_only([])
        await node.hives.close()
        with suppress(HivenodeError):
            await node.hive.mesh.progress.save()


def _remote_handler(api: Api, node: Node) -> RequestHandler:
    from hivenode.node.api.remote import RemoteApi

    return RemoteApi(api, node).handle


def _last_network(home: Home) -> SavedEndpoints | None:
    try:
        return home.read(home.network_file, SavedEndpoints)
    except HivenodeError:
        log.warning("%s is damaged, so the ports and the token start afresh", home.network_file)
        return None
