"""The listener's side of a connection: who gets in. A stranger learns nothing and stores nothing."""

import asyncio
import logging
import os
from collections.abc import Callable

from aiohttp import web

from hivenode.crdt import limits as format_limits
from hivenode.crdt.errors import HivenodeError, PeerFault, UpgradeNeeded
from hivenode.crdt.sync import greeting
from hivenode.crdt.sync.frames import Entries, Hello, Presented, Refused, Unknown, Waiting, Welcome
from hivenode.node import limits
from hivenode.node.clock import now_ms
from hivenode.node.peers import invites
from hivenode.node.peers.frame_socket import PATH, FrameSocket
from hivenode.node.peers.mesh import Mesh
from hivenode.node.store.commits import Store

log = logging.getLogger(__name__)


class Authenticator:
    def __init__(self, store: Store, mesh: Mesh, key: bytes) -> None:
        self._store = store
        self._mesh = mesh
        self._key = key

    async def handle(self, request: web.BaseRequest, on_admitted: Callable[[], None]) -> web.StreamResponse:
        socket = web.WebSocketResponse(
            max_msg_size=format_limits.FRAME_BYTES, heartbeat=limits.HEARTBEAT_SECONDS, compress=False
        )
        if request.path != PATH or not socket.can_prepare(request):
            return web.Response(status=404)
        frame_socket = FrameSocket(socket)
        try:
            await socket.prepare(request)
            if hello := await self._greet(frame_socket):
                on_admitted()
                await frame_socket.send(Welcome(self._mesh.instance, now_ms()))
                await self._mesh.serve(frame_socket, hello.device, hello)
        except (OSError, HivenodeError) as error:
            log.debug("a connection from %s ended: %s", request.remote, error)
        await frame_socket.close()
        return socket

    async def _greet(self, frame_socket: FrameSocket) -> Hello | None:
        challenge = greeting.challenge(os.urandom(16))
        await frame_socket.send(challenge)
        try:
            hello = await frame_socket.receive()
            if not isinstance(hello, Hello):
                raise PeerFault("a dialler did not start with a hello")
            greeting.check_hello(hello, challenge, self._store.hive.id, self._key)
            if not self._is_member(hello.device):
                if await self._redeem(hello):
                    await frame_socket.send(Waiting())
                    seconds = limits.GREETING_SECONDS / 2
                    return (
                        hello
                        if await self._mesh.until(lambda: self._is_member(hello.device), seconds)
                        else None
                    )
                await self._hear_out(frame_socket, hello.device)
            if self._is_member(hello.device):
                return hello if self._has_room(hello.device) else None
        except (PeerFault, UpgradeNeeded, greeting.NotConvinced) as error:
            log.debug("a dialler was refused: %r", error)
        await frame_socket.send(Refused())
        return None

    def _is_member(self, device: bytes) -> bool:
        with self._store.read() as replica:
            return self._mesh.may_sync(replica, device)

    def _has_room(self, device: bytes) -> bool:
        accepted = sum(not link.is_dialled for link in self._mesh.links)
        return accepted < limits.ACCEPTED_LINKS or self._mesh.is_linked(device)

    async def _redeem(self, hello: Hello) -> bool:
        """Whether the dialler has a valid invite. If so, it is spent on the dialler's request to join."""
        secret, name = hello.invite, hello.name
        if secret is None or name is None:
            return False
        with self._store.read() as replica:
            if invites.find(replica, secret, now_ms()) is None:
                return False
        is_spent = await self._store.write(
            lambda replica: invites.redeem(replica, secret, hello.device, name, now_ms())
        )
        self._mesh.wake()
        return is_spent

    async def _hear_out(self, frame_socket: FrameSocket, device: bytes) -> None:
        """Let an unknown dialler present the acts that admit it, which this node may not have yet."""
        await frame_socket.send(Unknown())
        presentation = greeting.Presentation(device)
        while not isinstance(frame := await frame_socket.receive(), Presented):
            if not isinstance(frame, Entries) or frame_socket.received_bytes > format_limits.GREETING_BYTES:
                raise PeerFault("a dialler presented too much, or something other than acts")
            with self._store.read() as replica:
                presentation.add(replica, frame)
            await asyncio.sleep(0)
        if presentation:
            await self._store.write(presentation.ingest)
