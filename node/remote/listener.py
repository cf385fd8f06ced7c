"""The port on which other machines reach the API. It is closed unless the user has chosen an address.

Tokens and memories cross it, so it speaks plain HTTP only where the network is already private: on loopback,
on this machine's Tailscale addresses, or behind a proxy that the user vouches for.
"""

import asyncio
import logging
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from aiohttp import web
from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.home.layout import Home
from hivenode.node.peers.address import is_loopback, join_address, split_address
from hivenode.node.peers.listener import WILDCARDS, Connection, interface_hosts
from hivenode.node.peers.network_watcher import NetworkWatcher
from hivenode.node.schema.remote import ApiListen
from hivenode.node.sockets import bind, port_of

_RETRY_SECONDS = 5
_DRAIN_SECONDS = 2

RequestHandler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

log = logging.getLogger(__name__)


class RemoteListener:
    def __init__(self, home: Home, network_watcher: NetworkWatcher) -> None:
        # Gives the function that answers each request. It is set before the port opens, and is called only
        # then, so a node that serves no other machine does not load that code.
        self.get_handler: Callable[[], RequestHandler] | None = None
        self.url: str | None = None
        # Why the chosen address is not being served.
        self.problem: str | None = None
        self._home = home
        self._network_watcher = network_watcher
        self._settings = ApiListen()
        self._http: web.Server | None = None
        self._server: asyncio.Server | None = None
        self._changing = asyncio.Lock()

    def is_own_name(self, host: str) -> bool:
        """Whether a caller may reach the API by this name.

        Any other could be a rebound name of a web page.
        """
        tailnet, (bound, _) = self._network_watcher.tailnet, split_address(self._settings.address or "none:0")
        dns_name = tailnet.own.dns_name.rstrip(".")
        own = [
            bound,
            "localhost",
            "127.0.0.1",
            *self._settings.names,
            *tailnet.hosts,
            dns_name,
            dns_name.partition(".")[0],
        ]
        own += interface_hosts() if bound in WILDCARDS else []
        return host.rstrip(".").lower() in {name.lower() for name in own if name}

    async def change(self, settings: ApiListen) -> None:
        """Listen as the settings say, and save them. If that fails, the earlier ones go on."""
        async with self._changing:
            await self._network_watcher.look()
            await self.close()
            try:
                self._settings = await self._open(settings)
                self._home.write(self._home.api_listen_file, self._settings)
            except (HivenodeError, OSError):
                await self.close()
                await self._open_saved()
                raise

    async def try_to_open(self) -> None:
        async with self._changing:
            if self._server is None:
                await self._open_saved()

    async def _open_saved(self) -> None:
        try:
            saved = self._home.read(self._home.api_listen_file, ApiListen) or ApiListen()
            self._settings = await self._open(saved)
            if self._settings != saved:
                self._home.write(self._home.api_listen_file, self._settings)
        except (HivenodeError, OSError) as error:
            problem = f"the API is not served to other machines: {error}"
            if problem != self.problem:
                log.warning("%s", problem)
            self.problem = problem

    async def run(self) -> None:
        """Keep trying an address that is not there yet, as Tailscale's is not while the machine boots."""
        while True:
            await asyncio.sleep(_RETRY_SECONDS)
            if self.problem:
                await self.try_to_open()

    async def _open(self, settings: ApiListen) -> ApiListen:
        """Returns the settings with the port that was bound, so that it stays the same after a restart."""
        if settings.address is None:
            self.problem = None
            return settings
        host, port = split_address(settings.address)
        tailnet, tls = self._network_watcher.tailnet, _tls_context(settings)
        if not (tls or settings.behind_proxy or is_loopback(settings.address) or host in tailnet.hosts):
            raise HivenodeError(
                "invalid",
                f"{host} is neither loopback nor this machine's address on the tailnet, so tokens would "
                "cross the network in the clear; give --api-cert and --api-key, or --api-behind-proxy if a "
                "proxy does the TLS",
            )
        try:
            # In userspace mode there is no interface to bind, and Tailscale forwards to loopback.
            listening = bind(
                "127.0.0.1" if host in tailnet.hosts and not tailnet.has_interface else host, port
            )
        except OSError as error:
            raise HivenodeError(
                "unavailable",
                f"cannot listen on {settings.address} ({error.strerror}); choose another address or port",
            ) from error
        assert self.get_handler
        self._http = http = web.Server(self.get_handler())
        unproved: dict[Any, asyncio.TimerHandle] = {}
        self._server = await asyncio.get_running_loop().create_server(
            lambda: Connection(http, unproved, limits.REMOTE_CONNECTIONS),
            sock=listening,
            ssl=tls,
            ssl_handshake_timeout=limits.CONNECT_SECONDS if tls else None,
        )
        reached_at = join_address(next(iter(settings.names), host) if tls else host, port_of(listening))
        self.url, self.problem = f"{'https' if tls else 'http'}://{reached_at}", None
        return replace(settings, address=join_address(host, port_of(listening)))

    async def close(self) -> None:
        server, http, self._server, self.url = self._server, self._http, None, None
        if server and http:
            server.close()
            http.pre_shutdown()
            with suppress(TimeoutError):
                await http.shutdown(_DRAIN_SECONDS)


def _tls_context(settings: ApiListen) -> ssl.SSLContext | None:
    if settings.certificate is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # A key that has a passphrase must fail, and not make the node ask for one.
        context.load_cert_chain(settings.certificate, settings.key, password="")
    except (OSError, ValueError) as error:
        raise HivenodeError(
            "invalid",
            f"the certificate or its key cannot be used ({error}); give PEM files, with no passphrase",
        ) from error
    return context
