"""Five nodes in network namespaces of their own, on one bridge, with partitions and packet loss."""

import subprocess
from contextlib import ExitStack

import pytest

from tests.harness import can_run, eventually, namespaces

NAMES = ("a", "b", "c", "d", "outbound")
ADDRESSES = {name: f"10.77.0.{number}" for number, name in enumerate(NAMES, 1)}


def enter(pid):
    return ("nsenter", "--target", str(pid), "--user", "--net", "--preserve-credentials")


def shell(prefix, script, stdin=None):
    subprocess.run([*prefix, "sh", "-ec", script], input=stdin, text=True, check=True)


@pytest.fixture
def hosts(new_device):
    if not can_run(
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        "ip link add name probe type bridge && nft list ruleset",
    ):
        pytest.skip("this needs network namespaces, iproute2 and nftables")
    with ExitStack() as stack:
        switch = enter(stack.enter_context(namespaces("unshare", "--map-root-user", "--net")))
        shell(switch, "ip link add name switch up type bridge")
        devices = {}
        for name in NAMES:
            pid = stack.enter_context(namespaces(*switch, "unshare", "--net"))
            shell(switch, f"ip link add to-{name} up master switch type veth peer name eth0 netns {pid}")
            shell(
                enter(pid),
                f"ip link set lo up; ip addr add {ADDRESSES[name]}/24 dev eth0; ip link set eth0 up",
            )
            devices[name] = new_device(name)
            devices[name].prefix = enter(pid)
        yield devices


def set_network(hosts, *sides, loss_percent=0):
    """Packets pass only within a side, and nothing can connect to `outbound`."""
    for side in sides:
        for name in side:
            cut_off = [ADDRESSES[other] for other in NAMES if other not in side]
            rules = ["iif lo accept", *(f"ip saddr {address} drop" for address in cut_off)]
            rules += [f"numgen random mod 100 < {loss_percent} drop"] if loss_percent else []
            rules += ["tcp flags & (syn | ack) == syn drop"] if name == "outbound" else []
            chain = (
                "chain in { type filter hook input priority 0; "
                + "".join(f"{rule}; " for rule in rules)
                + "}"
            )
            shell(hosts[name].prefix, "nft -f -", f"flush ruleset\ntable ip faults {{\n{chain}\n}}\n")


def texts(device):
    return {memory["text"] for memory in device.cli("search", "--limit", "100")["results"]}


def test_five_nodes_converge_across_partitions_and_loss(hosts):
    owner = hosts["a"]
    set_network(hosts, NAMES)
    owner.cli("init", "--name", "a")
    owner.cli("start", "--listen", "0.0.0.0:7421")
    for name in NAMES[1:]:
        hosts[name].cli("join", owner.cli("invite")["code"], "--name", name)
        owner.cli("owner", "admit", name)
        hosts[name].cli("start", "--listen", f"{ADDRESSES[name]}:7421")
    to_erase = owner.cli("remember", "to be forgotten", "--channel", "sense")
    eventually(lambda: all(texts(device) for device in hosts.values()), 90)

    written = set()
    for number, sides in enumerate(
        [(("a", "b"), ("c", "d", "outbound")), (("a", "outbound"), ("b", "c"), ("d",))]
    ):
        set_network(hosts, *sides, loss_percent=10)
        fresh = {
            name: hosts[name].cli("remember", f"{name} in {number}", "--channel", "act")["text"]
            for name in NAMES
        }
        written.update(fresh.values())
        for side in sides:
            ours = {fresh[name] for name in side}
            for name in side:
                eventually(lambda name=name, ours=ours: ours <= texts(hosts[name]), 120)
                assert texts(hosts[name]) & set(fresh.values()) == ours
    owner.cli("owner", "forget", to_erase["id"])

    # Nobody runs `sync`: the nodes must find each other again by themselves.
    set_network(hosts, NAMES, loss_percent=10)
    for device in hosts.values():
        eventually(lambda device=device: texts(device) == written, 120)
    assert len({(s["set_digest"], s["view_digest"]) for s in (d.cli("status") for d in hosts.values())}) == 1
