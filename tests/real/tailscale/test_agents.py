"""The main job from end to end: two real agents' clients on two devices, with a real tailnet between them."""

from tests.harness import eventually, git
from tests.real.clients.headless import ClaudeCode, Codex
from tests.real.clients.installer import install_clients
from tests.real.clients.model import Call
from tests.real.tailscale.steps import RECOVERY_SECONDS, follow_the_readme

FACT = "staging db port is 5433"


def checkout(folder, remote):
    folder.mkdir()
    git(folder, "init")
    git(folder, "remote", "add", "origin", remote)
    return folder


def test_what_claude_code_saves_on_one_device_reaches_codexs_model_on_another(machine, tmp_path):
    desk, laptop = machine("desk", "tun"), machine("laptop", "tun")
    follow_the_readme(desk, laptop)
    claude = ClaudeCode(install_clients(), tmp_path / "desk user", desk.prefix)
    codex = Codex(install_clients(), tmp_path / "laptop user", laptop.prefix)
    claude.set_up(desk)
    codex.set_up(laptop)
    on_desk = checkout(tmp_path / "shop", "https://example.invalid/team/shop.git")
    on_laptop = checkout(tmp_path / "my-shop", "git@example.invalid:team/shop.git")

    saving = claude.run(
        on_desk, "note the port that you found", [Call("remember", text=FACT, channel="sense")]
    )
    assert desk.cli("search", "5433", cwd=on_desk)["results"], saving.requests[-1].body["messages"][-1]
    [arrived] = eventually(lambda: laptop.cli("search", "5433", cwd=on_laptop)["results"], RECOVERY_SECONDS)
    assert arrived["project"] == "example.invalid/team/shop"
    run = codex.run(on_laptop, "which db port does staging use?")

    # The model called no tool, so the memory came with the prompt.
    assert run.requests[0].text.count(FACT) == 1
