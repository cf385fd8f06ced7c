"""`hivenode-hook EVENT [--home DIR] [--agent NAME]`, with the client's JSON on stdin.

It runs before every prompt, so it imports little. It always exits 0, within its own deadline, because any
other status can reject the user's prompt. At a session's start it starts the node if none is running.

`setup` also passes these:

    --process PID    The client's process, which holds one session at a time.
    --wait SECONDS   How long to wait for a node that is starting, if that is longer than the usual deadline.
    --defer          Say nothing now, and give the opening context with the first prompt.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from hivenode.cli.agents.tool_calls import ToolCall, text_in
from hivenode.cli.project import current_project, worktree_of
from hivenode.cli.remote import Remote, remote_for
from hivenode.crdt import limits as format_limits
from hivenode.crdt.release import VERSION
from hivenode.node import limits
from hivenode.node.home.locks import NO_LOCKS, has_locks, is_locked, is_node_running
from hivenode.node.repository import git, settings_of
from hivenode.node.text.logs import condensed

# Each event, with what clients call it unless they say otherwise.
EVENTS = {
    "session-start": "SessionStart",
    "subagent-start": "SubagentStart",
    "prompt": "UserPromptSubmit",
    "pre-tool": "PreToolUse",
    "post-tool": "PostToolUse",
    "tool-failed": "PostToolUseFailure",
    "stop": "Stop",
    "pre-compact": "PreCompact",
    "session-end": "SessionEnd",
}

_SECONDS, _END_SECONDS, _LONGEST_WAIT_SECONDS = 2.0, 1.0, 60
_POLL_SECONDS = 0.02
_INPUT_BYTES = 64 << 20
# The fields of a request that a node of an earlier release may not know.
_NEWER_FIELDS = (
    "answer_by_ms",
    "defers",
    "replaces",
    "subagent",
    "files",
    "tool_input",
    "error",
    "tool",
    "transcript",
    "may_edit",
    "class",
    "system",
)
_DOWN = "hivenode: its node is not answering, so shared memory was not consulted. `hivenode start` starts it."
_REMOTE_DOWN = "hivenode: the node at HIVENODE_URL is not answering, so shared memory was not consulted."
_STARTING = "hivenode: its node is still starting, so shared memory will come with a later prompt."
_FAILED = (
    "hivenode: its node could not start, so shared memory was not consulted. `hivenode doctor` says why."
)


def _set_deadline(seconds: float) -> None:
    # The alarm repeats, in case some code catches the first TimeoutError as an ordinary failure.
    signal.setitimer(signal.ITIMER_REAL, seconds, 0.2)


def _seconds_left() -> float:
    return signal.getitimer(signal.ITIMER_REAL)[0]


def _endpoint(home: Path) -> dict[str, str] | None:
    """The contents of `api.json` if a node is running, and otherwise None.

    The node's lock is checked first, since another program may have taken a stopped node's port.
    """
    if is_node_running(home):
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads((home / "api.json").read_bytes()))
    return None


def _start_node(home: Path) -> "subprocess.Popen[bytes]":
    """Run `hivenode start` so that it outlives this hook, and holds none of the client's pipes."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "hivenode.cli", "start", "--home", str(home)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _ask_when_started(home: Path, request: dict[str, Any], wait_seconds: float) -> dict[str, Any]:
    """Wait for a node and send it the request, or return a message that says why none answered.

    Only a session's start launches a node. A prompt just waits for one that is already starting.
    """
    starter = _start_node(home) if request["event"] == "session-start" else None
    _set_deadline(max(_seconds_left(), wait_seconds))
    try:
        while True:
            is_starting = (starter and starter.poll() is None) or is_locked(home / "start.lock")
            if endpoint := _endpoint(home):
                return _post(endpoint, request)
            if not is_starting and not is_node_running(home):
                return {"text": _FAILED if starter else _DOWN}
            time.sleep(_POLL_SECONDS)
    except TimeoutError:
        return {"text": _STARTING}


def _post(endpoint: dict[str, str], request: dict[str, Any]) -> dict[str, Any]:
    request = {**request, "answer_by_ms": int((time.time() + _seconds_left()) * 1_000)}
    if endpoint["version"] != VERSION:
        if request["event"] == "stop":
            return {}
        # The next command replaces a node of an earlier release. Until then, it refuses unknown fields.
        request = {name: value for name, value in request.items() if name not in _NEWER_FIELDS}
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
    return dict(reply)


def _post_remotely(remote: Remote, request: dict[str, Any]) -> dict[str, Any]:
    """The two machines' clocks may differ, so this names no time to answer by. The token names the agent."""
    status, body = remote.post("hook", json.dumps({**request, "agent": None}).encode(), None)
    reply: dict[str, Any] = json.loads(body)
    if status == 200:
        return reply
    if request["event"] != "session-start":
        raise ValueError(reply["error"]["message"])
    return {
        "text": f"hivenode: shared memory was not consulted: {json.dumps(reply['error']['message'][:300])}"
    }


def _default_home() -> str:
    import platformdirs

    return platformdirs.user_data_dir("hivenode", appauthor=False)


def _number(options: dict[str, str], name: str) -> int | None:
    return int(options[name]) if options.get(name, "").isdecimal() else None


def _files_to_ask_about(event: str, call: ToolCall, given: dict[str, Any]) -> list[Path]:
    # Gemini CLI takes no context before a tool runs, so it is told of a file once it has read it.
    is_due = event == "pre-tool" or given.get("hook_event_name") == "AfterTool"
    return call.edited() + call.read() if is_due else []


def _not_ignored(top: Path, paths: list[Path]) -> list[Path]:
    """Those of the paths that are part of the work, and not a log or a build's output."""
    names = [str(path) for path in paths if path.is_relative_to(top) and top / ".git" not in path.parents]
    ignored = "\n".join(git(top, "check-ignore", "-z", "--stdin", stdin="\0".join(names))) if names else ""
    return [Path(name) for name in names if name not in ignored.split("\0")]


def _work_class() -> str | None:
    """Nobody reads what a scheduled session is told, so by default it is offered no tasks."""
    is_scheduled = os.environ.get("HIVENODE_ROLE") == "cron"
    return os.environ.get("HIVENODE_CLASS", "").strip()[: limits.CLASS_CHARS] or (
        "none" if is_scheduled else None
    )


def _run(event: str, options: dict[str, str]) -> None:
    deadline = time.monotonic() + _seconds_left()
    given = json.loads(sys.stdin.buffer.read(_INPUT_BYTES).strip() or b"{}")
    if given.get("hook_event_name") == "PreCompress" and given.get("trigger") == "auto":
        # Gemini CLI sends this before every request, whether or not it then compresses anything.
        return
    folder = Path(text_in(given, "cwd") or Path.cwd())
    call = ToolCall(given, folder)
    edited = call.edited() if event == "post-tool" else []
    written, may_edit = call.shell_edits()
    files = _files_to_ask_about(event, call, given)
    error = call.error() if event in ("post-tool", "tool-failed") else None
    if event in ("pre-tool", "tool-failed") and not (files or error or may_edit):
        return
    is_enabled, keeps_conversations, own_home = settings_of(folder)
    if not is_enabled:
        return
    chosen = own_home or options.get("--home") or os.environ.get("HIVENODE_HOME") or _default_home()
    home = Path(chosen).expanduser()
    top, branch = worktree_of(folder)
    # A command that failed may not have got as far as its files, so then only git can tell.
    edited += _not_ignored(top, written) if event == "post-tool" else []
    session = (
        text_in(given, "session_id")
        or os.environ.get("CLAUDE_CODE_SESSION_ID")
        or os.environ.get("HIVENODE_SESSION")
    )
    process, remote = _number(options, "--process"), remote_for(home)
    is_archived = keeps_conversations and not remote and os.environ.get("HIVENODE_ROLE") != "cron"
    transcript = text_in(given, "transcript_path") if is_archived else None
    request = {
        "event": event,
        "agent": options.get("--agent") or os.environ.get("HIVENODE_AGENT") or None,
        "session": session[: format_limits.NAME_CHARS] if session else None,
        "project": current_project(None, folder),
        "worktree": str(top),
        "branch": branch,
        "prompt": condensed(text_in(given, "prompt") or "", limits.QUERY_CHARS) or None,
        "edited": [str(path) for path in edited if path.is_relative_to(top)][: format_limits.FILES],
        "may_edit": may_edit,
        "class": _work_class(),
        "system": {"darwin": "macos", "linux": "linux"}.get(sys.platform),
        "files": [str(path) for path in files if path.is_relative_to(top)],
        "transcript": str(folder / Path(transcript).expanduser())[: format_limits.PATH_CHARS]
        if transcript
        else None,
        "tool": (text_in(given, "tool_name") or "tool")[: format_limits.NAME_CHARS] if error else None,
        "tool_input": call.input()[: limits.QUERY_CHARS] if files or error else None,
        "error": error and condensed(error, limits.QUERY_CHARS),
        "resumes": given.get("source") == "resume",
        "process": process or os.getppid(),
        "subagent": (text_in(given, "agent_id") or "")[: format_limits.NAME_CHARS] or None,
        "replaces": bool(process) and given.get("source") == "clear",
        "defers": "--defer" in options,
    }
    if time.monotonic() >= deadline:
        # An interrupted `git` reads as no repository, which would bring other projects' memories.
        raise TimeoutError("git took too long")
    brings_context, reply = event in ("session-start", "prompt"), {}
    try:
        if remote:
            reply = _post_remotely(remote, request)
        elif endpoint := _endpoint(home):
            reply = _post(endpoint, request)
        elif brings_context:
            wait_seconds = min(_number(options, "--wait") or 0, _LONGEST_WAIT_SECONDS)
            reply = _ask_when_started(home, request, wait_seconds)
    except OSError:
        reply = {"text": _REMOTE_DOWN if remote else _DOWN} if brings_context else {}
    if reply.get("text") and not request["defers"]:
        output = {
            "hookEventName": text_in(given, "hook_event_name") or EVENTS[event],
            "additionalContext": reply["text"],
        }
        print(json.dumps({"hookSpecificOutput": output}), flush=True)
    elif reply.get("notice"):
        print(json.dumps({"systemMessage": reply["notice"]}), flush=True)


def _give_up(*_: object) -> None:
    raise TimeoutError("it took too long")


def main() -> None:
    try:
        if not has_locks():
            raise OSError(NO_LOCKS)
        words = [
            part for word in sys.argv[1:] for part in (word.split("=", 1) if word[:2] == "--" else [word])
        ]
        event = next((word for word in words if word in EVENTS), None)
        if event is None:
            raise ValueError(f"usage: hivenode-hook {'|'.join(EVENTS)} [--home DIR] [--agent NAME]")
        signal.signal(signal.SIGALRM, _give_up)
        _set_deadline(_END_SECONDS if event == "session-end" else _SECONDS)
        try:
            _run(event, dict(pairwise([*words, ""])))
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except BaseException as error:
        print(f"hivenode-hook: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)
