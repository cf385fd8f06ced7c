"""`install.sh` with real uv, in dash and in BusyBox."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys

from hivenode.crdt.release import VERSION
from hivenode.node.home.layout import Home
from tests.harness import CHECKOUT, PASSPHRASE, eventually, git
from tests.real.clients.headless import ClaudeCode
from tests.real.clients.installer import install_clients
from tests.real.install.supervisor import supervising
from tests.releases.commits import RELEASES

FACT = "staging db port is 5433"
RECOVERY_CODE = r"Recovery code: +(?:\w{5}-){7}\w{5}"
KEPT_SCRIPT = "sh ~/.local/share/hivenode-installer/install.sh"


def found(user):
    return [memory["text"] for memory in user.hivenode("search port")["results"]]


def test_shellcheck_finds_nothing():
    done = subprocess.run(["shellcheck", CHECKOUT / "install.sh"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_two_devices_and_an_agent_with_one_command_each(new_user, checkout, network, repository):
    desk, laptop = new_user("desk"), new_user("laptop", shell="busybox")
    claude = ClaudeCode(install_clients(), laptop.folder, network)
    (laptop.folder / ".claude").mkdir()
    git(checkout, "tag", "chosen")
    (checkout / "cli/main.py").write_text("a later commit, which is broken")
    git(checkout, "commit", "-am", "later")

    # With no terminal and no passphrase, the one that `init` makes must admit the laptop.
    url = shlex.quote(f"git+{checkout.as_uri()}@chosen")
    with desk.launch(f"cat install.sh | sh -s -- {url} --listen 127.0.0.1:0 --invite", checkout) as first:
        try:
            printed = ""
            while "--join hive1" not in printed:
                printed += (line := first.stdout.readline())
                assert line, printed
            assert "Joined the hive." in laptop.run(line)
            ending = first.stdout.read()
            assert first.wait() == 0, ending
        finally:
            if first.poll() is None:
                os.killpg(first.pid, signal.SIGKILL)
    assert "No service manager" in printed and "No agent's client" in printed
    assert "is not on your PATH" in ending
    assert re.search(RECOVERY_CODE, printed)[0] in ending.splitlines()[-2]

    desk.hivenode(f"remember '{FACT}' --channel sense")
    eventually(lambda: found(laptop) == [FACT])
    assert FACT in claude.run(repository, "which port does the staging db use?").requests[0].text
    assert (laptop.hivenode()["state"], laptop.hivenode()["agents"]) == ("well", ["claude"])

    # The code is used up and its maker is away, and the same command is still safe.
    desk.hivenode("stop")
    assert "a member already" in laptop.run(line)


def test_install_at_a_terminal_then_upgrade_under_runit_then_uninstall(new_user, checkout):
    user = new_user("desk")
    theirs = {".bashrc": "alias l=ls", ".claude/settings.json": '{"model": "mine"}\n'}
    for name, text in theirs.items():
        (user.folder / name).parent.mkdir(exist_ok=True)
        (user.folder / name).write_text(text)
    for program in ("sv", "svlogd"):
        user.add_program(program, shutil.which(program))
    (checkout / "cli/dropped.py").touch()
    with supervising(user.folder / "service", user.prefix):
        with user.at_terminal("cat install.sh | sh -s -- --name desk --extra neo4j", checkout) as terminal:
            terminal.answer("Go on? [Y/n]", "")
            terminal.answer("(Enter makes one): ", PASSPHRASE)
            terminal.answer("Again: ", PASSPHRASE)
            terminal.expect("and then press Enter")
            assert re.search(RECOVERY_CODE, terminal.screen) and "Connecting" not in terminal.screen
            terminal.answer("and then press Enter", "")
            terminal.expect("Installing the service")
            assert terminal.finish() == 0, terminal.screen
        assert git(checkout, "status", "--porcelain", "--ignored") == "?? cli/dropped.py\n"
        [service] = (user.folder / "service").iterdir()
        before = user.hivenode("status")
        assert before["pid"] == int((service / "supervise/pid").read_text())
        user.hivenode(f"remember '{FACT}' --channel sense")

        # The script has never heard of this home, and finds it by its service.
        second = Home(user.folder / "second home")
        for command in ("init", "service install"):
            user.hivenode(f"{command} --home 'second home'")
        eventually(second.endpoint_file.exists)

        # A source that does not build leaves the installation and the node as they are.
        (checkout / "pyproject.toml").write_text('name = "hivenode"\n[broken')
        assert "Done before that:\n  Nothing." in user.run(KEPT_SCRIPT, status=1)
        assert user.hivenode("status")["pid"] == before["pid"]
        git(checkout, "checkout", "pyproject.toml")

        # The version stays the same, and the running node must have the new code all the same.
        (checkout / "cli/dropped.py").unlink()
        status_file = checkout / "node/health/status.py"
        status_file.write_text(status_file.read_text().replace("version=VERSION", "version='changed'"))
        service_file = checkout / "cli/commands/service.py"
        service_file.write_text(service_file.read_text().replace("Wrote ", "Other words: "))
        with (checkout / "install.sh").open("a") as script:
            script.write("# A later script.\n")
        printed = user.run(KEPT_SCRIPT)
        assert "Recovery code" not in printed and "Installed the service." in printed
        assert user.hivenode("status --home 'second home'")["version"] == "changed"
        assert "A later script" in (user.folder / ".local/share/hivenode-installer/install.sh").read_text()
        after = user.hivenode("status")
        assert (after["version"], after["hive"]) == ("changed", before["hive"])
        assert after["pid"] == int((service / "supervise/pid").read_text())
        [site] = user.folder.glob(".local/share/uv/tools/hivenode/lib/*/site-packages")
        assert (site / "neo4j").exists() and not (site / "hivenode/cli/dropped.py").exists()
        assert (user.folder / ".bashrc").read_text().count("# hivenode completion") == 1

        user.run("~/.local/bin/hivenode capture install", checkout)
        user.run(f"HIVENODE_OWNER_PASSPHRASE='{PASSPHRASE}' ~/.local/bin/hivenode owner unlock --invite ci")
        assert "dry run" in user.run(f"{KEPT_SCRIPT} --uninstall --dry-run") and user.home.is_running()
        assert "The key is locked." in user.run(f"{KEPT_SCRIPT} --uninstall")
        assert not user.home.is_running() and not second.is_running()
        assert not (checkout / ".git/hooks/post-commit").exists()
    data_and_uvs_own = (".local/share/hivenode/", "second home/", ".local/share/uv/tools/.")
    left = {str(file) for file in user.files() if not str(file).startswith(data_and_uvs_own)}
    assert {name: (user.folder / name).read_text() for name in left} == theirs
    assert user.home.owner_key_file.exists() and any(user.home.store_folder.iterdir())
    assert "nothing to undo" in user.run("sh install.sh --uninstall", checkout)


def test_upgrade_of_a_running_first_release_that_was_installed_another_way(new_user, checkout, tmp_path):
    user = new_user("desk")
    old = tmp_path / "old"
    git(tmp_path, "clone", "--quiet", CHECKOUT, old)
    git(old, "checkout", "--quiet", RELEASES["0.1.0"])
    user.run(f"UV_TOOL_DIR=~/elsewhere uv tool install {old}")
    (user.folder / ".gemini").mkdir()
    for command in ("init", "setup", f"remember '{FACT}' --channel sense"):
        user.hivenode(command)
    assert user.hivenode("status")["version"] == "0.1.0"

    user.run(f"uv build --wheel --out-dir ~ {shlex.quote(str(checkout))}")
    shutil.copy(checkout / "install.sh", user.folder)
    assert "installed in another way" in user.run("sh install.sh hivenode-*.whl")
    assert (user.hivenode("status")["version"], found(user)) == (VERSION, [FACT])
    assert user.hivenode("doctor")["ok"]

    # One client's broken settings fail that step, and no other.
    (user.folder / ".gemini/settings.json").write_text("{broken")
    printed = user.run(KEPT_SCRIPT, status=1)
    assert "Not done:\n  Connecting agents failed" in printed and "Added completion" in printed


def test_bad_code_then_a_join_that_waits_with_no_uv_and_no_model(new_user, new_device, checkout, packages):
    user, desk = new_user("laptop"), new_device("desk")
    desk.prefix = user.prefix
    desk.cli("init", "--name", "desk")
    expired = desk.cli("invite", "--expires", "1s")["code"]
    (user.programs / "uv").unlink()
    user.add_program("python3", sys._base_executable)
    user.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(packages / "wheels"), "HIVENODE_MODEL": ""}
    (user.folder / ".codex").mkdir()

    user.home = Home(user.folder / "my data")
    printed = user.run(f"sh install.sh --join {expired} --name laptop --home '~/my data'", checkout, status=1)
    assert "Stopped at: Joining the hive" in printed and f"Installed hivenode {VERSION} in" in printed
    assert user.hivenode("--home 'my data'")["state"] == "no_hive"

    retry = re.search(r"Then run: +(.*) CODE\n", printed)[1]
    printed = user.run(f"{retry} {desk.cli('invite')['code']}")
    assert "Asked to join as laptop" in printed
    assert "Search works by words for now" in printed and "codex: connected" in printed
    desk.cli(*re.search(r"waits for admission.*`hivenode (owner admit \w+)`", printed)[1].split())
    eventually(lambda: user.hivenode("--home 'my data'")["state"] == "well")

    # The code of a further hive is used up too, and its maker is away.
    other = new_device("other")
    other.prefix = user.prefix
    other.cli("init", "--name", "other")
    again = f"{KEPT_SCRIPT} --yes --no-setup --join {other.cli('invite')['code']}"
    assert "has yet to admit" in user.run(again)
    other.cli("owner", "admit", "laptop")
    status = f"status --home 'my data' --hive {other.cli('status')['hive']}"
    eventually(lambda: user.hivenode(status)["membership"] == "member")
    other.cli("stop")
    assert "a member already" in user.run(again)


def test_platform_without_the_models_runtime(new_user, checkout, packages, tmp_path):
    user, wheels = new_user("old-linux"), tmp_path / "wheels"
    wheels.mkdir()
    for wheel in (packages / "wheels").iterdir():
        # The runtime's only wheel is for Windows, as far as its name tells.
        is_runtime = wheel.name.startswith("onnxruntime")
        (wheels / (re.sub(r"[^-]+$", "win_amd64.whl", wheel.name) if is_runtime else wheel.name)).symlink_to(
            wheel
        )
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = ['{wheels}']\n")
    user.env |= {"UV_CONFIG_FILE": str(tmp_path / "uv.toml"), "HIVENODE_MODEL": ""}
    assert "no build for this platform" in user.run("sh install.sh --no-hive --no-completion", checkout)
    assert not user.home.path.exists()
    user.hivenode("init")
    user.hivenode(f"remember '{FACT}' --channel sense")
    assert found(user) == [FACT] and not (user.folder / ".bashrc").exists()
    plan = user.run(f"{KEPT_SCRIPT} --dry-run")
    assert "keep the hive" in plan and "--no-" not in plan


def test_python_that_cannot_be_fetched_is_named(new_user, checkout):
    user = new_user("desk")
    user.env["UV_PYTHON_DOWNLOADS"] = "never"
    printed = user.run("sh install.sh --python 3.99", checkout, status=1)
    assert "Stopped at: Fetching Python" in printed and "--python" in printed
    assert not user.command.exists()
