"""The `mcp` command, which starts the node and serves MCP to an agent's client."""

import gc
import os
import threading
from contextlib import suppress
from typing import Annotated

from typer import Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.crdt.errors import HivenodeError

_START_WAIT_SECONDS = 5


def mcp(
    run: Invocation,
    agent: Annotated[
        str | None, Option(envvar="HIVENODE_AGENT", metavar="NAME", help="By default, the client's name.")
    ] = None,
    workspace: Annotated[
        str | None,
        Option(metavar="DIR", help="The whole path of the folder that the client has open, if it says so."),
    ] = None,
) -> None:
    """Serve MCP on stdin and stdout. `hivenode setup` tells a client to run this.

    \b
    Example:
      hivenode mcp
    """
    # Loading makes a great many objects and hardly any garbage, so collecting meanwhile only costs time.
    gc.disable()
    from hivenode.cli.agents.calls import ToolCalls

    calls = ToolCalls(run.home, agent, workspace)

    def start() -> None:
        with suppress(HivenodeError):
            if calls.first_home:
                daemon.start(calls.first_home)

    # The node starts while the SDK loads, and a client's handshake never waits for it.
    starting = threading.Thread(target=start, daemon=True)
    starting.start()
    from hivenode.cli.agents.mcp_server import serve

    gc.freeze()
    gc.enable()
    run.has_replied = True
    serve(calls)
    starting.join(_START_WAIT_SECONDS)
    calls.end_sessions()
    # A call that is still waiting for the node must not keep the process.
    os._exit(0)
