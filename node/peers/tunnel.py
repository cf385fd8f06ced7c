"""Outbound connections for Tailscale's userspace mode, which gives the machine no route to the tailnet.

`tailscale nc HOST PORT` asks the daemon for a connection and copies it to and from its own standard
streams. Here those streams are one end of a socket pair, and aiohttp is handed the other end in place of a
TCP socket. TLS and the check of the listener's key run through it as they do through any other connection.
"""

import socket
import subprocess
import threading
from typing import Any

import aiohttp

from hivenode.node.peers.tailscale import command_environment
from hivenode.node.peers.tls import PinnedConnector

# aiohttp looks up a URL's host before it asks for a socket. A tunnel ignores that host, so it is given one
# that needs no look-up.
TUNNEL_URL_HOST = "127.0.0.1"


class _Tunnel(socket.socket):
    """A socket that is connected from the start, and that ends its `tailscale nc` when it is closed."""

    def __init__(self, command: str, host: str, port: int) -> None:
        near, far = socket.socketpair()
        with near, far:
            self._process = subprocess.Popen(
                # An address comes from a peer, so it must not be read as an option.
                [command, "nc", "--", host, str(port)],
                env=command_environment(),
                stdin=far.fileno(),
                stdout=far.fileno(),
                stderr=subprocess.DEVNULL,
            )
            super().__init__(fileno=near.detach())

    def connect(self, address: object) -> None:
        """aiohttp connects each socket that it is given. This one already leads where it should."""

    def close(self) -> None:
        super().close()
        self._end_process()

    def detach(self) -> int:
        """uvloop closes the descriptor itself, and calls this in place of `close`."""
        self._end_process()
        return super().detach()

    def _end_process(self) -> None:
        self._process.kill()
        threading.Thread(target=self._process.wait, daemon=True).start()


class _TunnelSockets(aiohttp.TCPConnector):
    _destination: tuple[str, str, int]

    def __init__(self, **options: Any) -> None:
        super().__init__(socket_factory=lambda _: _Tunnel(*self._destination), **options)


class TunnelConnector(PinnedConnector, _TunnelSockets):
    """Reaches one host and port through a `tailscale` command, whatever the URL says."""

    def __init__(self, device: bytes, command: str, host: str, port: int) -> None:
        super().__init__(device)
        self._destination = command, host, port
