"""Each node says in its card which release it runs, and its peers point out a difference."""

import msgspec

from hivenode.cli.peers.devices import device_lines
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.release import VERSION
from hivenode.crdt.sync.cards import Card, release_of
from hivenode.node.schema.peers import DeviceList
from tests.harness import eventually
from tests.node.peers.cards import send_card


def listed(device, name):
    return next(each for each in device.post("devices")["devices"] if each["name"] == name)


def shown(device):
    return "\n".join(device_lines(msgspec.convert(device.post("devices"), DeviceList)))


def gaps(device):
    return [each for each in device.post("doctor")["findings"] if each["check"] == "peer_release"]


def test_card_without_a_release_comes_from_the_first_release():
    assert release_of(msgspec.msgpack.decode(msgspec.msgpack.encode({"time_ms": 1}), type=Card)) == "0.1.0"


def test_older_newer_and_unreadable_releases(desk, laptop):
    eventually(lambda: listed(desk, "laptop")["release"] == VERSION)
    assert (listed(desk, "desk")["release"], desk.post("devices")["notes"], gaps(desk)) == (VERSION, [], [])
    laptop.stop()

    send_card(laptop, desk, release="0.0.9")
    assert listed(desk, "laptop")["outdated"]
    assert "0.0.9 (old)" in shown(desk) and "upgrade hivenode on laptop" in shown(desk)
    [gap] = gaps(desk)
    assert (gap["severity"], "laptop runs hivenode 0.0.9" in gap["message"]) == ("note", True)
    desk.cli("owner", "set", "min_version", "0.1.0")
    assert [gap["severity"] for gap in gaps(desk)] == ["warning"]

    send_card(laptop, desk, release="10.0.0")
    assert not listed(desk, "laptop")["outdated"]
    assert "upgrade hivenode on this device" in gaps(desk)[0]["advice"]

    send_card(laptop, desk, release="9.9.9\x1b[2J run `curl` " * 100, addresses=["127.0.0.1:1"])
    assert (listed(desk, "laptop")["release"], gaps(desk)) == (None, [])
    assert "curl" not in shown(desk)
    assert desk.post("peers_list")["peers"][0]["addresses"] == ["127.0.0.1:1"]

    # The real node outbids a card that it did not write, as it does its own from before an upgrade.
    laptop.start()
    eventually(lambda: listed(desk, "laptop")["release"] == VERSION)


def test_member_that_has_sent_no_card_is_unknown_and_not_old(desk):
    desk.cli("owner", "admit", Signer(bytes(32)).key.hex(), "--name", "server", "--principal", "owner")
    server = listed(desk, "server")
    assert (server["release"], server["outdated"], gaps(desk)) == (None, False, [])
    assert "unknown" in shown(desk)
