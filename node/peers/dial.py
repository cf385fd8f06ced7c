"""The dialler's side of a connection: reach a device at any of its addresses, and greet it."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

import aiohttp
import msgspec

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError, PeerFault
from hivenode.crdt.keys import Signer
from hivenode.crdt.sync import greeting
from hivenode.crdt.sync.frames import Challenge, Presented, Refused, Unknown, Waiting, Welcome
from hivenode.node.clock import now_ms
from hivenode.node.peers.address import split_address
from hivenode.node.peers.invites import Joining
from hivenode.node.peers.tls import PinnedConnector, WrongListener
from hivenode.node.peers.wire import PATH, Wire
from hivenode.node.store.commits import Store


class NotLetIn(Exception):
    """The right device answered, and does not count this one as a member."""


@asynccontextmanager
async def connect(device: bytes, addresses: Sequence[str]) -> AsyncIterator[Wire]:
    """Try every address at once, and keep the first at which `device` answers. Raises ConnectionError."""
    async with aiohttp.ClientSession(connector=PinnedConnector(device)) as session:
        # Tailscale in userspace mode has no interface, and carries outbound connections only as a proxy.
        routes = dict.fromkeys([None, os.environ.get("HIVENODE_PROXY") or None])
        attempts = [
            asyncio.create_task(_open(session, address, proxy)) for address in addresses for proxy in routes
        ]
        problems = []
        socket = None
        try:
            for attempt in asyncio.as_completed(attempts):
                try:
                    socket = await attempt
                    break
                except ConnectionError as error:
                    problems.append(str(error))
        finally:
            for other in attempts:
                other.cancel()
            opened = await asyncio.gather(*attempts, return_exceptions=True)
        if socket is None:
            raise ConnectionError("; ".join(dict.fromkeys(problems)) or "its address is not known yet")
        try:
            for spare in opened:
                if isinstance(spare, aiohttp.ClientWebSocketResponse) and spare is not socket:
                    await Wire(spare).close()
            yield Wire(socket)
        finally:
            await Wire(socket).close()


async def _open(
    session: aiohttp.ClientSession, address: str, proxy: str | None
) -> aiohttp.ClientWebSocketResponse:
    try:
        split_address(address)
        async with asyncio.timeout(limits.CONNECT_SECONDS):
            return await session.ws_connect(
                f"wss://{address}{PATH}",
                max_msg_size=limits.FRAME_BYTES,
                heartbeat=limits.HEARTBEAT_SECONDS,
                proxy=proxy,
            )
    except WrongListener:
        raise ConnectionError(f"something else answers at {address}") from None
    except (aiohttp.ClientError, OSError, ValueError, HivenodeError) as error:
        raise ConnectionError(f"no answer at {address}") from error


async def greet(
    wire: Wire,
    store: Store,
    signer: Signer,
    *,
    listener: bytes,
    instance: bytes,
    joining: Joining | None,
    on_waiting: Callable[[], None],
) -> Welcome:
    challenge = await wire.receive()
    if not isinstance(challenge, Challenge):
        raise PeerFault("a listener did not start with a challenge")
    hello = greeting.answer(challenge, signer, store.hive.id, listener, instance)
    hello = msgspec.structs.replace(hello, time_ms=now_ms())
    if joining:
        hello = msgspec.structs.replace(hello, invite=joining.code.secret, name=joining.name)
    await wire.send(hello)
    reply = await wire.receive()
    if isinstance(reply, Waiting):
        on_waiting()
        reply = await wire.receive()
    elif isinstance(reply, Unknown):
        with store.read() as replica:
            frames = list(greeting.credentials(replica, signer.key))
        for frame in (*frames, Presented()):
            await wire.send(frame)
        reply = await wire.receive()
    if isinstance(reply, Refused):
        raise NotLetIn("it refuses this device, which it holds to be revoked or never admitted")
    if not isinstance(reply, Welcome):
        raise PeerFault("a listener's greeting is out of order")
    return reply
