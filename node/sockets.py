"""Listening sockets that keep their port from one run to the next, when it is free."""

import socket


def bind(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def bind_loopback(preferred_port: int) -> socket.socket:
    try:
        return bind("127.0.0.1", preferred_port)
    except OSError:
        return bind("127.0.0.1", 0)


def port_of(listening: socket.socket) -> int:
    return int(listening.getsockname()[1])
