"""`launcher.py SOCKET MODULE [ARGUMENT]...` has the server run a module, and ends in the way that it ends.

It imports next to nothing, since its own start is all that the fork costs.
"""

import _socket
import marshal
import os
import sys

address, module, *arguments = sys.argv[1:]
connection = _socket.socket(_socket.AF_UNIX)
connection.connect(address)
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
connection.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
connection.sendall(marshal.dumps((module, arguments, dict(os.environ), os.getcwd())))  # noqa: PTH109
status = int(connection.recv(16))
if status < 0:
    os.kill(os.getpid(), -status)
os._exit(status)
