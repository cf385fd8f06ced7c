"""Whether one person's devices can correct each other is chosen at `init`."""

import shutil

from tests.harness import synced


def setting(device):
    return device.start().status()["settings"]["replace_authority"]


def test_terminal_lets_one_persons_devices_correct_each_other_and_says_so(new_device):
    desk = new_device("desk")
    with desk.at_terminal("init") as terminal:
        assert terminal.finish() == 0
    assert "owner set replace_authority device" in terminal.screen
    old = desk.start().remember("the port is 5433")
    laptop = desk.admit(new_device("laptop"))
    laptop.remember("the port is 6543", replaces=old["id"])
    synced(desk, laptop)
    assert desk.post("show", id=old["id"])["state"] == "superseded"


def test_script_keeps_the_earlier_default(unstarted):
    assert (unstarted.founded["replace_authority"], len(unstarted.home.identity().founding)) == ("device", 2)


def test_flag_chooses_either_way_and_the_choice_outlives_the_store(new_device):
    at_terminal, scripted = new_device("terminal"), new_device("scripted")
    with at_terminal.at_terminal("init", "--replace-authority", "device") as terminal:
        assert terminal.finish() == 0
    assert setting(at_terminal) == "device"

    assert scripted.refused("init", "--replace-authority", "anyone")["code"] == "invalid"
    scripted.cli("init", "--replace-authority", "principal")
    assert setting(scripted) == "principal"
    scripted.stop()
    shutil.rmtree(scripted.home.store_folder)
    assert setting(scripted) == "principal"
