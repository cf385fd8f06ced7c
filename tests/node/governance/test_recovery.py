"""The owner key: stolen, lost, moved and resealed; and devices that are cut short or reinstalled."""

import shutil
from contextlib import suppress

import pytest

from tests.harness import Refusal, eventually, synced

NEW = {"HIVENODE_OWNER_PASSPHRASE": "a new passphrase"}


def members(device):
    return {each["name"] for each in device.post("devices")["devices"] if each["membership"] == "member"}


@pytest.mark.parametrize("recovering", ["desk", "laptop"])
def test_recovery_undoes_a_thief_on_every_device(desk, laptop, new_device, recovering):
    server = desk.admit(new_device("server"))
    hidden, precious = desk.remember("the owner hid this"), laptop.remember("the thief hides this")
    desk.cli("owner", "forget", hidden["id"])
    synced(desk, laptop, server)

    desk.stop()
    stolen = new_device("stolen")
    shutil.copytree(desk.path, stolen.path)
    thief = stolen.admit(new_device("thief"))
    shutil.copy(stolen.home.owner_key_file, thief.path)
    stolen.stop()
    desk.start()
    thief.remember("planted by the thief")
    thief.cli("owner", "forget", precious["id"])
    synced(desk, laptop, server, thief)
    for name in ("server", "laptop", "desk"):
        thief.cli("owner", "revoke", name, "--keep-nothing")

    home = {"desk": desk, "laptop": laptop}[recovering]
    reply = home.cli("owner", "recover", stdin=desk.founded["recovery_code"].lower() + "\r\n", env=NEW)
    assert [act["kind"] for act in reply["disowned"]][:2] == ["admit", "forget"]
    synced(home, desk, laptop, server)
    for device in (desk, laptop, server):
        assert members(device) == {"desk", "laptop", "server"}
        assert device.found("thief hid", state="all") == ["the thief hides this"]
    home.cli("owner", "set", "device_cap", "3", env=NEW)
    eventually(lambda: server.status()["settings"]["device_cap"] == "3")
    # A dial that was under way may have shown the thief the new appointment. Its own node then refuses.
    with suppress(Refusal):
        thief.post("sync")
    assert thief.status()["settings"]["device_cap"] == "2"
    log = server.cli("owner", "log")["acts"]
    assert [act["counts"] for act in log if act["kind"] == "forget"] == [True, False]


def test_lost_passphrase_keeps_everything_and_ends_the_old_key(desk, laptop):
    desk.cli("owner", "set", "device_cap", "3")
    assert laptop.cli("owner", "recover", stdin=desk.founded["recovery_code"], env=NEW)["disowned"] == []
    synced(desk, laptop)
    assert desk.status()["settings"]["device_cap"] == "3"
    assert "replaced" in desk.refused("owner", "set", "device_cap", "4")["message"]
    assert laptop.refused("owner", "set", "device_cap", "4")["code"] == "unauthorized"
    laptop.cli("owner", "set", "device_cap", "4", env=NEW)


def test_terminal_shows_what_it_disowns_and_offers_to_sign_it_again(desk):
    for key, value in (("device_cap", "9"), ("principal_cap", "0.5")):
        desk.cli("owner", "set", key, value)
    bad, good = (act["id"][:10] for act in desk.cli("owner", "log")["acts"][-2:])
    with desk.at_terminal("owner", "recover") as terminal:
        terminal.answer("Recovery code", desk.founded["recovery_code"])
        terminal.answer("first act that was not yours", bad)
        terminal.answer("Sign any of them again", good)
        terminal.answer("Replace the owner key?", "y")
        assert terminal.finish() == 0
    settings = desk.status()["settings"]
    assert (settings["device_cap"], settings["principal_cap"]) == ("2", "0.5")


def test_recovery_refuses_what_would_not_work(desk, new_device):
    code, before = desk.founded["recovery_code"], desk.digests()
    other = new_device("other").cli("init")["recovery_code"]
    admission = desk.cli("owner", "log")["acts"][1]["id"]
    assert desk.refused("owner", "recover", stdin=other)["code"] == "unauthorized"
    assert desk.refused("owner", "recover", stdin=code[:-3])["code"] == "invalid"
    assert desk.refused("owner", "recover", "--disown", admission, stdin=code)["code"] == "conflict"
    assert desk.digests() == before


def test_key_is_resealed_and_moved(desk, laptop, tmp_path):
    desk.cli("owner", "passphrase", env={"HIVENODE_NEW_OWNER_PASSPHRASE": "a new passphrase"})
    assert desk.refused("owner", "set", "device_cap", "3")["code"] == "unauthorized"
    desk.cli("owner", "export-key", "moved.key", "--remove", env=NEW)
    assert "not on this device" in desk.refused("owner", "set", "device_cap", "3", env=NEW)["message"]
    file = tmp_path / "moved.key"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert laptop.refused("owner", "import-key", file)["code"] == "unauthorized"
    laptop.cli("owner", "import-key", file, env=NEW)
    laptop.cli("owner", "set", "device_cap", "3", env=NEW)
    eventually(lambda: desk.status()["settings"]["device_cap"] == "3")
    assert "--keep-all" in desk.refused("owner", "recover", stdin=desk.founded["recovery_code"])["message"]


def test_revoked_device_does_not_pretend_to_govern(desk, laptop):
    desk.cli("owner", "revoke", "desk")
    assert "revoked" in desk.refused("owner", "set", "device_cap", "3")["message"]


def test_revoke_can_cut_earlier_and_again(desk, laptop):
    first, second, _ = (laptop.remember(f"entry {name}") for name in ("one", "two", "three"))
    synced(desk, laptop)
    desk.cli("owner", "revoke", "laptop", "--keep-until", second["created"])
    assert sorted(desk.found("entry")) == ["entry one", "entry two"]
    entry = desk.post("show", id=first["id"])["evidence"][0]["entry"]
    desk.cli("owner", "revoke", "laptop", "--keep-through", entry[:10])
    assert desk.found("entry") == ["entry one"]


def test_reinstall_takes_the_old_devices_place_and_cannot_corroborate_it(desk, laptop, new_device):
    old = laptop.remember("the port is 5433")
    synced(desk, laptop)
    laptop.stop()
    reinstalled = desk.admit(new_device("reinstalled"), "--replace", "laptop")
    assert reinstalled.status()["name"] == "laptop"
    assert members(desk) == {"desk", "laptop"}
    assert reinstalled.remember("the port is 5433")["confidence"] == pytest.approx(0.45, abs=1e-4)
    reinstalled.remember("the port is 6543", replaces=old["id"], agent="another")
    synced(desk, reinstalled)
    assert desk.post("show", id=old["id"])["state"] == "superseded"
