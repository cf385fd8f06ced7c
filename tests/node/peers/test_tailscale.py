"""Tailscale's modes and failures, with a stand-in for its command. `tests/real/tailscale/` runs the real one.

Nodes that are given Tailscale's addresses run in a network namespace that has only loopback. As in
userspace mode, no route leads to those addresses there.
"""

import asyncio
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from hivenode.node.peers import network_watcher, tailscale
from tests.harness import can_run, eventually, namespaces

STAND_IN = """
import os, pathlib, select, socket, sys
here = pathlib.Path(sys.argv[0])
if sys.argv[1] == "status":
    print(here.with_suffix(".json").read_text())
    sys.exit()
command, dashes, host, port = sys.argv[1:]
assert (command, dashes) == ("nc", "--")
with here.with_suffix(".calls").open("a") as calls:
    print(os.getpid(), host, file=calls)
far = socket.create_connection(("127.0.0.1", int(port)))
while True:
    source = select.select([0, far.fileno()], [], [])[0][0]
    if not (data := os.read(source, 4096)):
        break
    os.write(1 if source else far.fileno(), data)
"""


class StandIn:
    def __init__(self, path):
        self.path = path
        path.write_text(f"#!{sys.executable} -IS{STAND_IN}")
        path.chmod(0o700)

    def report(self, state, *hosts):
        status = {"BackendState": state, "TailscaleIPs": hosts, "TUN": False}
        self.path.with_suffix(".json").write_text(json.dumps(status))

    def fail(self):
        self.path.with_suffix(".json").unlink()

    def calls(self):
        return [line.split() for line in self.path.with_suffix(".calls").read_text().splitlines()]


@pytest.fixture
def in_userspace_mode(new_device, tmp_path):
    if not can_run("unshare", "--map-root-user", "--net", "sh", "-c", "ip link set lo up"):
        pytest.skip("this needs network namespaces and iproute2")
    with namespaces("unshare", "--map-root-user", "--net") as pid:
        prefix = ("nsenter", f"--target={pid}", "--user", "--net", "--preserve-credentials")
        subprocess.run([*prefix, "ip", "link", "set", "lo", "up"], check=True)

        def make(name, host):
            device = new_device(name)
            device.prefix, device.tailscale = prefix, StandIn(tmp_path / f"tailscale-{name}")
            device.tailscale.report("Running", host)
            device.env["HIVENODE_TAILSCALE"] = str(device.tailscale.path)
            return device

        yield make


def test_userspace_mode_needs_no_proxy_and_a_failure_names_its_cause(in_userspace_mode):
    desk, laptop = in_userspace_mode("desk", "100.64.0.1"), in_userspace_mode("laptop", "100.64.0.2")
    desk.cli("init", "--name", "desk")
    desk.cli("start", "--listen", "0.0.0.0:7421")
    invitation = desk.cli("invite")
    assert invitation["addresses"] == ["100.64.0.1:7421", "127.0.0.1:7421"]

    # The two share one loopback here, so the joiner is given only the address that needs Tailscale.
    join = ("join", invitation["code"], "--name", "laptop", "--address", "100.64.0.1:7421")
    laptop.tailscale.report("NeedsLogin")
    assert "Tailscale is logged out on this device" in laptop.refused(*join)["message"]
    laptop.tailscale.report("Running", "100.64.0.2")
    laptop.cli(*join)
    assert [device["name"] for device in desk.cli("devices")["devices"]] == ["desk", "laptop"]
    assert {host for _, host in laptop.tailscale.calls()} == {"100.64.0.1"}

    # A process that nobody has waited for would stay in /proc.
    tunnels = [Path("/proc", pid) for pid, _ in laptop.tailscale.calls()]
    desk.cli("stop")
    eventually(lambda: not any(tunnel.exists() for tunnel in tunnels))


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    made = StandIn(tmp_path / "tailscale")
    monkeypatch.setenv("HIVENODE_TAILSCALE", str(made.path))
    monkeypatch.setattr(tailscale, "_latest", tailscale.Tailnet())
    return made


def read():
    return asyncio.run(tailscale.read_tailnet(with_others=False))


@pytest.mark.parametrize(
    ("state", "advice"),
    [("Stopped", "tailscale up"), ("NeedsMachineAuth", "administrator"), ("SomethingNew", "tailscale up")],
)
def test_a_tailscale_that_is_not_running_has_a_next_step(stand_in, state, advice):
    stand_in.report(state, "127.0.0.2")
    assert read().hosts == () and advice in tailscale.latest_tailnet().problem


def test_a_missing_command_is_a_problem_unless_the_user_turned_it_off(stand_in, monkeypatch):
    monkeypatch.setenv("HIVENODE_TAILSCALE", "off")
    assert read().problem is None
    monkeypatch.delenv("HIVENODE_TAILSCALE")
    monkeypatch.setattr(tailscale.shutil, "which", lambda _: None)
    assert "no `tailscale` command" in read().problem


def test_the_command_is_found_where_a_short_path_would_miss_it(stand_in, monkeypatch, tmp_path):
    monkeypatch.delenv("HIVENODE_TAILSCALE")
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    monkeypatch.setattr(tailscale, "_MACOS_APP", str(tmp_path / "absent"))
    monkeypatch.setattr(tailscale, "_USUAL_PLACES", [str(stand_in.path)])
    assert tailscale.tailscale_command() == str(stand_in.path)


def watched():
    mesh = Mock(links=[], directory=SimpleNamespace(tailnet=tailscale.Tailnet()))
    return network_watcher.NetworkWatcher(Mock(addresses=[], follow=AsyncMock()), {b"hive": mesh}), mesh


def test_peers_are_called_at_once_when_tailscale_returns_with_the_same_address(stand_in):
    watcher, mesh = watched()
    stand_in.report("Running", "127.0.0.2")
    asyncio.run(watcher.look())
    stand_in.fail()
    asyncio.run(watcher.look())
    assert watcher.tailnet.hosts == ("127.0.0.2",) and mesh.redial.call_count == 0
    stand_in.report("Running", "127.0.0.2")
    asyncio.run(watcher.look())
    assert mesh.redial.call_count == 1


def test_peers_are_called_at_once_when_an_interface_gains_an_address(monkeypatch):
    watcher, mesh = watched()
    listings = iter([["127.0.0.1"], ["127.0.0.1"], ["127.0.0.1", "127.0.0.2"], ["127.0.0.2", "127.0.0.1"]])

    def next_listing():
        if (listing := next(listings, None)) is None:
            raise EOFError
        return listing

    monkeypatch.setattr(network_watcher, "interface_hosts", next_listing)
    monkeypatch.setattr(network_watcher, "_TICK_SECONDS", 0)
    with pytest.raises(EOFError):
        asyncio.run(watcher.run())
    assert mesh.redial.call_count == 1
