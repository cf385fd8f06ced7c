"""Imports the product, and then forks once for each launcher that connects. It ends when its stdin does."""

import gc
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import traceback
from contextlib import suppress
from importlib import import_module

from hivenode.cli.command_table import COMMANDS
from tests.preloading import forking_nodes


def _preload():
    import_module("hivenode.node.lifetime")
    for module in {"main", "agents.calls", "agents.mcp_server", *COMMANDS.values()}:
        import_module(f"hivenode.cli.{module}")
    gc.freeze()


def _run(streams, module, arguments, environment, folder):
    """Become `python -m MODULE ARGUMENTS`, and return its exit status."""
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        old = getattr(sys, name)
        setattr(
            sys, name, os.fdopen(number, old.mode, encoding=old.encoding, errors=old.errors, newline="\n")
        )
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = [module, *arguments]
    sys.orig_argv = [sys.executable, "-P", "-m", module, *arguments]
    try:
        with forking_nodes():
            runpy.run_module(module, run_name="__main__")
    except SystemExit as ending:
        return ending.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def _supervise(connection):
    """Run what a launcher asks for in a further fork, and tell the launcher how that ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    with connection.makefile("rb") as incoming:
        request = marshal.load(incoming)
    # Only the child keeps this pipe's writing end, so the reading end becomes ready when the child ends.
    child_ended, child_lives = os.pipe()
    if not (child := os.fork()):
        connection.close()
        # A node that restarts replaces its program, and must keep the pipe through that.
        os.set_inheritable(child_lives, True)
        try:
            os._exit(_run(streams, *request))
        finally:
            os._exit(1)
    for descriptor in (*streams, child_lives):
        os.close(descriptor)
    if child_ended not in select.select([child_ended, connection], [], [])[0]:
        # The launcher was killed, and the command that it stands for must go too.
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(BrokenPipeError):
        connection.sendall(b"%d" % status)


def main():
    _preload()
    listener = socket.create_server(sys.argv[1], family=socket.AF_UNIX)
    # The system then clears away each supervisor that has ended.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    print("ready", flush=True)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if not os.fork():
            try:
                listener.close()
                _supervise(connection)
            finally:
                os._exit(0)
        connection.close()


if __name__ == "__main__":
    main()
