"""`owner settle`, which gives mixed verdicts in several hives."""

import json

from tests.harness import PASSPHRASE, eventually
from tests.node.hives.people import create_hive, join_hive, own_hive, sync
from tests.node.inbox.waiting import ask_to_join, hold, listed


def test_one_passphrase_settles_three_hives_and_a_second_run_changes_nothing(desk):
    create_hive(desk, "team", "shop")
    first, team, local = (
        hold(desk, text, **place)
        for text, place in (
            ("the VPN is on", {}),
            ("carts expire", {"project": "shop"}),
            ("use a proxy", {"local": True}),
        )
    )
    both = desk.refused("owner", "settle", "--approve", first, "--reject", first[:12])
    assert "two verdicts" in both["message"] and len(listed(desk)) == 3
    assert "--approve" in desk.refused("owner", "settle", "--approve", ",")["message"]

    arguments = ("owner", "settle", "--approve", f"{first},{local}", "--reject", team)
    with desk.at_terminal(*arguments, env={"HIVENODE_OWNER_PASSPHRASE": ""}) as terminal:
        terminal.answer("passphrase:", PASSPHRASE)
        assert terminal.finish() == 0

    assert terminal.screen.count("passphrase:") == 1 and listed(desk) == []
    # `owner reject` would now withdraw the support of the memory that was approved.
    again = desk.cli("owner", "settle", "--reject", first, "--approve", team)
    assert sorted(again["already_settled"]) == sorted([first, team])
    states = [desk.post("show", id=each)["state"] for each in (first, team, local)]
    assert states == ["asserted", "refuted", "asserted"]


def test_it_does_what_this_device_can_and_names_the_rest(desk, new_device):
    create_hive(desk, "team", "shop")
    guest = join_hive(desk, "team", own_hive(new_device("guest")))
    own, shared = hold(guest, "the dentist is on Friday"), hold(guest, "carts expire", project="shop")
    joiner = ask_to_join(guest, new_device("joiner"), "stranger", "--hive", "team")
    sync(desk, guest)
    [request] = guest.post("inbox", group="joins")["items"]
    arguments = ("owner", "settle", "--approve", f"{shared},{own}", "--refuse", request["id"], "--json")

    at_guest, at_desk = guest.run(*arguments), desk.run(*arguments)

    assert json.loads(at_guest.stdout)["approved"] == [own] and at_guest.returncode
    assert "in the hive team, the owner key is not on this device" in at_guest.stderr
    done = json.loads(at_desk.stdout)
    assert (done["approved"], done["refused"], done["left"]) == ([shared], [joiner.status()["device"]], [own])
    eventually(lambda: listed(desk) == listed(guest) == [])
