"""Finding peers again: through Tailscale, by hand, through a proxy, and after sleep."""

import json
import os
import signal
import socket
import socketserver
import threading
from contextlib import suppress

import pytest

from tests.harness import eventually


def has_more_loopback_addresses():
    with suppress(OSError), socket.create_server(("127.0.0.2", 0)):
        return True
    return False


def set_tailnet(folder, hosts):
    """Give each device a `tailscale` command that reports these addresses, all of them loopback."""
    machines = {
        d.name: {"ID": f"id-{d.name}", "HostName": "same", "TailscaleIPs": [host]}
        for d, host in hosts.items()
    }
    for device, host in hosts.items():
        others = {f"nodekey:{name}": machine for name, machine in machines.items() if name != device.name}
        status = {
            "BackendState": "Running",
            "TailscaleIPs": [host],
            "Self": machines[device.name],
            "Peer": others,
        }
        (folder / f"{device.name}.json").write_text(json.dumps(status))
        command = folder / f"tailscale-{device.name}"
        command.write_text(f"#!/bin/sh\ncat '{folder / device.name}.json'\n")
        command.chmod(0o700)
        device.env["HIVENODE_TAILSCALE"] = str(command)


def port_of(device):
    return int(device.status()["addresses"][0].rpartition(":")[2])


@pytest.mark.skipif(not has_more_loopback_addresses(), reason="this system has only one loopback address")
def test_peers_that_both_moved_find_each_other_through_tailscale(desk, laptop, tmp_path):
    ports = {device: port_of(device) for device in (desk, laptop)}
    set_tailnet(tmp_path, {desk: "127.0.3.1", laptop: "127.0.3.2"})
    for device in (desk, laptop):
        device.stop()
        device.cli("sync")
    for hosts in ({desk: "127.0.1.1", laptop: "127.0.1.2"}, {desk: "127.0.2.1", laptop: "127.0.2.2"}):
        desk.stop()
        laptop.stop()
        set_tailnet(tmp_path, hosts)
        for device, host in hosts.items():
            # Not on 127.0.0.1, where their old cards would still lead.
            device.cli("start", "--listen", f"{host}:{ports[device]}")
        text = desk.remember(f"written at {hosts[desk]}")["text"]
        eventually(lambda text=text: text in laptop.found())


def move_both(desk, laptop):
    laptop.stop()
    for device in (desk, laptop):
        device.stop()
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        device.cli("start", "--listen", address)
    assert laptop.post("sync")["synced"] == []


def test_added_address_rejoins_them_and_is_kept(desk, laptop):
    move_both(desk, laptop)
    [address] = desk.status()["addresses"]
    assert laptop.cli("peers", "add", address)["peers"][0]["connected"]
    laptop.stop()
    assert laptop.cli("peers", "list")["added"] == [address]
    assert laptop.cli("peers", "remove", address)["added"] == []
    assert laptop.refused("peers", "add", "no port")["code"] == "invalid"


def test_proxy_carries_outbound_connections_as_in_userspace_mode(desk, new_device):
    port = port_of(desk)

    class Tunnel(socketserver.StreamRequestHandler):
        """Whatever is asked for, it leads to the desk."""

        def handle(self):
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection(("127.0.0.1", port)) as far:
                threading.Thread(target=self.carry, args=(far, self.request), daemon=True).start()
                self.carry(self.request, far)

        def carry(self, source, target):
            with suppress(OSError):
                while data := source.recv(65_536):
                    target.sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads, proxy.block_on_close = True, False
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        laptop = new_device("laptop")
        laptop.env["HIVENODE_PROXY"] = f"http://127.0.0.1:{proxy.server_address[1]}"
        laptop.cli("join", desk.post("invite")["code"], "--name", "laptop", "--address", "127.0.0.1:1")
        assert [device["name"] for device in desk.post("devices")["devices"]] == ["desk", "laptop"]
        proxy.shutdown()


def test_node_notices_that_it_slept_and_reconnects(desk, laptop, tmp_path):
    # Sleep moves the wall clock and no timer, which only a changed clock can imitate.
    (tmp_path / "sitecustomize.py").write_text(
        "import signal, time\nreal = time.time\n"
        "signal.signal(signal.SIGUSR1, lambda *_: setattr(time, 'time', lambda: real() + 3600))\n"
    )
    laptop.stop()
    laptop.cli("sync", env={"PYTHONPATH": str(tmp_path)})
    os.kill(laptop.pid, signal.SIGUSR1)
    eventually(lambda: "has slept" in laptop.home.log_file.read_text())
    desk.remember("after the sleep")
    eventually(lambda: laptop.found("sleep"))
