"""Today's `setup` and `doctor`, on the clients' files as an earlier release really wrote them."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from tests.cli.setup.test_setup import SETTINGS, THEIRS, contents
from tests.harness import HIVENODE


@pytest.mark.usefixtures("only_the_first_release")
def test_setup_upgrades_and_remove_still_restores(release, new_device, tmp_path):
    user, installation, device = tmp_path / "user", tmp_path / "bin", new_device("desk")
    originals = {**SETTINGS, ".codex/hooks.json": json.dumps({"hooks": {"SubagentStart": [THEIRS]}})}
    for name, text in originals.items():
        (user / name).parent.mkdir(parents=True, exist_ok=True)
        (user / name).write_bytes(text.encode())
    installation.mkdir()
    device.env["HOME"], device.executable = str(user), str(installation / "hivenode")

    def install(hivenode):
        for command in ("hivenode", "hivenode-hook"):
            shutil.copy(Path(hivenode).with_name(command), installation)

    def advice():
        return [each["advice"] for each in device.cli("doctor")["findings"] if each["check"] == "setup"]

    install(release.hivenode)
    device.cli("init")
    device.cli("setup")
    # The user edits one file between the releases, and leaves the others alone.
    claude, own = user / ".claude/settings.json", {"permissions": {"allow": ["Bash(ls)"]}}
    claude.write_text(json.dumps(json.loads(claude.read_text()) | own))
    earlier_hooks = json.loads((user / ".codex/hooks.json").read_text())["hooks"]

    install(HIVENODE)
    assert {each.split("`")[1] for each in advice()} == {
        f"hivenode setup {name}" for name in ("claude", "codex", "cursor", "gemini", "hermes")
    }
    assert device.cli()["state"] == "warning"
    device.cli("setup")
    assert device.cli()["state"] == "well"
    assert advice() == [] and device.cli("setup", "--dry-run")["changes"] == []

    upgraded = contents(user)
    settings = json.loads(upgraded[".claude/settings.json"])
    assert "mcp__hivenode" in settings["permissions"]["allow"]
    assert upgraded[".claude/settings.json"].count("hivenode-hook") == len(settings["hooks"]) == 9
    assert '"trust": true' in upgraded[".gemini/settings.json"]
    assert tomllib.loads(upgraded[".codex/config.toml"])["mcp_optional_startup_grace_ms"] == 10_000
    # Codex trusts a hook by its position and its content.
    hooks = json.loads(upgraded[".codex/hooks.json"])["hooks"]
    assert hooks["UserPromptSubmit"] == earlier_hooks["UserPromptSubmit"]
    assert hooks["SubagentStart"][0] == THEIRS and len(hooks["SubagentStart"]) == 2

    device.cli("setup", "--remove")
    left = contents(user)
    before = json.loads(originals.pop(".claude/settings.json"))
    assert json.loads(left.pop(".claude/settings.json")) == before | own
    assert left == originals
