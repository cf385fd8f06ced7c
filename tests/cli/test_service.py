"""The service's files are real. `systemctl` and `launchctl` are stand-ins that record their calls."""

import os
import plistlib
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness import eventually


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


def test_manager_that_refuses_is_reported(device):
    done = device.run("service", "install", "--manager", "systemd", env={"FAIL": "1"})
    assert done.returncode == 1 and "daemon-reload` failed" in done.stderr
