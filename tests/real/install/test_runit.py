"""The service under a real `runsvdir`."""

import shutil
import subprocess
from pathlib import Path

from tests.harness import eventually
from tests.real.install.supervisor import supervising


def sv(verb, service):
    return subprocess.run(["sv", "-w", "30", verb, service], capture_output=True, text=True).stdout


def supervised_node(device, service, other_than=None):
    """Wait until the node that answers is runit's, and return its pid."""

    def pid():
        supervised = (service / "supervise/pid").read_text().strip()
        is_up = device.home.endpoint_file.exists() and device.home.node_lock_file.read_text() == supervised
        return is_up and int(supervised) != other_than and int(supervised)

    return eventually(pid)


def test_users_service_takes_over_restarts_stops_and_is_removed(new_device, tmp_path):
    device, folder = new_device("it's a home at 100% of $HOME"), tmp_path / "my services"
    device.cli("init", "--name", "desk")
    device.start().remember("staging db port is 5433")
    with supervising(folder):
        installed = device.cli("service", "install", "--manager", "runit", env={"SVDIR": str(folder)})
        service = Path(installed["file"]).parent
        assert service.parent == folder
        pid = supervised_node(device, service)
        eventually(lambda: "serves" in (service / "log/main/current").read_text())
        # No later command is given SVDIR.
        assert device.cli()["service"] == "runit"

        # An upgrade restarts the node in the same way as these do.
        for restart in (["start", "--restart"], ["start", "--listen", "127.0.0.1:0"]):
            device.cli(*restart)
            assert device.cli("status")["pid"] == pid

        device.kill()
        pid = supervised_node(device, service, other_than=pid)
        assert device.found("port") == ["staging db port is 5433"]

        sv("restart", service)
        pid = supervised_node(device, service, other_than=pid)

        device.cli("stop")
        # runit adds `want up` for a service that it is going to start again.
        eventually(lambda: (service / "supervise/stat").read_text() == "down\n")
        assert "want up" not in sv("status", service) and not device.home.is_running()

        device.cli("service", "install")
        pid = supervised_node(device, service, other_than=pid)
        assert sv("stop", service).startswith("ok: down") and not device.home.is_running()
        sv("start", service)
        supervised_node(device, service, other_than=pid)

        logger = Path("/proc", (service / "log/supervise/pid").read_text().strip())
        removal = device.run("service", "remove")
        assert (removal.returncode, removal.stderr) == (0, "")
        assert not device.home.is_running() and list(folder.iterdir()) == []
        eventually(lambda: not logger.exists())


def test_termux_layout(new_device, tmp_path):
    device, prefix = new_device("phone"), tmp_path / "com.termux/files/usr"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/sh").symlink_to(shutil.which("dash"))
    device.env["PREFIX"] = str(prefix)
    device.cli("init", "--name", "phone")
    with supervising(prefix / "var/service"):
        run = Path(device.cli("service", "install")["file"])
        assert run.parent.parent == prefix / "var/service"
        assert run.read_text().startswith(f"#!{prefix}/bin/sh\n")
        supervised_node(device, run.parent)
        eventually(lambda: "serves" in (prefix / "var/log/sv" / run.parent.name / "current").read_text())
        assert device.cli("service", "remove")["removed"] and not device.home.is_running()
