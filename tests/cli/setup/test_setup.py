"""`setup` and `capture`, in a scratch home. tests/real/clients runs real clients on the result."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivenode.cli.setup import jsonc
from hivenode.cli.setup.capture import decision_in
from tests.harness import eventually, git

THEIRS = {"hooks": [{"type": "command", "command": "their-hook"}]}
SETTINGS = {
    ".claude.json": '{"numStartups":3,"mcpServers":{}}',
    ".claude/settings.json": json.dumps({"model": "é", "hooks": {"SessionStart": [THEIRS]}}, indent=4),
    ".claude/CLAUDE.md": "# Mine\nBe brief.",
    ".codex/config.toml": '# mine\nmodel = "x"  # why\n\n[mcp_servers.other]\ncommand = "other"\n',
    ".cursor/mcp.json": "\ufeff{\r\n\t// mine\r\n"
    '\t"mcpServers": {\r\n\t\t"hivenode": {"env": {"A": "mine"}},\r\n\t}\r\n}\r\n',
    ".gemini/settings.json": '{\n  /* mine */\n  "theme": "a//b" // dark\n}\n',
    ".config/Claude/other": "",
    ".hermes/config.yaml": "# mine\nmodel:   'x'   # why\ntools:\n    - a\nmemory:\n    provider: ''\n",
}


@pytest.fixture
def user(desk, tmp_path):
    folder = tmp_path / "a user's $HOME"
    folder.mkdir()
    desk.env["HOME"] = str(folder)
    return folder


def contents(folder):
    return {str(f.relative_to(folder)): f.read_bytes().decode() for f in folder.rglob("*") if f.is_file()}


def test_set_up_twice_and_remove(desk, user):
    for name, text in SETTINGS.items():
        (user / name).parent.mkdir(parents=True, exist_ok=True)
        (user / name).write_bytes(text.encode())
    assert "add the MCP server" in desk.run("setup", "--dry-run").stdout and contents(user) == SETTINGS
    assert len(desk.cli("setup")["clients"]) == 6 - (sys.platform == "darwin")
    once = contents(user)
    assert desk.cli("setup")["changes"] == [] and contents(user) == once
    assert all("mine" in once[name].lower() for name, text in SETTINGS.items() if "mine" in text.lower())
    assert '"A": "mine"' in once[".cursor/mcp.json"]
    server = tomllib.loads(once[".codex/config.toml"])["mcp_servers"]["hivenode"]
    assert server == {
        "command": desk.executable,
        "args": ["mcp", "--home", str(desk.path)],
        "default_tools_approval_mode": "approve",
    }
    ours, theirs = json.loads(once[".claude/settings.json"])["hooks"]["SessionStart"]
    desk.remember("answers should be short", kind="preference")
    done = subprocess.run(
        ours["hooks"][0]["command"], shell=True, input=b"{}", capture_output=True, env={}, cwd=user
    )
    assert theirs == THEIRS and b"answers should be short" in done.stdout
    desk.cli("setup", "--remove")
    assert contents(user) == SETTINGS

    (user / ".cursor/mcp.json").unlink()
    desk.cli("setup")
    for name in (".claude/settings.json", ".claude.json"):
        (user / name).write_text(
            json.dumps({**json.loads((user / name).read_text()), "later": 1}, sort_keys=True)
        )
    for name, line in (
        (".codex/config.toml", "# later"),
        (".hermes/config.yaml", "later: 1"),
        (".claude/CLAUDE.md", "later"),
    ):
        (user / name).write_text(f"{line}\n{(user / name).read_text()}")
    desk.cli("setup", "--remove")
    left = contents(user)
    assert (
        not any("hivenode" in text for text in left.values())
        and sum("later" in text for text in left.values()) == 5
    )
    assert json.loads(left[".claude/settings.json"])["hooks"] == {"SessionStart": [THEIRS]}


def test_a_broken_file_changes_nothing_and_a_link_stays_a_link(desk, user, tmp_path):
    (user / ".claude").mkdir()
    (user / ".claude/settings.json").symlink_to(tmp_path / "dotfile")
    (tmp_path / "dotfile").write_text('{"a": 1\n"b": 2}')
    assert "line 2" in desk.refused("setup", "claude")["message"] and not (user / ".claude.json").exists()
    (tmp_path / "dotfile").write_text("")
    desk.cli("setup", "claude")
    assert "SessionStart" in json.loads((tmp_path / "dotfile").read_text())["hooks"]


VALUES = st.recursive(
    st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("ab/*", max_size=2), inner),
    max_leaves=8,
)


@given(
    st.dictionaries(st.text("abc", max_size=2), VALUES, min_size=1),
    st.sampled_from([None, 2, "\t"]),
    st.data(),
)
def test_json_edits_change_only_their_member(settings, indent, data):
    text = json.dumps(settings, indent=indent).replace("\n", " // note\n")
    added = jsonc.add(text, ["new", "list", -1], {"k": 1})
    assert jsonc.get(added, []) == {**settings, "new": {"list": [{"k": 1}]}}
    assert jsonc.get(jsonc.remove(added, ["new", "list", 0]), []) == settings
    key = data.draw(st.sampled_from(list(settings)))
    rest = jsonc.remove(text, [key]).replace("// note", "")
    assert json.loads(rest) == {name: value for name, value in settings.items() if name != key}


_WITHOUT_HERMES = """
import runpy, sys, types
sys.modules["agent.memory_provider"] = types.SimpleNamespace(MemoryProvider=object)
provider = runpy.run_path(sys.argv[1])["HivenodeProvider"]()
"""
# What Hermes does with a `provider` that it has loaded.
HERMES_SESSION = """
import json, time
assert provider.is_available() and "channel" in provider.system_prompt_block()
provider.initialize("s1", hermes_home="", platform="cli")
# The provider waits only briefly for the node that it starts, and a busy machine can take longer.
for _ in range(300):
    if "error" not in json.loads(provider.handle_tool_call("hivenode_search", {"query": "anything"})):
        break
    time.sleep(0.2)
provider.on_memory_write("add", "memory", "the cache is probably Redis")
assert len(provider.get_tool_schemas()) == 4 and provider.prefetch("which cache?") == ""
assert "error" in json.loads(provider.handle_tool_call("hivenode_remember", {"text": "no channel"}))
provider.handle_tool_call("hivenode_remember", {"text": "the queue is NATS", "channel": "sense"})
assert "NATS" in provider.prefetch("which queue?")
provider.shutdown()
"""


def test_the_hermes_provider_needs_only_the_standard_library_and_its_mirror_weighs_nothing(desk, user):
    desk.cli("setup", "hermes")
    desk.stop()
    plugin = user / ".hermes/plugins/hivenode/__init__.py"
    command = [sys.executable, "-S", "-c", _WITHOUT_HERMES + HERMES_SESSION, plugin]
    subprocess.run(command, env=desk.environment(), cwd=user, check=True)
    (mirrored,) = desk.post("search", query="Redis")["results"]
    assert (mirrored["state"], mirrored["confidence"]) == ("ungrounded", 0)
    assert "provider: hivenode" in (user / ".hermes/config.yaml").read_text()


@pytest.mark.parametrize(
    ("message", "decision"),
    [
        ("feat(db): Switch to Postgres because we need joins", ("Switch to Postgres", "we need joins")),
        (
            "Use pnpm instead of npm\n\nInstalls were\nslow.\n\nSigned-off-by: x",
            ("Use pnpm instead of npm", "Installs were slow."),
        ),
        ("Tidy\n\nDecision: keep one queue\nWhy: two drifted", ("keep one queue", "two drifted")),
        ("Use pnpm because npm is slow", ("Use pnpm", "npm is slow")),
        ("Move helpers to utils.py\n\nNo functional change.", None),
        ("Fix a crash when users choose an empty file\n\nIt was not checked.", None),
        ("Switch to Postgres\n\nFixes #12", None),
        ("Fix the build because it broke", None),
        ("Switch to Postgres", None),
        ('Revert "Switch to Postgres because we need joins"', None),
    ],
)
def test_which_commits_state_a_decision(message, decision):
    assert decision_in(message) == decision


@pytest.mark.parametrize(
    "earlier", ["#!/bin/sh\ntouch ran\nexit 0\n", f"#!{sys.executable}\nopen('ran', 'w')\n"]
)
def test_capture_runs_beside_an_existing_hook(desk, repository, earlier):
    hook = repository / ".git/hooks/post-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(earlier)
    hook.chmod(0o755)
    for _ in range(2):
        desk.cli("capture", "install", cwd=repository / "src")
    git(
        repository,
        "commit",
        "--allow-empty",
        "-m",
        "Switch to Postgres because password=hunter2hunter2 leaked",
    )
    (found,) = eventually(lambda: desk.post("search", kind="decision")["results"])
    (voice,) = desk.post("show", id=found["id"])["evidence"]
    assert (found["project"], voice["weight"], "hunter2" in found["why"]) == (
        "example.invalid/shop",
        0.3,
        False,
    )
    assert (repository / "ran").exists()
    desk.cli("capture", "remove", cwd=repository)
    assert hook.read_text() == earlier and os.access(hook, os.X_OK)


def test_capture_keeps_a_dispatchers_name_and_spares_repositories_that_share_its_hooks(
    desk, repository, tmp_path
):
    hooks, other = tmp_path / "hooks", tmp_path / "other"
    hooks.mkdir()
    (hooks / "dispatch").write_text('#!/bin/sh\nbasename "$0" > ran\n')
    (hooks / "dispatch").chmod(0o755)
    (hooks / "post-commit").symlink_to("dispatch")
    git(tmp_path, "init", other)
    for folder in (repository, other):
        git(folder, "config", "core.hooksPath", hooks)
    desk.cli("capture", "install", cwd=repository)
    for folder in (other, repository):
        git(folder, "commit", "--allow-empty", "-m", f"Use {folder.name} because it is quick")
        assert (folder / "ran").read_text() == "post-commit\n"
    assert eventually(lambda: desk.found(kind="decision")) == ["Use shop"]
    desk.cli("capture", "remove", cwd=repository)
    assert (hooks / "post-commit").readlink() == Path("dispatch")
