"""A device whose store is lost gets it back from its peers, and nobody is told that it was revoked."""

import os
import shutil
import socket

import pytest

from hivenode.crdt.log.keys import Signer
from hivenode.crdt.sync.frames import Entries, Presented, Refused, Unknown
from hivenode.node.home.layout import FORMAT, Identity
from hivenode.node.peers.snapshot import peer_snapshot_file
from tests.harness import Refusal, eventually, synced
from tests.node.peers.test_peer_port import call, store_bytes, stranger

LOSSES = {
    "folder moved away": shutil.rmtree,
    "folder emptied": lambda store: [file.unlink() for file in store.iterdir()],
    "data file of no length": lambda store: os.truncate(store / "data.mdb", 0),
}


def lose_store(device, how="folder moved away", *, snapshot_too=False):
    """A home that only 0.1.0 has run in has no peer snapshot."""
    device.stop()
    LOSSES[how](device.home.store_folder)
    if snapshot_too:
        peer_snapshot_file(device.home).unlink()


def move(device):
    """Start it on a port that its peers do not know, so that only it can dial."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    device.cli("start", "--listen", address)


def assert_refilled(device, peer):
    eventually(lambda: device.digests() == peer.digests() and not device.status()["refilling"])
    for each in (device, peer):
        # A founder is never "refilling". It warns until its own sync ends, just after the last entry.
        eventually(lambda: each.status()["warnings"] == [])  # noqa: B023
        assert "refuses this device" not in each.home.log_file.read_text()


def test_each_kind_of_loss_refills_whichever_side_can_dial(desk, laptop):
    desk.remember("said on the desk")
    laptop.remember("said on the laptop")
    synced(desk, laptop)
    for how in LOSSES:
        lose_store(laptop, how)
        move(laptop)
        # The write waits for the refill, so the log does not fork.
        laptop.remember(f"said after the {how}")
        assert_refilled(laptop, desk)

    lose_store(laptop)
    desk.stop()
    move(desk)
    laptop.start()
    assert_refilled(laptop, desk)
    eventually(lambda: len(laptop.found("said")) == 5)
    assert laptop.post("doctor")["findings"] == []


def test_write_is_refused_while_the_peer_is_offline_and_so_cannot_be_outranked(desk, laptop):
    laptop.post("retract", id=laptop.remember("the port is 5433")["id"], channel="sense")
    synced(desk, laptop)
    desk.stop()
    lose_store(laptop)
    for _ in range(2):
        with pytest.raises(Refusal, match=r"unavailable.*laptop lost its store.*peers is online"):
            laptop.start().remember("the port is 5433")
        assert "lost its store" in laptop.status()["warnings"][0]
        laptop.stop()
    assert [peer["name"] for peer in laptop.start().post("sync")["unreachable"]] == ["desk"]

    desk.start()
    assert_refilled(laptop, desk)
    assert laptop.remember("the port is 5433")["state"] == "asserted"


def test_doctor_lets_a_device_go_on_without_its_peers_and_both_branches_are_kept(desk, laptop):
    desk.remember("from before")
    synced(desk, laptop)
    laptop.stop()
    lose_store(desk)
    # With none of the laptop's log here, a revoke would discount all that it wrote.
    assert desk.refused("owner", "revoke", "laptop")["code"] == "unavailable"
    assert [f["fixed"] for f in desk.post("doctor", fix=True)["findings"] if f["check"] == "store"] == [True]
    desk.remember("from meanwhile")
    synced(desk, laptop.start())
    assert sorted(desk.found()) == sorted(laptop.found()) == ["from before", "from meanwhile"]


@pytest.mark.parametrize("snapshot_too", [False, True])
def test_owners_device_refills_and_does_not_take_its_own_acts_for_a_thiefs(desk, laptop, snapshot_too):
    laptop.remember("kept by the laptop")
    desk.cli("owner", "set", "device_cap", "3")
    synced(desk, laptop)
    lose_store(desk, snapshot_too=snapshot_too)
    desk.start()
    laptop.post("sync")
    assert_refilled(desk, laptop)
    assert desk.post("prepare_recovery")["disowned"] == []


def test_without_a_peer_snapshot_a_members_call_or_a_new_code_refills_and_a_stranger_cannot(desk, laptop):
    desk.remember("a private matter")
    desk.stop()
    lose_store(laptop, snapshot_too=True)
    assert "lost its store" in laptop.start().status()["warnings"][0]
    before, founding = store_bytes(laptop), desk.home.identity().founding
    for shown in (founding[:1], founding, founding[1:]):
        assert call(laptop, stranger(), Entries(shown), Presented()) == [Unknown(), Refused()]
    assert store_bytes(laptop) == before
    desk.start()
    assert_refilled(laptop, desk)

    lose_store(laptop, snapshot_too=True)
    move(laptop)
    assert laptop.cli("join", desk.post("invite")["code"])["admitted"]
    assert_refilled(laptop, desk)


def test_revoked_device_is_told_so_and_a_revoke_outlives_the_store(desk, laptop, new_device):
    server = desk.admit(new_device("server"))
    server.stop()
    desk.cli("owner", "revoke", "laptop")
    for device in (laptop, desk):
        lose_store(device)
    desk.start()
    assert call(desk, Signer(laptop.home.identity().seed), Presented()) == [Unknown(), Refused()]
    for command in (["sync"], ["remember", "from the revoked device"]):
        assert "revoked" in laptop.refused(*command)["message"]


def test_old_backup_that_has_never_heard_of_the_dialler_lets_it_in(desk, new_device, tmp_path):
    desk.remember("in the backup")
    desk.cli("backup", "old.zip")
    laptop = desk.admit(new_device("laptop"))
    desk.stop()
    lose_store(laptop)
    restored = new_device("restored")
    restored.cli("restore", "old.zip")
    restored.start()
    assert_refilled(laptop.start(), restored)

    # Restored over its own home, it learns of the laptop from peers.json, and can be the one that dials.
    restored.cli("restore", "old.zip", "--force")
    laptop.remember("after the backup")
    move(restored)
    assert_refilled(restored, laptop)


def test_restore_on_a_lone_device_still_undoes_an_erase(desk):
    memory = desk.remember("erased by mistake")
    desk.cli("backup", "old.zip")
    desk.cli("owner", "erase", memory["id"], "--yes")
    desk.cli("restore", "old.zip", "--force")
    assert desk.start().found() == ["erased by mistake"]


def test_joiner_that_loses_its_store_while_it_waits_still_gets_in(desk, new_device):
    joiner = new_device("joiner")
    joiner.cli("join", desk.post("invite")["code"], "--name", "joiner")
    lose_store(joiner)
    assert "not admitted yet" in joiner.start().status()["warnings"][0]
    desk.cli("owner", "admit", "joiner")
    assert_refilled(joiner, desk)


def test_damaged_peer_snapshot_is_written_again(desk, laptop):
    laptop.stop()
    peer_snapshot_file(laptop.home).write_bytes(b"\xff{")
    assert laptop.start().status()["warnings"] == []
    lose_store(laptop)
    move(laptop)
    assert_refilled(laptop, desk)


def test_first_join_that_was_interrupted_has_lost_nothing(desk, new_device):
    joiner = new_device("joiner")
    # This is all that `join` has done when it starts the node.
    joiner.home.create()
    joiner.home.write(
        joiner.home.identity_file, Identity(FORMAT, desk.home.identity().hive, os.urandom(32), "joiner")
    )
    for _ in range(2):
        [warning] = joiner.start().status()["warnings"]
        assert "has not been delivered" in warning and not joiner.status()["refilling"]
        joiner.stop()


def test_store_that_is_lost_twice_without_a_peer_snapshot_is_still_missed(desk, laptop):
    desk.stop()
    lose_store(laptop, snapshot_too=True)
    laptop.start()
    lose_store(laptop)
    assert laptop.start().status()["refilling"]


def test_doctor_stops_warning_once_a_peer_has_refilled_it_unasked(desk, laptop):
    desk.stop()
    lose_store(laptop)
    assert "lacks memories" in laptop.run("backup", "early.zip").stderr
    laptop.post("doctor", fix=True)
    desk.start()
    eventually(lambda: laptop.post("doctor")["findings"] == [], seconds=15)
    assert "lacks memories" not in laptop.run("backup", "whole.zip").stderr


def test_a_lone_device_that_lost_its_store_says_so_in_its_status(desk):
    desk.stop()
    shutil.rmtree(desk.home.store_folder)
    assert "the store was missing" in "".join(desk.start().status()["warnings"])
