"""`mcp`: who is calling, from where, and which node answers."""

import os
import secrets
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.project import current_project, repository_wishes, worktree_of
from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home import Home
from hivenode.node.schema.hooks import SessionOf
from hivenode.node.schema.presence import Here

_START_WAIT_SECONDS = 5


def mcp(
    run: Invocation,
    agent: Annotated[
        str | None, Option(envvar="HIVENODE_AGENT", metavar="NAME", help="By default, the client's name.")
    ] = None,
) -> None:
    """Serve MCP on stdin and stdout. `hivenode setup` tells a client to run this.

    \b
    Example:
      hivenode mcp
    """
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd())
    is_enabled, own_home = repository_wishes(folder)
    home = Home(own_home) if own_home else run.home
    started_as = os.environ.get("HIVENODE_SESSION") or os.environ.get("CLAUDE_CODE_SESSION_ID") or None
    # For a client whose hooks name no session.
    own_session, process = f"mcp-{secrets.token_hex(4)}", os.getppid()
    used = set()

    def start() -> None:
        with suppress(HivenodeError):
            daemon.start(home)

    # The node starts while the SDK loads, and a client's handshake never waits for it.
    starting = threading.Thread(target=start if is_enabled else None, daemon=True)
    starting.start()
    from hivenode.cli.agents.mcp_server import serve
    from hivenode.cli.agents.tools import TOOLS, request_for

    def call(tool: str, arguments: dict[str, Any], client: str | None) -> object:
        if not is_enabled:
            raise HivenodeError("unauthorized", "this repository has set `git config hivenode.enabled false`")
        if tool not in TOOLS:
            raise HivenodeError("not_found", f"there is no such tool; use one of {', '.join(TOOLS)}")
        session = daemon.call(home, SessionOf(process=process, started_as=started_as)).session or own_session
        used.add(session)
        top, branch = worktree_of(folder)
        ambient = {
            "agent": agent
            or (client or "").strip().removesuffix("-mcp-client")[: limits.NAME_CHARS]
            or "mcp",
            "session": session,
            "role": os.environ.get("HIVENODE_ROLE") or "primary",
            "project": current_project(None, folder),
            "worktree": str(top),
            "branch": branch,
        }
        return daemon.call(home, request_for(TOOLS[tool], arguments, ambient))

    run.has_replied = True
    serve(call, is_enabled=is_enabled)
    starting.join(_START_WAIT_SECONDS)
    if own_session in used and home.is_running():
        with suppress(HivenodeError):
            daemon.call(home, Here(session=own_session, leave=True), timeout_seconds=1)
    # A call that is still waiting for the node must not keep the process.
    os._exit(0)
