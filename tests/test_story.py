"""The main job, between real processes."""

import os
import shutil
import signal

import pytest

from tests.harness import Refusal, eventually

FACT = "staging db port is 5433"
QUESTION = "which port does staging use?"


def play_five_steps(new_device, **options):
    desk, laptop, server = (new_device(name, **options) for name in ("desk", "laptop", "server"))
    desk.cli("init", "--name", "desk")
    desk.admit(laptop)
    desk.admit(server)

    memory = desk.cli("remember", FACT, "--channel", "sense")
    [seen] = eventually(lambda: laptop.cli("search", QUESTION)["results"])
    assert (seen["id"], seen["confidence"]) == (memory["id"], pytest.approx(0.45, abs=1e-4))

    before = desk.digests()
    assert desk.remember(FACT)["confidence"] == pytest.approx(0.45, abs=1e-4)
    assert desk.digests() == before
    assert laptop.cli("remember", FACT, "--channel", "sense")["confidence"] == pytest.approx(0.675, abs=1e-4)
    eventually(lambda: desk.post("show", id=memory["id"])["state"] == "corroborated")
    assert desk.cli("show", memory["id"][:8])["confidence"] == pytest.approx(0.675, abs=1e-4)

    # The desk and the laptop are never up together, so all that they learn comes through the server.
    laptop.cli("sync")
    laptop.cli("stop")
    server.cli("stop")
    desk.remember("deploys freeze on Fridays")
    server.cli("sync")
    desk.cli("stop")
    server.cli("stop")
    laptop.cli("remember", "deploys need the VPN", "--channel", "act")
    server.cli("sync")
    assert len(laptop.found("deploys")) == 2
    laptop.cli("stop")
    desk.cli("sync")
    assert len(desk.found("deploys")) == 2

    desk.cli("owner", "forget", memory["id"])
    laptop.cli("sync")
    for device in (desk, laptop, server):
        device.cli("sync")
        assert device.found(QUESTION, state="all") == []
        assert device.refused("show", memory["id"])["code"] == "forgotten"
        assert (
            device.refused("remember", "Staging DB port is 5433.", "--channel", "sense")["code"]
            == "forgotten"
        )
    assert desk.digests() == laptop.digests() == server.digests()


def test_five_steps(new_device):
    play_five_steps(new_device)


def test_demo_plays_and_cleans_up(new_device, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    user = new_device("user")
    done = user.run("demo", env={"TMPDIR": str(scratch)})
    assert done.returncode == 0, done.stderr
    assert "0.675" in done.stdout
    assert list(scratch.iterdir()) == []
    assert not user.path.exists()


def test_forget_covers_every_kind_project_and_past_until_undone(desk, laptop):
    fact = desk.remember("the vault code is under the mat", project="a")
    desk.remember("The vault code is under the mat.", kind="preference", project="b")
    desk.cli("owner", "forget", fact["id"][:6])
    laptop.post("sync")
    assert laptop.found("vault", state="all") == laptop.found("vault", as_of=fact["created"]) == []
    assert laptop.remember("the vault code is under the rug")["similar"] == []
    for attempt in (
        lambda: laptop.remember("the vault code is under the mat", project="never-used"),
        lambda: laptop.remember("something new", replaces=fact["id"]),
        lambda: laptop.post("support", id=fact["id"]),
        lambda: laptop.post("show", id=fact["id"], as_of=fact["created"]),
    ):
        with pytest.raises(Refusal, match="forgotten") as refusal:
            attempt()
        assert "vault" not in refusal.value.message

    assert desk.cli("owner", "unforget", fact["id"])["state"] == "asserted"
    laptop.post("sync")
    assert len(laptop.found('"under the mat"')) == 2


def test_correction_from_another_device_leads_at_once(desk, laptop):
    old = desk.remember(FACT)
    laptop.post("sync")
    new = laptop.remember("it moved to 6543", replaces=old["id"])
    desk.post("sync")
    first, second = desk.post("search", query=QUESTION)["results"]
    assert (first["id"], first["replaces"]) == (new["id"], [old["id"]])
    assert (second["state"], second["replaced_by"]) == ("contested", [new["id"]])

    desk.cli("owner", "set", "replace_authority", "principal")
    laptop.post("sync")
    assert laptop.post("show", id=old["id"])["state"] == "superseded"


def test_concurrent_corrections_both_stay_as_a_conflict(desk, laptop):
    old = desk.remember(FACT)
    laptop.post("sync")
    laptop.stop()
    ours = desk.remember("staging db port is 6001", replaces=old["id"])
    desk.stop()
    theirs = laptop.start().remember("staging db port is 6002", replaces=old["id"])
    desk.start().post("sync")
    for device in (desk, laptop):
        conflicts = {m["id"]: m["conflicts"] for m in device.post("search", query="staging")["results"]}
        assert conflicts == {ours["id"]: [theirs["id"]], theirs["id"]: [ours["id"]]}


def test_second_principal_lifts_the_cap(desk, laptop, new_device):
    guest = desk.admit(new_device("guest"))
    for device in (desk, laptop, guest):
        memory = device.remember(FACT)
    desk.post("sync")
    assert desk.post("show", id=memory["id"])["confidence"] == pytest.approx(0.7, abs=1e-4)
    assert "capped at 0.7" in desk.run("show", memory["id"]).stdout
    desk.cli("owner", "admit", "guest", "--principal", "design-team")
    guest.post("sync")
    assert guest.post("show", id=memory["id"])["confidence"] == pytest.approx(0.7875, abs=1e-4)


def test_large_first_sync_is_whole_and_searchable_when_sync_returns(desk, new_device):
    desk.remember_all(f"service {n} listens on port {10_000 + n}" for n in range(4_500))
    late = desk.admit(new_device("late"))
    assert late.digests() == desk.digests()
    assert late.status()["unindexed"] == 0
    assert late.found("14499") == ["service 4499 listens on port 14499"]


def test_restored_backup_forks_its_log_and_loses_nothing(desk, laptop, tmp_path):
    laptop.remember("before the backup")
    laptop.stop()
    shutil.copytree(laptop.path, tmp_path / "backup")
    laptop.start().remember("written then lost")
    laptop.post("sync")
    laptop.stop()
    desk.stop()
    shutil.rmtree(laptop.path)
    shutil.copytree(tmp_path / "backup", laptop.path)
    laptop.start().remember("written after the restore")
    desk.start().post("sync")
    assert len(desk.found("written")) == len(laptop.found("written")) == 2
    assert desk.digests() == laptop.digests()
    assert any("forked" in warning for warning in desk.status()["warnings"])


def test_copy_of_a_running_home_is_its_own_node_and_the_same_device(desk, laptop, new_device):
    clone = new_device("clone")
    shutil.copytree(laptop.path, clone.path)
    assert clone.cli("status")["pid"] != laptop.pid
    memory = clone.remember(FACT)
    laptop.remember(FACT)
    for device in (clone, laptop, clone):
        device.post("sync")
    assert desk.digests() == laptop.digests() == clone.digests()
    assert desk.post("show", id=memory["id"])["state"] == "asserted"


def test_peer_that_moves_is_found_again(desk, laptop):
    laptop.cli("start", "--listen", "127.0.0.1:0")
    [old_address] = laptop.status()["addresses"]
    laptop.stop()
    (laptop.path / "network.json").unlink()
    laptop.start().post("sync")
    assert laptop.status()["addresses"] != [old_address]
    desk.stop()
    (desk.path / "network.json").unlink()
    # The laptop knows only the desk's old address, so the desk must have learned the laptop's new one.
    assert [peer["name"] for peer in desk.start().post("sync")["synced"]] == ["laptop"]


def test_sync_gives_up_on_a_silent_peer_and_others_carry_on(desk, laptop, new_device):
    frozen = desk.admit(new_device("frozen"))
    os.kill(frozen.pid, signal.SIGSTOP)
    desk.remember(FACT)
    eventually(lambda: laptop.found(QUESTION))
    done = desk.post("sync")
    assert [[peer["name"] for peer in done[side]] for side in ("synced", "unreachable")] == [
        ["laptop"],
        ["frozen"],
    ]
    os.kill(frozen.pid, signal.SIGCONT)
    eventually(lambda: frozen.found(QUESTION))
