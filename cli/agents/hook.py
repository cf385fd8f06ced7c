"""`hivenode-hook EVENT [--home DIR] [--agent NAME]`, with the client's JSON on stdin.

It runs before every prompt, so it imports little. It always exits 0, within its own deadline, because any
other status can reject the user's prompt. It never starts the node.
"""

import fcntl
import json
import os
import re
import signal
import socket
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

from hivenode.cli.project import current_project, repository_wishes, worktree_of
from hivenode.crdt import limits

# Each event, with what clients call it unless they say otherwise.
EVENTS = {
    "session-start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "post-tool": "PostToolUse",
    "pre-compact": "PreCompact",
    "session-end": "SessionEnd",
}
EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "write_file", "replace")

_SECONDS, _END_SECONDS = 2.0, 1.0
_INPUT_BYTES = 64 << 20
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"
_DOWN = "hivenode: its node is not answering, so shared memory was not consulted. `hivenode start` starts it."


def _text(fields: dict[str, Any], name: str) -> str | None:
    value = fields.get(name)
    return value.encode(errors="replace").decode() if isinstance(value, str) and value.strip() else None


def _edited(given: dict[str, Any], folder: Path, top: Path) -> list[str]:
    tool, arguments = given.get("tool_name"), given.get("tool_input")
    if not isinstance(arguments, dict):
        return []
    if tool == "apply_patch":
        names = re.findall(_PATCHED, "\n".join(filter(None, (_text(arguments, name) for name in arguments))))
    else:
        names = [_text(arguments, "file_path") or _text(arguments, "notebook_path")] * (tool in EDITING_TOOLS)
    paths = ((folder / name.strip()).resolve() for name in names[: limits.FILES] if name)
    return [str(path) for path in paths if path.is_relative_to(top)]


def _post(home: Path, request: dict[str, Any]) -> str:
    """Raises OSError if no node runs. The lock decides, since another program may have its old port."""
    with (home / "node.lock").open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            endpoint = json.loads((home / "api.json").read_bytes())
        else:
            raise ConnectionRefusedError
    address, body = endpoint["url"].removeprefix("http://"), json.dumps(request).encode()
    token = os.environ.get("HIVENODE_TOKEN") or endpoint["token"]
    head = f"POST /v1/hook HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n"
    host, _, port = address.rpartition(":")
    with socket.socket() as connection:
        connection.connect((host, int(port)))
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        reply = json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])
    if "error" in reply:
        raise ValueError(reply["error"]["message"])
    return str(reply["text"])


def _default_home() -> str:
    import platformdirs

    return platformdirs.user_data_dir("hivenode", appauthor=False)


def _run(event: str, options: dict[str, str]) -> None:
    given = json.loads(sys.stdin.buffer.read(_INPUT_BYTES).strip() or b"{}")
    folder = Path(_text(given, "cwd") or Path.cwd())
    is_enabled, own_home = repository_wishes(folder)
    if not is_enabled:
        return
    home = own_home or options.get("--home") or os.environ.get("HIVENODE_HOME") or _default_home()
    top, branch = worktree_of(folder)
    session = (
        _text(given, "session_id")
        or os.environ.get("CLAUDE_CODE_SESSION_ID")
        or os.environ.get("HIVENODE_SESSION")
    )
    request = {
        "event": event,
        "agent": options.get("--agent") or os.environ.get("HIVENODE_AGENT") or None,
        "session": session[: limits.NAME_CHARS] if session else None,
        "project": current_project(None, folder),
        "worktree": str(top),
        "branch": branch,
        "prompt": (_text(given, "prompt") or "")[: limits.QUERY_CHARS] or None,
        "edited": _edited(given, folder, top) if event == "post-tool" else [],
        "resumes": given.get("source") == "resume",
        "process": os.getppid(),
    }
    try:
        text = _post(Path(home).expanduser(), request)
    except OSError:
        text = _DOWN if event in ("session-start", "prompt") else ""
    if text:
        output = {
            "hookEventName": _text(given, "hook_event_name") or EVENTS[event],
            "additionalContext": text,
        }
        print(json.dumps({"hookSpecificOutput": output}), flush=True)


def _give_up(*_: object) -> None:
    raise TimeoutError("it took too long")


def main() -> None:
    try:
        words = [
            part for word in sys.argv[1:] for part in (word.split("=", 1) if word[:2] == "--" else [word])
        ]
        event = next((word for word in words if word in EVENTS), None)
        if event is None:
            raise ValueError(f"usage: hivenode-hook {'|'.join(EVENTS)} [--home DIR] [--agent NAME]")
        signal.signal(signal.SIGALRM, _give_up)
        # It repeats, in case one interruption is taken for some lesser failure.
        signal.setitimer(signal.ITIMER_REAL, _END_SECONDS if event == "session-end" else _SECONDS, 0.2)
        try:
            _run(event, dict(pairwise(words)))
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except BaseException as error:
        print(f"hivenode-hook: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)
