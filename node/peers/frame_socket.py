"""Frames on a WebSocket, from either end."""

import asyncio
from contextlib import suppress

from aiohttp import ClientWebSocketResponse, WSMsgType, web

from hivenode.crdt.errors import PeerFault
from hivenode.crdt.sync.frames import Frame, decode_frame, encode_frame

PATH = "/peer"

_CLOSE_SECONDS = 1
# Bytes of frames on all of this process's connections.
TRAFFIC = {"sent": 0, "received": 0}


class FrameSocket:
    def __init__(self, socket: web.WebSocketResponse | ClientWebSocketResponse) -> None:
        self._socket = socket
        self.received_bytes = 0

    async def send(self, frame: Frame) -> None:
        """Send a frame. This waits while the peer is not reading, which is the protocol's back-pressure."""
        data = encode_frame(frame)
        TRAFFIC["sent"] += len(data)
        await self._socket.send_bytes(data)

    async def receive(self) -> Frame:
        """The next frame. Raises ConnectionError once the connection has ended."""
        while True:
            message = await self._socket.receive()
            if message.type is WSMsgType.TEXT:
                raise PeerFault("a frame is text")
            if message.type is not WSMsgType.BINARY:
                raise ConnectionError(
                    str(message.data) if message.type is WSMsgType.ERROR else "connection closed"
                )
            self.received_bytes += len(message.data)
            TRAFFIC["received"] += len(message.data)
            if frame := decode_frame(message.data):
                return frame

    async def close(self) -> None:
        """Say goodbye, without letting a peer that does not answer hold things up."""
        with suppress(OSError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                await self._socket.close()
