"""What `setup` lets clients do without asking, and how it keeps that apart from the user's own choices."""

import json
import subprocess
import tomllib

import pytest

from hivenode.cli.setup.changes import FileChanges
from hivenode.cli.setup.clients import CLIENTS, client_named
from hivenode.cli.setup.upgrades import outdated_clients
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home

CLAUDE, CODEX, GEMINI = ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"


class User:
    """Applies `setup`'s changes in this process, without its slow round trip through the server."""

    def __init__(self, folder):
        self.folder, self.home = folder, Home(folder / "hive")
        self.home.create()

    def set_up(self, *, removes=False, allows_tools=None):
        changes = FileChanges(self.home)
        for client in ("claude", "codex", "gemini"):
            for change in CLIENTS[client].changes(self.home):
                changes.apply(changes.plan(change, removes=removes, allows_tools=allows_tools))

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def read(self, name):
        text = (self.folder / name).read_text(encoding="utf-8-sig")
        return tomllib.loads(text) if name == CODEX else json.loads(text)

    def edit_every_file(self):
        for name in (CLAUDE, CODEX, GEMINI):
            with (self.folder / name).open("a") as file:
                file.write("\n")

    def permissions(self):
        return (
            self.read(CLAUDE).get("permissions", {}).get("allow"),
            self.read(CODEX)["mcp_servers"]["hivenode"].get("default_tools_approval_mode"),
            self.read(GEMINI)["mcpServers"]["hivenode"].get("trust"),
        )


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return User(tmp_path)


def test_the_permission_is_listed_and_a_flag_declines_it(unstarted, user):
    assert "add permission to call" in unstarted.run("setup", "Claude Code", "--dry-run").stdout
    assert (
        "permission to call"
        not in unstarted.run("setup", "claude-code", "--no-allow-tools", "--dry-run").stdout
    )


def test_declining_takes_the_permission_back_and_is_remembered(user):
    user.set_up()
    assert user.permissions() == (["mcp__hivenode"], "approve", True)
    assert "required" not in user.read(CODEX)["mcp_servers"]["hivenode"]
    user.edit_every_file()
    for choice in (False, None):
        user.set_up(allows_tools=choice)
        assert user.permissions() == (None, None, None) and outdated_clients(user.home) == []
    user.set_up(allows_tools=True)
    assert user.permissions() == (["mcp__hivenode"], "approve", True)


def test_what_the_user_set_is_neither_changed_nor_removed(user):
    user.write(CLAUDE, '\ufeff{\r\n  "permissions": {"allow": ["Bash(ls)", "mcp__hivenode"]}\r\n}\r\n')
    entry = '[mcp_servers.hivenode]\ncommand = "x"\ndefault_tools_approval_mode = "prompt"\n'
    user.write(CODEX, f"mcp_optional_startup_grace_ms = 10000\n\n{entry}")
    user.write(GEMINI, '{"mcpServers": {"hivenode": {"trust": false}}}')
    for choice in (True, False):
        user.set_up(allows_tools=choice)
        assert user.permissions() == (["Bash(ls)", "mcp__hivenode"], "prompt", False)
    user.edit_every_file()
    user.set_up(removes=True)
    assert user.read(CLAUDE) == {"permissions": {"allow": ["Bash(ls)", "mcp__hivenode"]}}
    assert user.read(CODEX) == {"mcp_optional_startup_grace_ms": 10_000}


@pytest.mark.parametrize(
    "toml",
    [
        'model = "x"\n',
        '\ufeffmodel = "x"\r\n\r\n[projects."/a"]\r\ntrust_level = "trusted"\r\n',
        'mcp_servers = { other = { command = "o" } }\n',
        'mcp_servers.other.command = "o"\nmodel = "x"',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"\n',
    ],
)
def test_remove_takes_out_only_what_setup_added_to_edited_files(user, toml):
    user.write(CODEX, toml)
    user.write(CLAUDE, '{"permissions": {"allow": ["Bash(ls)"], "deny": ["Read(.env)"]}}')
    before = [user.read(CLAUDE), user.read(CODEX)]
    for _ in range(2):
        user.set_up()
        assert user.permissions() == (["mcp__hivenode", "Bash(ls)"], "approve", True)
        assert user.read(CODEX)["mcp_optional_startup_grace_ms"] == 10_000
        user.edit_every_file()
    user.set_up(removes=True)
    assert [user.read(CLAUDE), user.read(CODEX)] == before


def test_remove_keeps_the_comments_that_follow_our_table(user):
    user.set_up()
    later = '# Trusted since May\n[projects."/a"]\ntrust_level = "trusted"\n'
    user.write(CODEX, f"{(user.folder / CODEX).read_text()}\n{later}")
    user.set_up(removes=True)
    assert (user.folder / CODEX).read_text().lstrip() == later


def test_a_damaged_home_can_still_be_disconnected(user):
    user.set_up()
    user.home.setup_file.write_text("{damaged")
    user.set_up(removes=True)
    assert "hooks" not in user.read(CLAUDE) and "mcpServers" not in user.read(GEMINI)


def test_a_home_that_was_made_again_can_be_disconnected(user):
    user.set_up()
    user.home.setup_file.unlink()
    user.set_up()
    user.set_up(removes=True)
    assert "hooks" not in user.read(CLAUDE) and "mcpServers" not in user.read(GEMINI)
    assert "mcp_servers" not in user.read(CODEX) and not (user.folder / ".claude/CLAUDE.md").exists()


def test_headless_claude_code_waits_for_the_server_as_long_as_the_user_or_setup_says(user):
    wait = "CLAUDE_CODE_MCP_STARTUP_WAIT_MS"
    for own, expected in (({"EDITOR": "vi"}, "10000"), ({wait: "0"}, "0")):
        user.write(CLAUDE, json.dumps({"env": own}))
        user.set_up()
        assert user.read(CLAUDE)["env"] == own | {wait: expected}
        user.edit_every_file()
        user.set_up(removes=True)
        assert user.read(CLAUDE) == {"env": own}


def test_an_uninstalled_hook_cannot_reject_a_prompt(user):
    user.set_up()
    (group,) = user.read(GEMINI)["hooks"]["BeforeAgent"]
    command = group["hooks"][0]["command"].replace("/hivenode-hook", "/uninstalled")
    assert subprocess.run(command, shell=True, capture_output=True).returncode == 0


def test_other_spellings_of_a_client():
    spellings = ["claude_code", "ClaudeCode", "Gemini CLI", "codex-cli", "Claude Desktop", "CURSOR"]
    names = ["claude", "claude", "gemini", "codex", "claude-desktop", "cursor"]
    assert list(map(client_named, spellings)) == names
    with pytest.raises(HivenodeError, match="name one of claude, codex"):
        client_named("emacs")
