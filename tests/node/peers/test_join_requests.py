"""A request that another member received reaches the owner, as that member's word and no more."""

import os
import re

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.sync.cards import Card, JoinRequest
from hivenode.node.clock import now_ms
from hivenode.node.peers.join_requests import fitting_a_card
from tests.harness import eventually
from tests.node.peers.cards import send_card


def new_key():
    return Signer(os.urandom(32)).key


def waiting(device):
    return {
        each["name"]: each for each in device.post("devices")["devices"] if each["membership"] == "waiting"
    }


def test_owner_sees_a_members_request_and_admits_it_by_the_command_shown(desk, laptop, new_device):
    desk.stop()
    assert "Without --admit" in laptop.run("invite", "--admit", "--principal", "contractor").stderr
    joiner = new_device("joiner")
    said = joiner.run("join", laptop.post("invite", principal="contractor")["code"], "--name", "build box")
    assert f"owner key:\n  hivenode owner admit {joiner.status()['device']}" in said.stdout
    status = laptop.status()
    [note] = status["warnings"]
    assert status["join_requests"] == [note] and f"--hive {status['hive'][:12]}`" in note
    assert "'build box' asks to join as a device of 'contractor', invited by laptop" in note
    laptop.stop()
    laptop.start()

    # The owner's node is not running yet, so the request has to be fetched first.
    admitted = desk.cli(*re.search("`hivenode (.*?)`", note)[1].split())
    assert (admitted["name"], admitted["principal"]) == ("build box", "contractor")
    eventually(lambda: joiner.status()["membership"] == "member")
    assert waiting(desk) == waiting(laptop) == {}


def test_member_of_another_principal_cannot_choose_someone_elses(desk, new_device):
    guest = desk.admit(new_device("guest"), "--principal", "contractor")
    guest.stop()
    later = now_ms() + 3_600_000
    suggestions = {"posing": " OWNER ", "plain": None, "colleague": "designer", "guest": "owner"}
    requests = [JoinRequest(new_key(), name, later, principal) for name, principal in suggestions.items()]
    ignored = [
        JoinRequest(new_key(), "expired", now_ms() - 1),
        JoinRequest(bytes(32), "a key that anybody can sign for", later),
        JoinRequest(bytes.fromhex(desk.status()["device"]), "a member already", later, "designer"),
    ]
    send_card(guest, desk, requests=requests + ignored)
    assert {name: each["principal"] for name, each in waiting(desk).items()} == {
        "posing": "contractor",
        "plain": "contractor",
        "colleague": "designer",
        "guest": "contractor",
    }
    assert "guest suggested ' OWNER ', which only the owner's" in desk.status()["warnings"][0]

    done = desk.run("owner", "admit", "posing")
    assert "for contractor" in done.stdout and "suggests ' OWNER '" in done.stderr
    assert "several devices" in desk.refused("owner", "admit", "guest")["message"]
    chosen = desk.cli("owner", "admit", requests[-1].device.hex()[:12], "--principal", "owner")
    assert (chosen["name"], chosen["principal"]) == ("guest-2", "owner")
    desk.cli("owner", "revoke", Signer(guest.home.identity().seed).key.hex())
    assert waiting(desk) == {}


def test_joiner_is_told_when_its_request_was_turned_down(desk, new_device):
    joiner = new_device("joiner")
    joiner.cli("join", desk.post("invite")["code"], "--name", "joiner")
    desk.cli("owner", "revoke", "joiner")
    joiner.stop()
    joiner.start()
    eventually(lambda: "expired or was turned down" in joiner.status()["warnings"][0])


def test_unknown_whole_id_warns_a_script_and_asks_a_person(desk):
    done = desk.run("owner", "admit", new_key().hex())
    assert (done.returncode, "counts as one of owner's own devices" in done.stderr) == (0, True)
    with desk.at_terminal("owner", "admit", new_key().hex()) as terminal:
        terminal.answer("What is it called?", "build box")
        terminal.answer("someone else's?", "else")
        terminal.answer("Whose is it?", "contractor")
        assert terminal.finish() == 0
    admitted = desk.post("devices")["devices"][-1]
    assert (admitted["name"], admitted["principal"]) == ("build box", "contractor")


def test_fullest_card_is_one_that_peers_accept():
    name, address = "\U0001f41d" * limits.NAME_CHARS, "\U0001f41d" * limits.ADDRESS_CHARS
    for size, fewest in ((limits.NAME_CHARS, 3), (2, limits.INVITES)):
        requests = fitting_a_card([JoinRequest(bytes(32), name[:size], 2**62, name[:size])] * limits.INVITES)
        card = Card(
            time_ms=2**62,
            addresses=["a" * limits.ADDRESS_CHARS] * limits.ADDRESSES,
            erasures=[bytes(32)] * limits.LINKS,
            tailscale_id=address,
            tailscale_name=address,
            release="999999.999999.999999",
            requests=requests,
        )
        assert len(requests) >= fewest and len(msgspec.msgpack.encode(card)) <= limits.CARD_BYTES
