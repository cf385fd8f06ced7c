"""The listener's side of a connection: who gets in. A stranger learns nothing and stores nothing."""

import asyncio
import logging
import os
from collections.abc import Callable, Mapping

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

log = logging.getLogger(__name__)


class Authenticator:
    def __init__(self, key: bytes, meshes: Mapping[bytes, Mesh]) -> None:
        """`meshes` has the mesh of each hive that peers may call, by its id. The node keeps it current."""
        self._key = key
        self._meshes = meshes

    async def handle(self, request: web.BaseRequest, on_admitted: Callable[[], None]) -> web.StreamResponse:
        socket = web.WebSocketResponse(
            max_msg_size=format_limits.FRAME_BYTES, heartbeat=limits.HEARTBEAT_SECONDS, compress=False
        )
        if request.path != PATH or not socket.can_prepare(request):
            return web.Response(status=404)
        frame_socket = FrameSocket(socket)
        try:
            await socket.prepare(request)
            if admitted := await self._greet(frame_socket):
                mesh, hello = admitted
                on_admitted()
                await frame_socket.send(Welcome(mesh.instance, now_ms()))
                await mesh.serve(frame_socket, hello.device, hello)
        except (OSError, HivenodeError) as error:
            log.debug("a connection from %s ended: %s", request.remote, error)
        await frame_socket.close()
        return socket

    async def _greet(self, frame_socket: FrameSocket) -> tuple[Mesh, Hello] | None:
        challenge = greeting.challenge(os.urandom(16))
        await frame_socket.send(challenge)
        try:
            hello = await frame_socket.receive()
            if not isinstance(hello, Hello):
                raise PeerFault("a dialler did not start with a hello")
            hive = greeting.hive_of(hello, challenge, self._meshes, self._key)
            mesh = self._meshes[hive]
            is_let_in = await _Admission(mesh).lets_in(frame_socket, hello)
            # This device may have left the hive meanwhile.
            return (mesh, hello) if is_let_in and self._meshes.get(hive) is mesh else None
        except (PeerFault, UpgradeNeeded, greeting.NotConvinced) as error:
            log.debug("a dialler was refused: %r", error)
        await frame_socket.send(Refused())
        return None


class _Admission:
    """The rest of a greeting, once the dialler has shown which hive it wants."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh
        self._store = mesh.store

    async def lets_in(self, frame_socket: FrameSocket, hello: Hello) -> bool:
        """False means that the dialler should call again later. A refusal raises PeerFault."""
        # A member that has left, or has lost its store, comes back with an invite, whose maker may be
        # waiting.
        has_invite = await self._redeem(hello)
        if not self._is_member(hello.device):
            if has_invite:
                await frame_socket.send(Waiting())
                return await self._mesh.until(
                    lambda: self._is_member(hello.device), limits.GREETING_SECONDS / 2
                )
            await self._hear_out(frame_socket, hello.device)
        if not self._is_member(hello.device):
            raise PeerFault("the dialler is not a member")
        return self._has_room(hello.device)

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
