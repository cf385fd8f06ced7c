"""Starts commands and nodes as forks of a process that has already imported the product.

The tests start thousands of processes, and importing is most of what each one costs. A fork is still a real
process, with its own arguments, environment, folder and standard streams. It differs from a fresh one in
that it has every module loaded, shares its siblings' hash seed, and shows the server's environment in /proc.
A module to which that matters, such as one about starting and stopping, is marked `fresh_processes`.

`server.py` is the process that forks, and `launcher.py` is the small program that stands in for one fork.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from hivenode.cli import daemon

SOCKET_VARIABLE = "PRELOADED_SOCKET"

_FOLDER = Path(__file__).parent
# Python reads these as it starts, so a fork cannot be given other values for them.
_READ_AT_START = ("PYTHON", "LC_", "LANG", "TZ", "SSL_")
_server_environment = dict(os.environ)


def _read_at_start(environment):
    return {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}


def forked_command(module, environment):
    """The command that runs a module in a fork, or None if it needs a fresh process."""
    address = environment.get(SOCKET_VARIABLE)
    if not address or _read_at_start(environment) != _read_at_start(_server_environment):
        return None
    return [sys.executable, "-IS", str(_FOLDER / "launcher.py"), address, module]


def forking_nodes():
    """In this context, the nodes that this process starts in the background are forks too."""
    node_command = daemon.node_command

    def forked_node_command(home, listen, *flags):
        arguments, environment = node_command(home, listen, *flags)
        launcher = None if "--foreground" in flags else forked_command("hivenode.node", environment)
        if launcher:
            arguments = [*launcher, *arguments[arguments.index("hivenode.node") + 1 :]]
        return arguments, environment

    return mock.patch.object(daemon, "node_command", forked_node_command)


@contextmanager
def serving():
    """Run the server, and give the address of its socket."""
    global _server_environment
    _server_environment = dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        address = f"{folder}/socket"
        with subprocess.Popen(
            [sys.executable, "-m", "tests.preloading.server", address],
            cwd=_FOLDER.parents[1],
            # The node's own start sets this too. NumPy reads it when it is imported.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as server:
            assert server.stdout.readline() == b"ready\n"
            yield address
