"""A store is lost in a hive where one side still runs 0.1.0."""

import pytest

from tests.harness import eventually
from tests.node.peers.test_refill import lose_store

# Later releases refill by themselves.
pytestmark = pytest.mark.usefixtures("only_the_first_release")


def test_old_peer_refills_todays_device_and_is_itself_refilled_once_upgraded(desk, new_old_device):
    old = desk.admit(new_old_device("laptop"))
    old.remember("kept by the other")
    old.post("sync")
    lose_store(desk)
    desk.start().post("sync")
    assert (desk.found(), desk.status()["warnings"], old.status()["warnings"]) == (
        ["kept by the other"],
        [],
        [],
    )
    assert [device["outdated"] for device in desk.post("devices")["devices"]] == [False, True]

    lose_store(old)
    old.start()
    [peer] = desk.post("sync")["unreachable"]
    assert ("has lost its store" in peer["problem"], desk.status()["warnings"]) == (True, [])

    old.stop()
    upgraded = old.upgraded().start()
    desk.post("sync")
    eventually(lambda: upgraded.digests() == desk.digests() and not upgraded.status()["warnings"])


def test_revoked_device_that_only_an_old_peer_refuses_is_still_told(desk, new_old_device, new_device):
    old = desk.admit(new_old_device("laptop"))
    revoked = desk.admit(new_device("revoked"))
    revoked.stop()
    desk.cli("owner", "revoke", "revoked")
    old.post("sync")
    desk.stop()
    assert "has probably been revoked" in revoked.refused("sync")["message"]
