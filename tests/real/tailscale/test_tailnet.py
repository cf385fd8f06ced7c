"""Two devices on a real tailnet."""

import itertools
import json
import os
import sys

import pytest

from tests.harness import eventually
from tests.real.tailscale.steps import (
    RECOVERY_SECONDS,
    check_both_ways,
    follow_the_readme,
    wait_for,
    write_on_each,
)
from tests.real.tailscale.tailnet import PROGRAMS

MODES = ("tun", "userspace")


@pytest.mark.parametrize(("inviter_mode", "joiner_mode"), list(itertools.product(MODES, MODES)))
def test_two_devices_follow_the_readme(machine, inviter_mode, joiner_mode):
    desk, laptop = machine("desk", inviter_mode), machine("laptop", joiner_mode)
    follow_the_readme(desk, laptop)
    check_both_ways(desk, laptop)
    for device, mode in ((desk, inviter_mode), (laptop, joiner_mode)):
        status = device.host.status()
        assert status["TUN"] == (mode == "tun")
        # Only the tailnet can have carried the entries, since the node offers no other address.
        offered = {address.rpartition(":")[0].strip("[]") for address in device.cli("status")["addresses"]}
        assert offered == {*status["TailscaleIPs"], "127.0.0.1"}
        assert "default" not in device.host.shell("ip -4 route show table all; ip -6 route show table all")


@pytest.mark.parametrize("mode", MODES)
def test_megabytes_cross_the_relay_when_there_is_no_direct_path(machine, mode):
    desk, laptop = machine("desk"), machine("laptop")
    for device in (desk, laptop):
        device.host.block_direct_paths()
        device.host.start_daemon(mode)
        device.host.up()
    desk.cli("init", "--name", "desk")
    pages = {f"page {number}": os.urandom(100_000).hex(" ", 4) for number in range(8)}
    for title, text in pages.items():
        desk.cli("note", "write", title, stdin=text)
    follow_the_readme(desk, laptop)
    check_both_ways(desk, laptop)
    laptop.cli("sync")
    assert laptop.cli("status")["view_digest"] == desk.cli("status")["view_digest"]
    [peer] = laptop.host.status()["Peer"].values()
    assert peer["CurAddr"] == "" and peer["RxBytes"] > 1_000_000


@pytest.mark.parametrize("mode", MODES)
def test_tailscale_starts_after_the_nodes(machine, mode):
    desk, laptop = machine("desk"), machine("laptop", mode)
    desk.cli("init", "--name", "desk")
    assert "bring Tailscale up" in desk.run("invite").stderr
    first_node = desk.cli("status")["pid"]
    desk.host.start_daemon(mode)
    desk.host.up()
    follow_the_readme(desk, laptop)
    assert desk.cli("status")["pid"] == first_node

    # Both machines reboot, and their nodes come up first.
    for device in (desk, laptop):
        device.cli("stop")
        device.host.stop_daemon()
    texts = write_on_each(desk, laptop)
    assert "Tailscale does not answer on this device" in laptop.run("sync").stdout
    for device in (desk, laptop):
        device.host.start_daemon(mode)
    wait_for(texts, desk, laptop)


@pytest.mark.parametrize("mode", MODES)
def test_tailscale_restarts_under_running_nodes(machine, mode):
    desk, laptop = machine("desk", mode), machine("laptop", mode)
    follow_the_readme(desk, laptop)
    nodes = [desk.pid, laptop.pid]
    [other_mode] = set(MODES) - {mode}
    for stop, start in [
        (desk.host.stop_daemon, lambda: desk.host.start_daemon(mode)),
        (laptop.host.kill_daemon, lambda: laptop.host.start_daemon(mode)),
        (lambda: desk.host.tailscale("down"), desk.host.up),
        (laptop.host.stop_daemon, lambda: laptop.host.start_daemon(other_mode)),
    ]:
        stop()
        texts = write_on_each(desk, laptop)
        start()
        wait_for(texts, desk, laptop)
    assert [desk.pid, laptop.pid] == nodes


def test_join_says_what_is_wrong_with_tailscale_and_the_code_still_works(machine):
    desk, laptop = machine("desk", "tun"), machine("laptop")
    desk.cli("init", "--name", "desk")
    code = desk.cli("invite")["code"]
    assert "Tailscale does not answer on this device" in laptop.refused("join", code)["message"]
    laptop.host.start_daemon("tun")
    assert "Tailscale is logged out on this device" in laptop.refused("join", code)["message"]
    laptop.host.up()
    laptop.host.tailscale("down")
    assert "Tailscale is not connected on this device" in laptop.refused("join", code)["message"]
    laptop.host.up()
    laptop.cli("join", code, "--name", "laptop")
    desk.cli("owner", "admit", "laptop")
    eventually(lambda: laptop.cli("status")["membership"] == "member", RECOVERY_SECONDS)
    check_both_ways(desk, laptop)


def test_userspace_daemon_with_its_own_socket_and_an_address_given_by_name(machine, tmp_path):
    desk, laptop = machine("desk", "tun"), machine("laptop")
    laptop.host.socket = "/run/elsewhere.sock"
    laptop.host.start_daemon("userspace")
    laptop.host.up()
    script = tmp_path / "tailscale"
    script.write_text(f'#!/bin/sh\nexec {PROGRAMS}/tailscale --socket={laptop.host.socket} "$@"\n')
    script.chmod(0o700)
    laptop.env["HIVENODE_TAILSCALE"] = str(script)
    desk.cli("init", "--name", "desk")
    invitation = desk.cli("invite")
    port = invitation["addresses"][0].rpartition(":")[2]
    laptop.cli("join", invitation["code"], "--name", "laptop", "--address", f"desk:{port}")
    assert [device["name"] for device in desk.cli("devices")["devices"]] == ["desk", "laptop"]


def test_userspace_daemons_proxy_serves_a_node_that_has_no_tailscale_command(machine):
    desk, laptop = machine("desk", "tun"), machine("laptop")
    laptop.host.start_daemon("userspace", "--outbound-http-proxy-listen=127.0.0.1:1055")
    laptop.host.up()
    laptop.env |= {"HIVENODE_TAILSCALE": "off", "HIVENODE_PROXY": "http://127.0.0.1:1055"}
    follow_the_readme(desk, laptop)
    check_both_ways(desk, laptop)


_CALL = """
import http.client, json, sys
address, method, path, headers = json.loads(sys.argv[1])
connection = http.client.HTTPConnection(address, timeout=60)
connection.request(method, path, "{}", headers)
response = connection.getresponse()
print(json.dumps([response.status, response.read().decode()]))
"""


def test_local_api_refuses_the_other_device_although_userspace_mode_forwards_it(machine):
    desk, laptop = machine("desk", "userspace"), machine("laptop", "tun")
    follow_the_readme(desk, laptop)
    desk.cli("remember", "the vault opens at noon", "--channel", "sense")
    local = desk.endpoint["url"].removeprefix("http://")
    forwarded = local.replace("127.0.0.1", desk.host.status()["TailscaleIPs"][0])

    def call(caller, address, method, path, **headers):
        return json.loads(
            caller.host.run(sys.executable, "-c", _CALL, json.dumps([address, method, path, headers]))
        )

    status, body = call(desk, local, "POST", "/v1/search", Authorization=f"Bearer {desk.endpoint['token']}")
    assert status == 200 and "vault" in body
    own_token = {"Authorization": f"Bearer {laptop.endpoint['token']}"}
    for method, path in [
        ("POST", "/v1/search"),
        ("POST", "/v1/stop"),
        ("POST", "/sign-in"),
        ("GET", "/metrics"),
    ]:
        # The Host header is the caller's to choose, so the token is what must hold.
        for headers, expected in [({}, 403), ({"Host": local}, 401), ({"Host": local, **own_token}, 401)]:
            status, body = call(laptop, forwarded, method, path, **headers)
            assert (status, json.loads(body)["error"]["code"]) == (expected, "unauthorized")
