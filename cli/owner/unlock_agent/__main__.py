"""The agent's process. Its standard input is a socket, over which `owner unlock` hands it the key."""

import ctypes
import os
import resource
import signal
import socket
import sys
from contextlib import suppress

import msgspec

from hivenode.cli.owner.unlock_agent import channel
from hivenode.cli.owner.unlock_agent.keeper import Keeper
from hivenode.cli.owner.unlock_agent.messages import Answer, Handover
from hivenode.cli.owner.unlock_agent.server import Server
from hivenode.node.schema.operation import Problem

_HANDOVER_SECONDS = 60
# These are from <linux/prctl.h>, and from <sys/ptrace.h> on macOS.
_PR_SET_DUMPABLE, _PT_DENY_ATTACH = 4, 31


def hide_memory() -> None:
    """Forbid core dumps, and keep this user's other processes from attaching as a debugger does."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    libc = ctypes.CDLL(None, use_errno=True)
    if sys.platform == "darwin":
        failed = libc.ptrace(_PT_DENY_ATTACH, 0, None, 0)
    else:
        # Linux ignores the limit when dumps go to a program, such as systemd-coredump. It does obey this.
        failed = libc.prctl(_PR_SET_DUMPABLE, *[ctypes.c_ulong(0)] * 4)
    if failed:
        raise OSError(ctypes.get_errno(), "its memory cannot be protected")


def _take_over(parent: socket.socket) -> Server | None:
    """The first answer says that the key may be sent, and the second that the agent is listening."""
    try:
        hide_memory()
        channel.send(parent, Answer())
        keeper = Keeper(msgspec.json.decode(channel.receive(parent, _HANDOVER_SECONDS), type=Handover))
        server = Server(keeper, os.geteuid())
        channel.send(parent, Answer(state=keeper.state()))
    except OSError as error:
        channel.send(parent, Answer(error=Problem("unavailable", str(error))))
        return None
    return server


def main() -> None:
    os.umask(0o077)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with socket.socket(fileno=os.dup(0)) as parent:
        server = _take_over(parent)
    if server:
        with suppress(KeyboardInterrupt):
            server.run()


if __name__ == "__main__":
    main()
