"""Files of the home are deleted, moved and replaced under its running node."""

import asyncio
import fcntl
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest

from hivenode.cli import daemon
from hivenode.cli.agents import hook
from hivenode.cli.transport import post
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Endpoint
from hivenode.node.home.locks import is_locked
from hivenode.node.schema.health import Status
from hivenode.node.schema.memories import Remember
from hivenode.node.store.anchored_store import AnchoredStore
from tests.harness import eventually
from tests.node.conftest import Workshop


@contextmanager
def frozen(pid):
    """The node notices nothing until this ends."""
    os.kill(pid, signal.SIGSTOP)
    try:
        # The signal takes a moment to reach every thread.
        eventually(lambda: subprocess.check_output(["ps", "-o", "stat=", "-p", str(pid)]).startswith(b"T"))
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def has_ended(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def replace_with_a_copy(path):
    aside = path.rename(path.with_name(path.name + ".aside"))
    (shutil.copytree if aside.is_dir() else shutil.copy)(aside, path)


def test_deleted_lock_files_leave_one_node_and_lose_nothing(desk):
    pid, to_erase = desk.pid, desk.remember("to be erased")
    with frozen(pid):
        desk.home.node_lock_file.unlink()
        desk.home.start_lock_file.unlink()
        assert desk.home.is_running() and hook._endpoint(desk.path) == desk.endpoint
        assert desk.refused("serve")["code"] == "conflict"
    assert desk.cli("status")["pid"] == pid
    desk.cli("owner", "erase", to_erase["id"], "--yes")
    desk.remember("acknowledged afterwards")
    eventually(lambda: is_locked(desk.home.node_lock_file) and desk.home.node_lock_file.read_text())
    assert desk.pid == pid
    assert "acknowledged afterwards" in desk.hook("prompt", prompt="what was acknowledged afterwards?")
    desk.stop()
    assert desk.start().found() == ["acknowledged afterwards"]


def test_replaced_lock_file_is_locked_again(shared):
    pid = shared.pid
    replace_with_a_copy(shared.home.node_lock_file)
    eventually(lambda: is_locked(shared.home.node_lock_file))
    assert shared.cli("status")["pid"] == pid


def test_node_gives_way_to_one_that_knows_only_the_lock_file(desk):
    pid = desk.pid
    with frozen(pid):
        desk.home.node_lock_file.unlink()
        rival = desk.home.node_lock_file.open("w")
        fcntl.flock(rival, fcntl.LOCK_EX)
    with rival:
        eventually(lambda: has_ended(pid))
        # By now that file may be the other node's.
        assert desk.home.endpoint_file.exists()


def test_no_node_starts_during_a_pause_even_without_the_start_lock(desk):
    with daemon.paused(desk.home):
        desk.home.start_lock_file.unlink()
        assert desk.refused("serve")["code"] == "conflict"


DISPLACEMENTS = {
    "home replaced": lambda home: replace_with_a_copy(home.path),
    "file replaced": lambda home: replace_with_a_copy(home.store_folder / "data.mdb"),
    "store deleted": lambda home: shutil.rmtree(home.store_folder),
}


@pytest.mark.parametrize("displacement", DISPLACEMENTS)
def test_no_write_is_acknowledged_into_a_file_that_nobody_will_open(desk, displacement):
    pid, endpoint = desk.pid, Endpoint(**desk.endpoint)
    desk.remember("from before")
    with frozen(pid):
        DISPLACEMENTS[displacement](desk.home)
    with pytest.raises((HivenodeError, OSError)):
        post(endpoint, Remember(text="too late", channel="sense"), 30)
    eventually(lambda: has_ended(pid))
    assert desk.start().found() == ["from before"]


def test_store_refuses_from_the_first_write_after_its_file_has_moved(tmp_path):
    workshop = Workshop(tmp_path)

    async def write_around_a_move():
        store = AnchoredStore(tmp_path / "store", workshop.acts[0].id)
        await store.prepare()
        await store.write(lambda replica: replica.ingest(workshop.acts))
        await store.compact()
        await store.write(workshop.claim("compacting is no move"))
        replace_with_a_copy(tmp_path / "store")
        for attempt in (store.write(workshop.claim("too late")), store.compact()):
            with pytest.raises(HivenodeError, match="nothing was stored"):
                await attempt
        await store.close()

    asyncio.run(write_around_a_move())


def test_older_store_copied_over_the_open_file_stops_the_node(desk, tmp_path):
    file = desk.home.store_folder / "data.mdb"
    desk.stop()
    older = shutil.copy(file, tmp_path)
    pid = desk.start().pid
    desk.remember("newer")
    with frozen(pid):
        shutil.copyfile(older, file)
    eventually(lambda: has_ended(pid))
    desk.start().remember("afterwards")
    assert desk.found() == ["afterwards"]


def test_moved_home_is_served_at_its_new_place(desk, new_device):
    pid, moved = desk.pid, new_device("moved")
    desk.remember("from before")
    desk.path.rename(moved.path)
    assert [
        memory["text"] for memory in eventually(lambda: has_ended(pid) and moved.cli("search"))["results"]
    ] == ["from before"]
    assert not desk.path.exists()


@pytest.mark.parametrize("keeps_the_folder", [False, True])
def test_deleted_home_stays_deleted(desk, keeps_the_folder):
    pid = desk.pid
    with frozen(pid):
        subprocess.run(["rm", "-r", *(desk.path.iterdir() if keeps_the_folder else [desk.path])], check=True)
    eventually(lambda: has_ended(pid))
    # The node may save its list of peers as it stops. That holds no secret and does not hinder `init`.
    assert {path.name for path in desk.path.glob("*")} <= ({"peers.json"} if keeps_the_folder else set())


@pytest.mark.parametrize(
    "content", [b"", b"\xff\x00 garbage", b"[]", b'{"url": "nowhere", "token": "t", "version": "9.0.0"}']
)
def test_damaged_endpoint_file_is_written_again(shared, content):
    pid, sound = shared.pid, shared.home.endpoint_file.read_bytes()
    shared.home.endpoint_file.write_bytes(content)
    eventually(lambda: shared.home.endpoint_file.read_bytes() == sound)
    with frozen(pid):
        shared.home.endpoint_file.write_bytes(content)
        assert daemon._endpoint(shared.home) is None
    assert daemon.call(shared.home, Status()).pid == pid


def test_only_the_keys_are_beyond_making_again(desk):
    desk.stop()
    home = desk.home
    for file in (home.setup_file, home.certificate_file, home.environment_file, home.node_lock_file):
        file.write_bytes(b"\xff garbage")
    home.network_file.write_text('{"token": "", "api_port": 99999}')
    assert desk.cli("status")["name"] == "desk"
    desk.cli("setup", "codex", "--remove")
    home.owner_key_file.write_text("")
    assert "owner import-key" in desk.refused("owner", "passphrase")["message"]
