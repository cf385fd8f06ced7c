"""The service's files are real. `systemctl` and `launchctl` are stand-ins that record their calls."""

import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import eventually

pytestmark = pytest.mark.fresh_processes


@pytest.fixture
def device(new_device, tmp_path):
    device = new_device('a "home" at 100% of $HOME')
    for manager in ("systemctl", "launchctl"):
        (tmp_path / manager).write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\nexit ${{FAIL:-0}}\n')
        (tmp_path / manager).chmod(0o700)
    device.env |= {"HOME": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    device.cli("init", "--name", "desk")
    return device


def test_systemd_unit_verifies_and_is_removed(device, tmp_path):
    installed = device.cli("service", "install", "--manager", "systemd")
    unit = Path(installed["file"])
    assert unit.parent == tmp_path / ".config" / "systemd" / "user"
    assert r'a \"home\" at 100%% of $HOME"' in unit.read_text()
    assert device.env["HIVENODE_OWNER_PASSPHRASE"] not in unit.read_text()
    if shutil.which("systemd-analyze"):
        environment = {**device.environment(), "XDG_RUNTIME_DIR": str(tmp_path)}
        done = subprocess.run(
            ["systemd-analyze", "--user", "verify", unit], env=environment, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")
    assert [device.cli("service", "remove", "--manager", "systemd")["removed"] for _ in range(2)] == [
        True,
        False,
    ]
    calls = ["daemon-reload", f"enable {unit.name}", f"restart {unit.name}", f"disable --now {unit.name}"]
    assert (tmp_path / "calls").read_text().splitlines() == [f"--user {call}" for call in calls]


@pytest.mark.parametrize("manager", ["systemd", "launchd"])
def test_list_finds_another_homes_service_and_not_another_installations(device, tmp_path, manager):
    file = Path(device.cli("service", "install", "--manager", manager)["file"])
    listing = ["service", "list", "--home", tmp_path / "another home"]
    assert device.cli(*listing)["services"] == [
        {"manager": manager, "home": str(device.path), "file": str(file)}
    ]
    for text in (file.read_text().replace(sys.executable, "/elsewhere/python"), '<?xml\nExecStart=:"'):
        file.write_text(text)
        assert device.cli(*listing)["services"] == []


def test_launchd_job_takes_over_and_stays_in_charge_through_restarts(device, tmp_path):
    job = plistlib.loads(Path(device.cli("service", "install", "--manager", "launchd")["file"]).read_bytes())
    device.start()
    with subprocess.Popen(
        job["ProgramArguments"], env=job["EnvironmentVariables"], stderr=subprocess.PIPE
    ) as node:
        try:
            eventually(lambda: device.home.node_lock_file.read_text() == str(node.pid))
            eventually(device.home.endpoint_file.exists)
            device.cli("backup", tmp_path / "backup.zip")
            for restart in (
                ["start", "--listen", "127.0.0.1:0"],
                ["restore", tmp_path / "backup.zip", "--force"],
            ):
                device.cli(*restart)
                assert device.cli("status")["pid"] == node.pid
            device.cli("stop")
            # The managers restart only a failure, so `stop` stays stopped.
            assert node.wait() == 0
        finally:
            node.kill()


# As launchd does, it keeps a job for a while after `bootout`, and refuses to load it again meanwhile.
SLOW_LAUNCHCTL = """#!/bin/sh
cd "$(dirname "$0")"
case $1 in
bootstrap) [ -e loaded ] && { echo "Bootstrap failed: 5: Input/output error" >&2; exit 5; }; : > loaded ;;
bootout) echo 3 > loaded ;;
print)
    [ -e loaded ] || exit 113
    left=$(cat loaded)
    if [ "$left" = 0 ]; then rm loaded; elif [ -n "$left" ]; then echo $((left - 1)) > loaded; fi ;;
esac
"""


def test_launchd_job_is_loaded_again_only_once_it_has_gone(device, tmp_path):
    (tmp_path / "launchctl").write_text(SLOW_LAUNCHCTL)
    for verb in ("install", "install", "remove", "install"):
        device.cli("service", verb, "--manager", "launchd")
        assert (tmp_path / "loaded").exists() == (verb == "install")


def test_service_takes_the_nodes_variables_from_the_home(device):
    installed = device.cli("service", "install", "--manager", "systemd", env={"HIVENODE_MODEL": "some/model"})
    assert "HIVENODE_" not in Path(installed["file"]).read_text()
    assert device.cli("env", "list")["variables"]["HIVENODE_MODEL"] == "some/model"


def test_manager_that_refuses_is_reported(device):
    done = device.run("service", "install", "--manager", "systemd", env={"FAIL": "1"})
    assert done.returncode == 1 and "daemon-reload` failed" in done.stderr


def test_manager_is_chosen_by_what_runs(device, tmp_path):
    def install(**env):
        reply = device.cli("service", "install", "--if-available", env=env)
        return reply["manager"], reply["installed"]

    assert install(FAIL="1") == ("systemd", False)
    assert not (tmp_path / ".config").exists()

    (tmp_path / "sv").write_text("#!/bin/sh\n")
    (tmp_path / "sv").chmod(0o700)
    (tmp_path / ".local/service").mkdir(parents=True)
    assert install() == ("systemd", True)
    assert install(FAIL="1") == ("runit", True)
    [service] = (tmp_path / ".local/service").iterdir()
    assert device.env["HIVENODE_OWNER_PASSPHRASE"] not in (service / "run").read_text()

    assert device.run("service", "remove").stdout.count("Removed") == 2
    assert not service.exists() and device.cli()["service"] is None
