"""The agent's Unix socket, in the hive's folder. Each end checks that the other runs as this user."""

import os
import socket
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from hivenode.node.home.layout import Home

# The path of a socket may have 103 bytes on macOS, and 107 on Linux.
_PATH_BYTES = 103
_MESSAGE_BYTES = 1 << 20
# These are from <sys/un.h> on macOS. Python has no names for them.
_SOL_LOCAL, _LOCAL_PEERCRED, _LOCAL_PEERPID = 0, 1, 2
_XUCRED = struct.Struct("IIh16I")
_UCRED = struct.Struct("iII")


class Peer(NamedTuple):
    pid: int
    user: int


def socket_file(hive_home: Home) -> Path:
    return hive_home.path / "owner.sock"


def peer_of(connection: socket.socket) -> Peer:
    """The process at the other end, as the kernel knows it."""
    if sys.platform == "darwin":
        _, user, *_ = _XUCRED.unpack(connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERCRED, _XUCRED.size))
        pid = connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)
    else:
        pid, user, _ = _UCRED.unpack(
            connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _UCRED.size)
        )
    return Peer(pid, user)


@contextmanager
def address_of(file: Path) -> Iterator[str]:
    """A socket's address within the block. One whose path is too long is named from inside its folder."""
    if len(os.fsencode(file)) <= _PATH_BYTES:
        yield str(file)
        return
    # A descriptor leads back even to a working folder that has been deleted.
    before = os.open(".", getattr(os, "O_PATH", os.O_RDONLY))
    try:
        os.chdir(file.parent)
        yield file.name
    finally:
        os.fchdir(before)
        os.close(before)


def listen(file: Path) -> socket.socket:
    """Listen at a path, in place of any socket that is there."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        file.unlink(missing_ok=True)
        with address_of(file) as address:
            listener.bind(address)
        file.chmod(0o600)
        listener.listen()
    except OSError:
        listener.close()
        raise
    return listener


def send(connection: socket.socket, message: object) -> None:
    connection.sendall(msgspec.json.encode(message) + b"\n")


def receive(connection: socket.socket, seconds: float) -> bytes:
    """One line. The time is for all of it, so a caller cannot hold the agent by sending slowly."""
    data, deadline = b"", time.monotonic() + seconds
    while not data.endswith(b"\n"):
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        chunk = connection.recv(1 << 16)
        if not chunk or len(data := data + chunk) > _MESSAGE_BYTES:
            raise ConnectionResetError("the message was cut short, or is too long")
        if time.monotonic() > deadline and not data.endswith(b"\n"):
            raise TimeoutError
    return data
