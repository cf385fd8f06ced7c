"""The peer port: on loopback and the Tailscale addresses, or wherever the user chose with `--listen`."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Mapping
from typing import Any

import ifaddr
from aiohttp import web

from hivenode.crdt import limits as format_limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.peers.address import is_loopback, join_address, split_address
from hivenode.node.peers.authenticator import Authenticator
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.tailscale import Tailnet
from hivenode.node.sockets import bind, bind_loopback, port_of

_LOOPBACK = "127.0.0.1"
WILDCARDS = ("0.0.0.0", "::")

log = logging.getLogger(__name__)
# Strangers choose what they send, and must not be able to fill the log with it.
_unheard = log.getChild("http")
_unheard.disabled = True


class Connection(web.RequestHandler):
    """A connection that is cut unless it soon proves a member's key, or shows a token.

    When too many connections have yet to do that, the oldest of them is cut, so a flood never displaces a
    link.
    """

    def __init__(self, server: web.Server, unproved: dict[Any, asyncio.TimerHandle], most: int) -> None:
        super().__init__(server, loop=asyncio.get_running_loop(), access_log=_unheard, logger=_unheard)
        self._unproved, self._most = unproved, most

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._unproved[self] = asyncio.get_running_loop().call_later(limits.GREETING_SECONDS, self.cut)
        if len(self._unproved) > self._most:
            next(iter(self._unproved)).cut()

    def connection_lost(self, exc: BaseException | None) -> None:
        self.stop_timing()
        super().connection_lost(exc)

    def stop_timing(self) -> None:
        if deadline := self._unproved.pop(self, None):
            deadline.cancel()

    def cut(self) -> None:
        self.stop_timing()
        if self.transport:
            self.transport.abort()


class Listener:
    def __init__(self, key: bytes, meshes: Mapping[bytes, Mesh], tls: ssl.SSLContext) -> None:
        """One port serves every hive in `meshes`, which the node keeps current."""
        self.port = 0
        self.addresses: list[str] = []
        self.warnings: list[str] = []
        self._authenticator = Authenticator(key, meshes)
        self._meshes = meshes
        self._tailnet = Tailnet()
        self._tls = tls
        self._http = web.Server(self._handle)
        self._unproved: dict[Any, asyncio.TimerHandle] = {}
        self._servers: dict[str, asyncio.Server] = {}
        self._chosen_host: str | None = None
        self._following = asyncio.Lock()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        assert isinstance(request.protocol, Connection)
        return await self._authenticator.handle(request, request.protocol.stop_timing)

    async def open(self, listen: str | None, last_port: int, *, must_bind: bool) -> None:
        """Start listening at `listen`, or on loopback if that is None.

        Failing to bind `listen` is an error only with `must_bind`. An address that is merely remembered from
        an earlier run must not keep the node from its local work.
        """
        if listen is None:
            listening = bind_loopback(last_port)
            self.port = port_of(listening)
            await self._serve(_LOOPBACK, listening)
        else:
            self._chosen_host, port = split_address(listen)
            self.port = port or last_port
            failure = await self._bind(self._chosen_host)
            if failure and not port:
                self.port = 0
                failure = await self._bind(self._chosen_host)
            if failure and must_bind:
                raise HivenodeError("unavailable", f"{failure}; choose another address or port")

    async def _bind(self, host: str) -> str | None:
        try:
            listening = bind(host, self.port)
        except OSError as error:
            return f"cannot listen for peers on {join_address(host, self.port)} ({error.strerror})"
        self.port = port_of(listening)
        await self._serve(host, listening)
        return None

    async def _serve(self, host: str, listening: socket.socket) -> None:
        self._servers[host] = await asyncio.get_running_loop().create_server(
            lambda: Connection(self._http, self._unproved, limits.GREETINGS),
            sock=listening,
            ssl=self._tls,
            ssl_handshake_timeout=limits.CONNECT_SECONDS,
        )

    def close(self) -> None:
        for server in self._servers.values():
            server.close()

    async def follow(self, tailnet: Tailnet) -> None:
        """Bind addresses that have appeared, drop those that have gone, and tell the peers."""
        async with self._following:
            wanted = [self._chosen_host or _LOOPBACK]
            if tailnet.has_interface and not self._chosen_host:
                wanted += tailnet.hosts
            for gone in self._servers.keys() - wanted:
                self._servers.pop(gone).close()
            failures = [await self._bind(host) for host in wanted if host not in self._servers]
            self.warnings = [f"{failure}; trying again shortly" for failure in failures if failure]
            hosts = [reached for host in self._servers for reached in _reached_by(host)]
            # In userspace mode Tailscale forwards to 127.0.0.1, which the IPv4 wildcard covers too.
            if not tailnet.has_interface and self._chosen_host in (None, "0.0.0.0"):
                hosts = [*tailnet.hosts, *hosts]
            addresses = [join_address(host, self.port) for host in dict.fromkeys(hosts)]
            self.addresses = sorted(addresses, key=is_loopback)[: format_limits.ADDRESSES]
            self._tailnet = tailnet
            for mesh in list(self._meshes.values()):
                await self.announce_to(mesh)

    async def announce_to(self, mesh: Mesh) -> None:
        """Tell one hive's members where this node is."""
        mesh.directory.tailnet, own = self._tailnet, self._tailnet.own
        try:
            await mesh.card_store.announce(
                addresses=self.addresses, tailscale_id=own.id, tailscale_name=own.name
            )
        except HivenodeError as error:
            log.warning("this node's addresses were not saved: %s", error)


def _reached_by(host: str) -> list[str]:
    """The hosts at which peers can dial a bound host. A wildcard stands for this machine's addresses."""
    if host not in WILDCARDS:
        return [host]
    return [each for each in interface_hosts() if (":" in each) == (host == "::")]


def interface_hosts() -> list[str]:
    """This machine's addresses, but for IPv6's link-local ones, which mean nothing on another machine."""
    try:
        found = [address.ip for adapter in ifaddr.get_adapters() for address in adapter.ips]
    except OSError:
        # Some sandboxes forbid the listing, and the node works without it.
        return []
    hosts = [ip if isinstance(ip, str) else ip[0] for ip in found]
    return [host for host in hosts if not host.startswith("fe80")]
