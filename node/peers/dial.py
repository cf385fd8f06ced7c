"""The dialler's side of a connection: reach a device at any of its addresses, and greet it."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import NamedTuple

import aiohttp
import msgspec

from hivenode.crdt import limits as format_limits
from hivenode.crdt.errors import HivenodeError, PeerFault
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.sync import greeting
from hivenode.crdt.sync.frames import Challenge, Presented, Refused, Unknown, Waiting, Welcome
from hivenode.node import limits
from hivenode.node.clock import now_ms
from hivenode.node.peers.address import is_name, join_address, split_address
from hivenode.node.peers.frame_socket import PATH, FrameSocket
from hivenode.node.peers.invites import JoinAttempt
from hivenode.node.peers.tailscale import is_tailscale_host, latest_tailnet, tailscale_command
from hivenode.node.peers.tls import PinnedConnector, WrongListener
from hivenode.node.peers.tunnel import TUNNEL_URL_HOST, TunnelConnector
from hivenode.node.store.commits import Store


class NotLetIn(Exception):
    """The right device answered, and does not count this one as a member."""


class _Route(NamedTuple):
    """One way to try an address: directly, through an HTTP proxy, or through a `tailscale` command."""

    host: str
    port: int
    proxy: str | None = None
    tailscale: str | None = None


@asynccontextmanager
async def connect(device: bytes, addresses: Sequence[str]) -> AsyncIterator[FrameSocket]:
    """Try every address at once, and keep the first at which `device` answers. Raises ConnectionError."""
    routes = [route for address in addresses for route in _routes_to(address)]
    async with AsyncExitStack() as stack:
        sessions = [await stack.enter_async_context(_session(device, route)) for route in routes]
        attempts = [asyncio.create_task(_open(*pair)) for pair in zip(sessions, routes, strict=True)]
        socket = None
        try:
            for attempt in asyncio.as_completed(attempts):
                with suppress(ConnectionError):
                    socket = await attempt
                    break
        finally:
            for other in attempts:
                other.cancel()
            outcomes = await asyncio.gather(*attempts, return_exceptions=True)
        if socket is None:
            raise ConnectionError(_explain(routes, outcomes))
        try:
            for spare in outcomes:
                if isinstance(spare, aiohttp.ClientWebSocketResponse) and spare is not socket:
                    await FrameSocket(spare).close()
            yield FrameSocket(socket)
        finally:
            await FrameSocket(socket).close()


def _routes_to(address: str) -> Iterator[_Route]:
    try:
        host, port = split_address(address)
    except HivenodeError:
        return
    yield _Route(host, port)
    if proxy := os.environ.get("HIVENODE_PROXY"):
        yield _Route(host, port, proxy=proxy)
    # Any name may be one of the tailnet's, which in userspace mode only Tailscale can look up.
    if not latest_tailnet().has_interface and (is_tailscale_host(host) or is_name(host)):
        yield _Route(host, port, tailscale=tailscale_command())


def _session(device: bytes, route: _Route) -> aiohttp.ClientSession:
    if route.tailscale:
        return aiohttp.ClientSession(
            connector=TunnelConnector(device, route.tailscale, route.host, route.port)
        )
    return aiohttp.ClientSession(connector=PinnedConnector(device))


async def _open(session: aiohttp.ClientSession, route: _Route) -> aiohttp.ClientWebSocketResponse:
    address = join_address(route.host, route.port)
    try:
        async with asyncio.timeout(limits.CONNECT_SECONDS):
            return await session.ws_connect(
                f"wss://{TUNNEL_URL_HOST if route.tailscale else address}{PATH}",
                max_msg_size=format_limits.FRAME_BYTES,
                heartbeat=limits.HEARTBEAT_SECONDS,
                proxy=route.proxy,
            )
    except WrongListener:
        raise ConnectionError(f"something else answers at {address}") from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise ConnectionError(f"no answer at {address}") from error


def _explain(routes: list[_Route], failures: Sequence[object]) -> str:
    """One message for all the failed routes.

    It follows the order of the addresses, so that the same trouble always reads the same and is logged only
    once.
    """
    problems = [str(failure) for failure in failures]
    if (problem := latest_tailnet().problem) and any(is_tailscale_host(route.host) for route in routes):
        problems.insert(0, problem)
    return "; ".join(dict.fromkeys(problems)) or "its address is not known yet"


async def greet(
    frame_socket: FrameSocket,
    store: Store,
    signer: Signer,
    *,
    listener: bytes,
    instance: bytes,
    joining: JoinAttempt | None,
    on_waiting: Callable[[], None],
) -> Welcome:
    challenge = await frame_socket.receive()
    if not isinstance(challenge, Challenge):
        raise PeerFault("a listener did not start with a challenge")
    hello = greeting.answer(challenge, signer, store.hive.id, listener, instance)
    hello = msgspec.structs.replace(hello, time_ms=now_ms())
    if joining:
        hello = msgspec.structs.replace(hello, invite=joining.code.secret, name=joining.name)
    await frame_socket.send(hello)
    reply = await frame_socket.receive()
    if isinstance(reply, Waiting):
        on_waiting()
        reply = await frame_socket.receive()
    elif isinstance(reply, Unknown):
        with store.read() as replica:
            frames = list(greeting.credentials(replica, signer.key))
        for frame in (*frames, Presented()):
            await frame_socket.send(frame)
        reply = await frame_socket.receive()
    if isinstance(reply, Refused):
        raise NotLetIn("it refuses this device, which it holds to be revoked or never admitted")
    if not isinstance(reply, Welcome):
        raise PeerFault("a listener's greeting is out of order")
    return reply
