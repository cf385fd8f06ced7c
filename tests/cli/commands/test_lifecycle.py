"""Starting, stopping and killing the node."""

import itertools
import json
import os
import signal
import socket
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import pytest

from tests.harness import PASSPHRASE, can_run, eventually

pytestmark = pytest.mark.fresh_processes

WRITER = """
import sys
from hivenode.cli.client import Client
client = Client(sys.argv[1])
for n in range(50):
    client.remember(f"writer {sys.argv[2]} memory {n}", channel="sense")
"""


def test_three_writers_start_one_node(desk):
    desk.stop()
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, desk.path, name]) for name in "xyz"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(desk.found("writer", limit=1000)) == 150
    assert desk.home.log_file.read_text().count(" serves ") == 2


def test_start_and_stop_are_idempotent_and_keep_the_endpoint(desk):
    endpoint = desk.endpoint
    assert desk.cli("start")["pid"] == desk.cli("start")["pid"] == desk.pid
    assert desk.cli("stop") == desk.cli("stop") == {"running": False}
    assert not desk.home.endpoint_file.exists()
    desk.cli("status")
    assert desk.endpoint == endpoint


def test_node_of_an_older_release_is_restarted(desk):
    pid = desk.pid
    desk.home.endpoint_file.write_text(json.dumps({**desk.endpoint, "version": "0.0.1"}))
    assert desk.cli("status")["pid"] != pid


def test_whatever_takes_a_dead_nodes_port_is_sent_nothing(desk):
    port = int(desk.endpoint["url"].rpartition(":")[2])
    desk.kill()
    with socket.create_server(("127.0.0.1", port)) as squatter:
        assert desk.cli("remember", "still works", "--channel", "act")["state"] == "asserted"
        squatter.setblocking(False)
        with pytest.raises(BlockingIOError):
            squatter.accept()


def test_kill_keeps_every_acknowledged_write_and_never_half_a_replacement(desk):
    acknowledged = []
    numbers = itertools.count()

    def replace_for_ever(enough):
        with suppress(OSError, HTTPException):
            while True:
                number = next(numbers)
                old = desk.remember(f"old value {number}")
                acknowledged.append(desk.remember(f"new value {number}", replaces=old["id"])["text"])
                if number % 37 == 36:
                    enough.set()

    for _ in range(4):
        enough = threading.Event()
        with ThreadPoolExecutor(4) as pool:
            for _ in range(4):
                pool.submit(replace_for_ever, enough)
            assert enough.wait(60)
            desk.kill()
        desk.start()
        replacements = desk.found("new", limit=1000)
        assert set(acknowledged) <= set(replacements)
        replaced = desk.found("old", state="superseded", limit=1000)
        assert sorted(text.replace("old", "new") for text in replaced) == sorted(replacements)


def test_serve_runs_in_the_foreground_until_interrupted(desk):
    assert desk.refused("serve")["code"] == "conflict"
    desk.stop()
    with desk.launch("serve", "--listen", "127.0.0.1:0") as server:
        assert "serves" in server.stderr.readline()
        assert desk.status()["pid"] == server.pid
        server.send_signal(signal.SIGINT)
        assert server.wait() == 0
    assert not desk.home.is_running()


def test_listen_address_that_is_taken_or_malformed_is_explained(desk):
    for command in (["start"], ["serve", "--take-over"]):
        assert "HOST:PORT" in desk.refused(*command, "--listen", "nonsense")["message"]
        assert desk.home.is_running()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert (
            f"cannot listen for peers on {address}" in desk.refused("start", "--listen", address)["message"]
        )
    assert desk.cli("start", "--listen", address)["addresses"] == [address]
    desk.stop()
    assert desk.cli("status")["addresses"] == [address]


@pytest.mark.skipif(not Path("/proc/self/environ").exists(), reason="needs /proc")
@pytest.mark.parametrize("command", ["start", "serve"])
def test_passphrase_never_reaches_the_node(desk, command):
    desk.stop()
    with desk.launch(command) as starter:
        eventually(desk.home.endpoint_file.exists)
        desk.cli("owner", "set", "device_cap", "3")
        files = [Path(f"/proc/{desk.pid}/{name}") for name in ("environ", "cmdline")]
        assert [path for path in files if PASSPHRASE.encode() in path.read_bytes()] == []
        assert desk.holders(PASSPHRASE.lower()) == []
        desk.stop()
        starter.wait()


def test_home_is_private(desk):
    desk.remember_all(f"memory {n}" for n in range(2_100))
    desk.index_written()
    modes = {
        (path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in [desk.path, *desk.path.rglob("*")]
    }
    assert modes == {(True, 0o700), (False, 0o600)}


def test_log_rotates(desk):
    desk.stop()
    desk.home.log_file.write_bytes(b"x" * (3 << 20))
    desk.start()
    eventually((desk.path / "node.log.1").exists)
    assert desk.home.log_file.stat().st_size < 1 << 20


@pytest.mark.parametrize("is_running", [True, False])
def test_sandbox_without_loopback_is_named(desk, is_running):
    sandbox = ("unshare", "--map-root-user", "--net")
    if not can_run(*sandbox):
        pytest.skip("network namespaces are not allowed here")
    if not is_running:
        desk.stop()
    error = desk.refused("search", "anything", prefix=sandbox)
    assert (error["code"], "sandbox" in error["message"], "init" in error["message"]) == (
        "unavailable",
        True,
        False,
    )
    # It has not left behind a node that nobody outside the sandbox can reach.
    assert desk.cli("status")["name"] == "desk"


def test_sandbox_without_the_home_is_named(desk):
    sandbox = ("setpriv", "--bounding-set=-dac_override,-dac_read_search") if os.geteuid() == 0 else ("env",)
    if not can_run(*sandbox):
        pytest.skip("root's file access cannot be dropped here")
    desk.path.chmod(0)
    try:
        error = desk.refused("search", "anything", prefix=sandbox)
    finally:
        desk.path.chmod(0o700)
    assert (error["code"], "sandbox" in error["message"], "init" in error["message"]) == (
        "unavailable",
        True,
        False,
    )


def test_files_that_the_node_can_make_again_never_lock_the_user_out(desk):
    desk.home.endpoint_file.unlink()
    assert desk.cli("status")["pid"] == desk.pid
    desk.stop()
    desk.home.network_file.write_text("")
    assert desk.cli("status")["name"] == "desk"
