import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import synced


def test_restore_forks_the_log_and_loses_nothing(desk, laptop, tmp_path):
    desk.remember("from before")
    desk.post("token_create", agent="revoked since")
    file = tmp_path / desk.cli("backup", tmp_path)["file"]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    desk.remember("x")
    synced(desk, laptop)
    laptop.stop()

    assert "--force" in desk.refused("restore", file)["message"]
    assert (tmp_path / desk.cli("restore", file, "--force")["set_aside"] / "store" / "data.mdb").exists()
    desk.start().remember("y")
    assert (sorted(desk.found()), desk.post("token_list")["tokens"]) == (["from before", "y"], [])
    synced(desk, laptop.start())
    assert sorted(laptop.found()) == sorted(desk.found()) == ["from before", "x", "y"]
    assert [finding["check"] for finding in laptop.post("doctor")["findings"]] == ["forks"]
    desk.cli("owner", "set", "device_cap", "3")


def test_backup_under_writes_is_one_instant(desk, new_device, tmp_path):
    desk.remember_all(f"filler {n} " + "padding " * 100 for n in range(2_000))
    with ThreadPoolExecutor(1) as pool:
        backing_up, written = pool.submit(desk.cli, "backup", "saved.zip"), 0
        while not backing_up.done():
            written += bool(desk.remember(f"during {written}"))
    assert written > 20 and desk.status()["memories"] == 2_000 + written
    assert list(desk.home.snapshot_folder.iterdir()) == []
    restored = new_device("restored")
    restored.cli("restore", "saved.zip")
    assert restored.cli("status")["set_digest"] == backing_up.result()["set_digest"]
    assert restored.post("doctor")["findings"] == []


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-100], lambda data: data[:200] + bytes(20) + data[220:]]
)
def test_damaged_backup_changes_nothing(shared, tmp_path, damage):
    file = tmp_path / "backup.zip"
    shared.cli("backup", file)
    assert shared.refused("backup", file)["code"] == "conflict"
    file.write_bytes(damage(file.read_bytes()))
    pid = shared.pid
    assert "not a whole backup" in shared.refused("restore", file, "--force")["message"]
    assert shared.status()["pid"] == pid


def test_what_a_killed_restore_left_is_deleted(desk):
    desk.cli("stop")
    script = (
        "import os, sys; from hivenode.node.home import Home\nwith Home(sys.argv[1]).restoring(): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, desk.home.path], check=True)
    (abandoned,) = desk.home.path.glob("restoring-*")
    with desk.home.restoring() as under_way:
        desk.cli("start")
        assert (abandoned.exists(), under_way.path.exists()) == (False, True)
