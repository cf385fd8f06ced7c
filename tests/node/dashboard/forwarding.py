"""A port that is forwarded under another number, as `ssh -L` and editors do it."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


def _relay(source, target):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


@contextmanager
def forwarded_port(connect):
    """A port on loopback, each of whose connections is carried over a new socket from `connect`."""

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            with connect() as far:
                answers = threading.Thread(target=_relay, args=(far, self.request))
                answers.start()
                _relay(self.request, far)
                answers.join()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
