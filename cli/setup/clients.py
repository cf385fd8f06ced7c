"""Where each client keeps its settings, and what hivenode adds to them."""

import io
import json
import os
import re
import shlex
import sys
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from hivenode.cli.agents.guidance import INSTRUCTIONS
from hivenode.cli.agents.hook import EVENTS
from hivenode.cli.setup import jsonc
from hivenode.cli.setup.changes import Change, program
from hivenode.crdt.release import VERSION
from hivenode.node.home import Home

_NAME = "hivenode"
_BEGIN, _END = "<!-- hivenode: begin -->", "<!-- hivenode: end -->"
_BLOCK = re.compile(f"\n?{_BEGIN}(?:(?!{_BEGIN}).)*?{_END}\n?", re.DOTALL)
_GEMINI_EVENTS = {**EVENTS, "prompt": "BeforeAgent", "post-tool": "AfterTool", "pre-compact": "PreCompress"}
_HERMES_INSTRUCTIONS = re.sub(
    "`(support|correct)`", r"`hivenode_\1`", INSTRUCTIONS.partition(" Before you stop")[0]
).replace("_correct`", "_retract`")


def server_entry(home: Home) -> dict[str, Any]:
    """Clients pass on little of the environment, so the home is an argument."""
    return {"command": program("hivenode"), "args": ["mcp", "--home", str(home.path)]}


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).absolute()


def _is_ours(handler: object) -> bool:
    return isinstance(handler, dict) and bool(
        re.search(r"/hivenode-hook'?( |$)", str(handler.get("command")))
    )


def _json(file: Path, server: dict[str, Any] | None, hooks: dict[str, Any] | None = None) -> Change:
    def add(text: str, whole: str) -> str:
        own = jsonc.get(whole, ["mcpServers", _NAME]) if whole.strip() else None
        text = text if text.strip() else "{}\n"
        for event, handler in reversed((hooks or {}).items()):
            text = jsonc.add(text, ["hooks", event, -1], {"hooks": [handler]})
        return jsonc.add(text, ["mcpServers", _NAME], _merged(own, server)) if server else text

    def remove(text: str) -> str:
        if not text.strip():
            return text
        for event in hooks or ():
            groups = jsonc.get(text, ["hooks", event])
            for at, group in reversed(list(enumerate(groups if isinstance(groups, list) else []))):
                handlers = group.get("hooks") if isinstance(group, dict) else None
                ours = [n for n, handler in enumerate(handlers or []) if _is_ours(handler)]
                if ours and len(ours) == len(handlers or []):
                    text = jsonc.remove(text, ["hooks", event, at])
                    continue
                for number in reversed(ours):
                    text = jsonc.remove(text, ["hooks", event, at, "hooks", number])
        return jsonc.remove(text, ["mcpServers", _NAME]) if server else text

    parts = [_served(server)] if server else []
    parts += [f"hooks on {', '.join(hooks)}, which run {program('hivenode-hook')}"] if hooks else []
    return Change(file, "; ".join(parts), add, remove)


def _merged(own: object, server: dict[str, Any]) -> dict[str, Any]:
    """Whatever else the user gave the entry stays, such as a scoped token."""
    return {**own, **server} if isinstance(own, dict) else server


def _served(server: dict[str, Any]) -> str:
    return f"the MCP server `{shlex.join([server['command'], *server['args']])}`"


def _hooks(home: Home, agent: str, names: dict[str, str], timeout: int) -> dict[str, Any]:
    """The agent's name is the one that the client gives the MCP server."""
    options = ["--agent", agent, "--home", str(home.path)]
    return {
        name: {
            "type": "command",
            "command": shlex.join([program("hivenode-hook"), event, *options]),
            "timeout": timeout,
        }
        for event, name in names.items()
    }


def _instructions(file: Path) -> Change:
    def add(text: str, _: str) -> str:
        gap = "\n" * (bool(text) + (bool(text) and not text.endswith("\n")))
        return f"{text}{gap}{_BEGIN}\n## Shared memory\n\n{INSTRUCTIONS}{_END}\n"

    return Change(file, "a short instruction on using it", add, lambda text: _BLOCK.sub("", text), 0o644)


def _claude(home: Home) -> list[Change]:
    folder = _folder("CLAUDE_CONFIG_DIR", ".claude")
    return [
        _json(_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json", {"type": "stdio", **server_entry(home)}),
        _json(folder / "settings.json", None, _hooks(home, "claude-code", EVENTS, 5)),
        _instructions(folder / "CLAUDE.md"),
    ]


def _codex(home: Home) -> list[Change]:
    def add(text: str, whole: str) -> str:
        settings = tomlkit.parse(text)
        servers = settings.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
        if not isinstance(servers, dict):
            raise ValueError("`mcp_servers` is not a table")
        servers[_NAME] = _merged(
            tomlkit.parse(whole).unwrap().get("mcp_servers", {}).get(_NAME), server_entry(home)
        )
        return tomlkit.dumps(settings)

    def remove(text: str) -> str:
        settings = tomlkit.parse(text)
        if isinstance(servers := settings.get("mcp_servers"), dict) and _NAME in servers:
            del servers[_NAME]
        return tomlkit.dumps(settings)

    folder = _folder("CODEX_HOME", ".codex")
    return [
        Change(folder / "config.toml", _served(server_entry(home)), add, remove),
        _json(folder / "hooks.json", None, _hooks(home, "codex", EVENTS, 3)),
        _instructions(folder / "AGENTS.md"),
    ]


def _gemini(home: Home) -> list[Change]:
    folder = _folder("GEMINI_CLI_HOME", "") / ".gemini"
    hooks = _hooks(home, "gemini-cli", _GEMINI_EVENTS, 5_000)
    return [_json(folder / "settings.json", server_entry(home), hooks), _instructions(folder / "GEMINI.md")]


def _desktop_folder() -> Path:
    base = (
        Path.home() / "Library/Application Support"
        if sys.platform == "darwin"
        else _folder("XDG_CONFIG_HOME", ".config")
    )
    return base / "Claude"


def _yaml(edit: Callable[[dict[str, Any]], object]) -> Callable[[str], str]:
    def edited(text: str) -> str:
        yaml, output = YAML(), io.StringIO()
        yaml.preserve_quotes, yaml.width = True, 1 << 16
        try:
            settings, (_, indent, offset) = yaml.load(text), load_yaml_guess_indent(text)
        except YAMLError as error:
            raise ValueError(" ".join(str(error).split())[:200]) from None
        own = {} if settings is None else settings
        if not isinstance(own, dict) or not all(
            isinstance(own.get(key) or {}, dict) for key in ("memory", "mcp_servers")
        ):
            raise ValueError("it, `memory` or `mcp_servers` is not a mapping")
        before = repr(own)
        edit(own)
        if repr(own) == before:
            return text
        yaml.indent(sequence=indent or 2, offset=offset or 0)
        yaml.dump(own, output)
        # A file of nothing but comments loads as nothing.
        return (text.rstrip("\n") + "\n" if settings is None and text else "") + output.getvalue()

    return edited


def _hermes(home: Home) -> list[Change]:
    def activate(settings: dict[str, Any]) -> None:
        # Hermes runs one provider, so the user's own stays and hivenode comes by MCP.
        is_taken = (settings.get("memory") or {}).get("provider")
        section, key, value = (
            ("mcp_servers", _NAME, server_entry(home)) if is_taken else ("memory", "provider", _NAME)
        )
        settings[section] = settings.get(section) or {}
        settings[section][key] = value

    def deactivate(settings: dict[str, Any]) -> None:
        if (settings.get("memory") or {}).get("provider") == _NAME:
            settings["memory"]["provider"] = ""
        (settings.get("mcp_servers") or {}).pop(_NAME, None)

    def whole(name: str, content: str) -> Change:
        return Change(
            folder / "plugins" / _NAME / name, "the memory provider", lambda *_: content, lambda _: ""
        )

    folder = _folder("HERMES_HOME", ".hermes")
    settings = {"home": str(home.path), "command": program("hivenode"), "instructions": _HERMES_INSTRUCTIONS}
    return [
        whole("__init__.py", files("hivenode.cli.agents").joinpath("hermes_provider.py").read_text()),
        whole(
            "plugin.yaml",
            f"name: {_NAME}\nversion: {VERSION}\ndescription: Shared, signed memory for AI agents\n",
        ),
        whole("hivenode.json", json.dumps(settings, indent=2) + "\n"),
        Change(
            folder / "config.yaml",
            "`memory.provider`, or an MCP server if another provider is active",
            lambda text, _: _yaml(activate)(text),
            _yaml(deactivate),
        ),
    ]


class Client(NamedTuple):
    changes: Callable[[Home], list[Change]]
    # It counts as installed if this command or this folder exists.
    command: str
    folder: Callable[[], Path]
    next_step: str = "Start a new session."


CLIENTS = {
    "claude": Client(_claude, "claude", lambda: _folder("CLAUDE_CONFIG_DIR", ".claude")),
    "codex": Client(
        _codex, "codex", lambda: _folder("CODEX_HOME", ".codex"), "Start it, and trust the hooks in `/hooks`."
    ),
    "cursor": Client(
        lambda home: [_json(Path.home() / ".cursor/mcp.json", server_entry(home))],
        "cursor",
        lambda: Path.home() / ".cursor",
    ),
    "gemini": Client(_gemini, "gemini", lambda: _folder("GEMINI_CLI_HOME", "") / ".gemini"),
    "claude-desktop": Client(
        lambda home: [_json(_desktop_folder() / "claude_desktop_config.json", server_entry(home))],
        "claude-desktop",
        _desktop_folder,
        "Quit it fully, and start it again.",
    ),
    "hermes": Client(_hermes, "hermes", lambda: _folder("HERMES_HOME", ".hermes")),
}
