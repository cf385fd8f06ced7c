"""Carries out an MCP tool's call: who is calling, about which repository, and which node answers."""

import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hivenode.cli import daemon
from hivenode.cli.agents.workspace import candidate_folders, existing_folder, folder_argument
from hivenode.cli.project import current_project, worktree_of
from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home
from hivenode.node.mcp.replies import for_model
from hivenode.node.mcp.requests import goes_into_a_project, request_for
from hivenode.node.mcp.tools import tool_named
from hivenode.node.repository import settings_of
from hivenode.node.schema.context import Injected
from hivenode.node.schema.hooks import SessionOf
from hivenode.node.schema.loadable import Find
from hivenode.node.schema.operation import Request
from hivenode.node.schema.presence import Here

_SAVED_AS_GLOBAL = (
    "No repository is known for this session, so every project will see this. If it is about one repository, "
    "withdraw it and write it again with that repository's path as `folder`."
)


class ToolCall(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    # What the client says of itself: its name, the session that is calling, and the folders that it has open.
    client: str | None
    session: str | None
    root_uris: Sequence[str]


def _carry_out(request: Request[Any], home: Home, folder: Path) -> Any:
    if isinstance(request, Find):
        from hivenode.cli.loadable.finding import find_loadable

        return find_loadable(request, home, folder, lambda completed: daemon.call(home, completed))
    return daemon.call(home, request)


class ToolCalls:
    """The calls that one server receives from the client that started it."""

    def __init__(self, usual_home: Home, agent: str | None, workspace: str | None) -> None:
        self._usual_home, self._agent = usual_home, agent
        named = existing_folder(workspace) or existing_folder(os.environ.get("CLAUDE_PROJECT_DIR"))
        self._folder = named or Path.cwd()
        # Whether each call must ask the client for its open folders, because no repository was named.
        self.needs_roots = named is None or current_project(None, named) is None
        # The home for the folder that the server was started for, or None if that repository has opted out.
        self.first_home = self._home_for(self._folder)
        self._process = os.getppid()
        # The session name to use if the client has no hooks and names no session.
        self._own_session = f"mcp-{secrets.token_hex(4)}"
        # The homes and sessions whose end no hook will report.
        self._unhooked: set[tuple[Path, str]] = set()

    def _home_for(self, folder: Path) -> Home | None:
        is_enabled, _, own_home = settings_of(folder)
        return None if not is_enabled else Home(own_home) if own_home else self._usual_home

    def _session(self, home: Home, named: str | None) -> tuple[str, Path | None]:
        """The calling session, and the worktree that its hooks last reported."""
        asked = SessionOf(
            process=self._process,
            started_as=os.environ.get("CLAUDE_CODE_SESSION_ID") or None,
            session=(os.environ.get("HIVENODE_SESSION") or named or "").strip()[: limits.NAME_CHARS] or None,
        )
        current = daemon.call(home, asked)
        session = current.session or self._own_session
        if current.worktree is None and (named or session == self._own_session):
            self._unhooked.add((home.path, session))
        return session, existing_folder(current.worktree)

    def answer(self, call: ToolCall) -> str | dict[str, Any]:
        """Return text or JSON data for the model, or raise HivenodeError."""
        tool, arguments = tool_named(call.tool), dict(call.arguments)
        # These two are the server's own arguments, which no operation has.
        chosen = arguments.pop("folder", None) if tool.takes_folder() else None
        is_full = arguments.pop("full", None) in (True, "true") if tool.takes_full() else False
        folders = [folder_argument(chosen)] if chosen else candidate_folders(self._folder, call.root_uris)
        folder = folders[0]
        home = self.first_home and self._home_for(folder)
        if home is None:
            raise HivenodeError("unauthorized", "this repository has set `git config hivenode.enabled false`")
        session, hooked = self._session(home, call.session)
        project = current_project(None, folder) if len(folders) == 1 else None
        # A client that names the session may have one server for windows in several repositories.
        asks_hooks = not chosen and (call.session or project is None)
        if asks_hooks and hooked and (hooked_project := current_project(None, hooked)):
            folders, folder, project = [hooked], hooked, hooked_project
        top, branch = worktree_of(folder)
        client = (call.client or "").strip().removesuffix("-mcp-client")[: limits.NAME_CHARS]
        ambient = {
            # The token for a node on another machine names the agent.
            "agent": None if daemon.remote_of(home) else self._agent or client or "mcp",
            "session": session,
            "role": os.environ.get("HIVENODE_ROLE") or "primary",
            "project": project,
            "worktree": str(top),
            "branch": branch,
        }
        request = request_for(tool, arguments, ambient)
        lacks_project = project is None and goes_into_a_project(request)
        if lacks_project and len(folders) > 1:
            listed = ", ".join(map(str, folders))
            raise HivenodeError(
                "invalid", f"several repositories are open ({listed}); give the right one as `folder`"
            )
        reply = _carry_out(request, home, folder)
        if isinstance(reply, Injected):
            return reply.text or "Nothing is relevant."
        data = msgspec.to_builtins(reply)
        # A token for one project gives a write that project.
        if lacks_project and data.get("project") is None:
            data["remarks"] = [*data.get("remarks", []), _SAVED_AS_GLOBAL]
        return for_model(
            data, query=getattr(request, "query", None), is_full=is_full or not tool.lists(request)
        )

    def end_sessions(self) -> None:
        for path, session in list(self._unhooked):
            with suppress(HivenodeError):
                if daemon.remote_of(home := Home(path)) or home.is_running():
                    daemon.call(home, Here(session=session, leave=True), timeout_seconds=1)
