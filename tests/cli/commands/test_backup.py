import os
import re
import signal
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.harness import Refusal, eventually, synced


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


def test_restore_keeps_no_record_that_another_key_was_moved(desk, tmp_path):
    desk.cli("backup", "saved.zip")
    desk.cli("owner", "export-key", "exported.key")
    aside = Path(desk.cli("restore", "saved.zip", "--force")["set_aside"])
    assert (aside / "owner.moved").exists() and not desk.home.key_moved_file.exists()


def test_restore_warns_of_an_owner_key_that_the_backup_lacks(desk):
    desk.cli("backup", "saved.zip")
    assert "import-key" not in desk.run("restore", "saved.zip", "--force").stdout
    desk.cli("owner", "recover", "--keep-all", stdin=desk.founded["recovery_code"])
    newer_key = desk.home.owner_key_file.read_bytes()
    [named] = re.findall(r"import-key (\S+)`", desk.run("restore", "saved.zip", "--force").stdout)
    assert Path(named).read_bytes() == newer_key


def test_backup_under_writes_is_one_instant(desk, new_device, tmp_path):
    desk.remember_all(f"filler {n} " + "padding " * 100 for n in range(2_000))
    with ThreadPoolExecutor(1) as pool:
        written = 0
        while written <= 20:
            (tmp_path / "saved.zip").unlink(missing_ok=True)
            backing_up = pool.submit(desk.cli, "backup", "saved.zip")
            while not backing_up.done():
                written += bool(desk.remember(f"during {written}"))
    assert desk.status()["memories"] == 2_000 + written
    assert list(desk.path.rglob("data.mdb")) == [desk.home.store_folder / "data.mdb"]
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


# Loaded into a command, this stops its process as it begins to copy the store into or out of the zip file.
STOPS_AT_THE_STORE = """
import os, shutil, signal, sys
copy = shutil.copyfileobj
def stop_and_copy(source, *arguments):
    if source.name.endswith("data.mdb"):
        os.kill(os.getpid(), signal.SIGSTOP)
    copy(source, *arguments)
shutil.copyfileobj = stop_and_copy
"""


@pytest.fixture
def halfway(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(STOPS_AT_THE_STORE)

    @contextmanager
    def launch(device, *arguments):
        with device.launch(*arguments, env={"PYTHONPATH": str(tmp_path / "site")}) as command:
            try:
                assert os.WIFSTOPPED(os.waitpid(command.pid, os.WUNTRACED)[1])
                yield command
            finally:
                command.kill()

    return launch


@pytest.fixture
def stick(tmp_path):
    (tmp_path / "stick").mkdir()
    return tmp_path / "stick"


def leftovers(device, stick):
    return [*device.path.glob("backing-up-*"), *device.path.glob("restoring-*"), *stick.glob(".*")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_backup_clears_up_by_itself(desk, halfway, stick, number):
    with halfway(desk, "backup", stick) as backup:
        desk.stop()
        backup.send_signal(number)
        backup.send_signal(signal.SIGCONT)
        assert (backup.wait(), "Traceback" in backup.stderr.read()) == (128 + number, False)
    assert leftovers(desk, stick) == list(stick.iterdir()) == []


def test_killed_backup_is_cleared_and_one_under_way_is_not(desk, halfway, stick):
    secret = desk.remember("a secret to erase")
    with halfway(desk, "backup", stick) as surviving:
        its_own = leftovers(desk, stick)
        with halfway(desk, "backup", stick):
            assert len(leftovers(desk, stick)) == 2 * len(its_own) == 4
        eventually(lambda: leftovers(desk, stick) == its_own)
        desk.cli("owner", "erase", secret["id"], "--yes")
        assert desk.holders("a secret to erase") == []
        desk.stop()
        desk.cli("backup", stick)
        surviving.send_signal(signal.SIGCONT)
        assert surviving.wait() == 0
    assert leftovers(desk, stick) == []
    first, second = stick.iterdir()
    assert zipfile.ZipFile(first).testzip() is zipfile.ZipFile(second).testzip() is None


def test_backup_killed_with_its_node_is_cleared_at_the_next_start(desk, halfway, stick):
    with halfway(desk, "backup", stick):
        desk.kill()
    assert leftovers(desk, stick) != []
    desk.start()
    assert leftovers(desk, stick) == []


def test_interrupted_restore_leaves_nothing(shared, new_device, halfway, stick):
    file, fresh = shared.cli("backup", stick)["file"], new_device("fresh")
    with halfway(fresh, "restore", file):
        pass
    (abandoned,) = leftovers(fresh, stick)
    with halfway(fresh, "restore", file) as terminated:
        assert not abandoned.exists()
        terminated.terminate()
        terminated.send_signal(signal.SIGCONT)
        terminated.wait()
    assert leftovers(fresh, stick) == []
    with halfway(shared, "restore", file, "--force"):
        assert leftovers(shared, stick) != []
    eventually(lambda: leftovers(shared, stick) == [])


def test_snapshot_waits_for_the_program_that_asked_for_it(shared):
    assert Path(shared.post("snapshot")["file"]).is_relative_to(shared.home.snapshot_folder)
    for scratch in ("../elsewhere", "backing-up-00"):
        with pytest.raises(Refusal, match="invalid"):
            shared.post("snapshot", scratch=scratch)
