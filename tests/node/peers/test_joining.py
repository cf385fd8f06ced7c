import re

import pytest

from tests.harness import PASSPHRASE, Refusal, eventually

NO_PASSPHRASE = {"HIVENODE_OWNER_PASSPHRASE": ""}


def test_plain_invite_waits_for_the_owner_across_restarts(desk, new_device):
    desk.remember("the wiki moved")
    joiner = new_device("joiner")
    joined = joiner.cli("join", desk.cli("invite", env=NO_PASSPHRASE)["code"], "--name", "laptop")
    status = joiner.cli("status")
    assert (status["membership"], status["entries"], status["hive"]) == ("waiting", 0, desk.founded["hive"])
    refusal = joiner.refused("remember", "too early")
    assert f"hivenode owner admit {joined['device'][:12]}" in refusal["message"]
    assert [d["membership"] for d in desk.cli("devices")["devices"]] == ["member", "waiting"]

    for device in (desk, joiner):
        device.stop()
        device.start()
    desk.cli("owner", "admit", "laptop")
    eventually(lambda: joiner.found("wiki"))
    assert joiner.remember("now it works")["state"] == "asserted"


def test_code_works_once(desk, new_device):
    code = desk.post("invite")["code"]
    first, second = new_device("first"), new_device("second")
    first.cli("join", code)
    first.cli("join", code)
    assert second.refused("join", code)["code"] == "unauthorized"
    assert len(desk.post("devices")["devices"]) == 2
    # The failed join leaves a home that is still free.
    assert not second.home.is_running()
    assert second.cli("init")["hive"] != desk.founded["hive"]


def test_code_expires(desk, new_device):
    code = desk.post("invite", expires_seconds=0.06)["code"]
    assert "expired" in new_device("late").refused("join", code)["message"]
    waited = desk.run("invite", "--admit", "--expires", "1s")
    assert (waited.returncode, "expired" in waited.stderr) == (1, True)


def test_code_survives_wrapping_and_case_but_not_a_typo(desk, new_device):
    code = desk.post("invite")["code"]
    joiner = new_device("joiner")
    for damaged in (code[:-5], code[:40] + ("a" if code[40] != "a" else "b") + code[41:], "", "hive1é"):
        assert joiner.refused("join", damaged)["code"] == "invalid"
    assert not joiner.path.exists()
    assert joiner.cli("join", f" {code[:70]}\r\n{code[70:]}\n".upper())["hive"] == desk.founded["hive"]


def test_join_says_when_the_inviter_is_down_and_works_later(desk, new_device):
    code = desk.post("invite")["code"]
    desk.stop()
    joiner = new_device("joiner")
    assert "cannot be reached" in joiner.refused("join", code)["message"]
    desk.start()
    assert joiner.cli("join", code)["admitted"] is False


def test_home_of_one_hive_does_not_join_another_unasked(desk, new_device):
    other = new_device("other")
    other.cli("init")
    assert other.refused("join", desk.post("invite")["code"])["code"] == "conflict"
    assert other.cli("status")["entries"] == 2 and not other.home.hive_homes()


def test_any_member_invites_and_the_owner_admits_by_whole_id(desk, laptop, new_device):
    joiner = new_device("joiner")
    device = joiner.cli("join", laptop.post("invite")["code"])["device"]
    desk.cli("owner", "admit", device, "--name", "server")
    # The joiner knows only its inviter, and waits less than a second for that to hear of the admission.
    laptop.post("sync")
    assert {peer["name"] for peer in joiner.cli("sync")["synced"]} == {"desk", "laptop"}


def test_device_admitted_elsewhere_presents_its_admission(desk, laptop, new_device):
    laptop.stop()
    newcomer = desk.admit(new_device("newcomer"))
    desk.stop()
    newcomer.remember("the laptop has never heard of me")
    laptop.start()
    newcomer.post("sync")
    assert laptop.found("heard") == ["the laptop has never heard of me"]


def test_devices_with_one_host_name_get_two_names(desk, new_device):
    twin = new_device("twin")
    twin.cli("join", desk.post("invite")["code"], "--name", "desk")
    assert "several devices" in desk.refused("owner", "admit", "desk")["message"]
    assert desk.cli("owner", "admit", twin.status()["device"][:8])["name"] == "desk-2"


@pytest.mark.parametrize(
    ("answers", "principal"), [(["mine"], "owner"), (["else", "design-team"], "design-team")]
)
def test_terminal_asks_whose_device_it_is(desk, new_device, answers, principal):
    with desk.at_terminal("invite", "--admit", env=NO_PASSPHRASE) as terminal:
        terminal.answer("passphrase", PASSPHRASE)
        for question, answer in zip(["someone else's?", "Whose is it?"], answers, strict=False):
            terminal.answer(question, answer)
        terminal.expect("Only this machine")
        new_device("guest").cli("join", re.search(r"hive1\w+", terminal.screen)[0], "--name", "guest")
        assert terminal.finish() == 0
    assert "receives the whole hive" in terminal.screen
    assert PASSPHRASE not in terminal.screen
    assert desk.post("devices")["devices"][1]["principal"] == principal


def test_revoke_keeps_what_the_owner_held_and_nothing_later(desk, laptop, new_device):
    server = desk.admit(new_device("server"))
    laptop.remember("said in good standing")
    laptop.post("sync")
    desk.stop()
    laptop.remember("said behind the owner's back")
    server.post("sync")
    server.stop()
    laptop.stop()
    desk.cli("owner", "revoke", "laptop")
    server.start().post("sync")
    assert desk.found("said") == server.found("said") == ["said in good standing"]
    assert desk.digests() == server.digests()

    desk.cli("owner", "revoke", "laptop", "--keep-nothing")
    assert desk.found("said") == []
    assert desk.refused("owner", "admit", "laptop")["code"] == "conflict"


def test_last_device_cannot_be_revoked(desk):
    assert desk.refused("owner", "revoke", "desk")["code"] == "conflict"


def test_open_invites_are_limited(desk):
    with pytest.raises(Refusal, match="quota"):
        for _ in range(100):
            desk.post("invite")
