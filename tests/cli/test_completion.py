"""What completion offers, and its files. `tests/real/install/` presses Tab in the real shells."""

import subprocess
import sys

import pytest
import typer

from hivenode.cli.command_table import COMMANDS
from hivenode.cli.completion.candidates import candidates
from hivenode.cli.invocation import Invocation
from hivenode.cli.main import build_app


@pytest.fixture(scope="module")
def complete():
    root = typer.main.get_command(build_app(Invocation(as_json=False)))

    def answer(line):
        *typed, partial = line.split(" ")
        found = candidates(typed, partial, root.commands.__getitem__)
        return list(found.words) if found.kind == "words" else found.kind

    return answer


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("remem", ["remember"]),
        ("--v", ["--version"]),
        ("--home ", "folders"),
        ("--home search serv", ["serve", "service"]),
        ("service ", ["install", "list", "remove"]),
        ("service install --manager ", ["systemd", "launchd", "runit"]),
        ("remember text --channel=s", ["--channel=sense"]),
        ("remember --why --channel ", []),
        ("remember -- --ch", []),
        ("remember text --file ", "files"),
        ("outcome --channel sense ID ", ["good", "bad"]),
        ("outcome --json ID good ", []),
        ("setup --no-a", ["--no-allow-tools"]),
        ("setup cl", ["claude", "claude-desktop"]),
        ("import ", "files"),
        ("status --home=", "folders"),
        ("nonsense ", []),
        ("owner nonsense --", []),
    ],
)
def test_candidates(complete, line, expected):
    assert complete(line) == expected


def test_every_command_and_its_options_are_offered(complete):
    for name in COMMANDS:
        assert name.split()[-1] in complete(name)
        assert {"--json", "--help"} <= set(complete(f"{name} --"))


def test_first_word_loads_no_command_and_touches_no_home(new_device):
    device = new_device("unused")
    script = "import sys; from hivenode.cli.main import main\ntry: main()\nfinally: print(*sys.modules)"
    command = [sys.executable, "-c", script, "__complete", "sear"]
    kind, offered, loaded = subprocess.check_output(command, env=device.environment(), text=True).splitlines()
    assert (kind, offered.split("\t")[0]) == ("words", "search")
    assert not {f"hivenode.cli.{module}" for module in COMMANDS.values()} & set(loaded.split())
    assert not device.path.exists()


def test_install_is_repeatable_and_removal_keeps_the_users_lines(new_device, tmp_path):
    device, user = new_device("unused"), tmp_path / "user"
    user.mkdir()
    device.env |= {"HOME": str(user), "SHELL": "/bin/zsh", "ZDOTDIR": ""}
    (tmp_path / "dotfile").write_text("alias h=hivenode\n")
    (user / ".zshrc").symlink_to(tmp_path / "dotfile")
    (user / ".bashrc").write_bytes(b"# caf\xe9\n")
    assert [len(device.cli("completion", "--install")["files"]) for _ in range(2)] == [2, 0]
    assert (user / ".local/share/zsh/site-functions/_hivenode").read_text() == device.run("completion").stdout
    with (user / ".zshrc").open("a") as file:
        file.write("alias l=ls\n")

    device.cli("completion", "--remove")
    assert (tmp_path / "dotfile").read_text() == "alias h=hivenode\nalias l=ls\n"
    assert {path.name for path in user.rglob("*") if path.is_file()} == {".bashrc", ".zshrc"}
    assert "bash, zsh, fish" in device.refused("completion", env={"SHELL": "/bin/tcsh"})["message"]
    assert not device.path.exists()
