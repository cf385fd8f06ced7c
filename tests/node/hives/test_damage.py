"""One hive is damaged, lost or left, and the others go on."""

import os

import pytest

from hivenode.crdt.errors import HivenodeError
from tests.node.hives.people import create_hive, found_in, hives_of, sync
from tests.node.test_stalls import running_node


@pytest.fixture
def team(desk):
    home = desk.home.of_hive(bytes.fromhex(create_hive(desk, "team", "shop")["id"]))
    desk.remember("the queue is NATS", project="shop")
    desk.remember("the dentist is on Friday", project="diary")
    return home


def cut_short(desk, home):
    desk.stop()
    os.truncate(home.store_folder / "data.mdb", 9_000)
    desk.start()


def test_no_read_passes_a_damaged_hive_off_as_empty(desk, team, tmp_path):
    desk.remember("this desk needs the proxy", local=True)
    cut_short(desk, team)

    exported = desk.run("export", tmp_path / "all.jsonl", "--all-projects").stderr

    assert "nothing of team is in it" in exported and "1 saved with --local" in exported
    assert "damaged" in desk.refused("task", "list", "--project", "shop")["message"]
    assert "damaged" in str(desk.post("search", query="NATS", all_projects=True)["remarks"])
    assert "damaged" in desk.post("context", project="shop")["text"] and "damaged" in desk.run("sync").stdout
    assert "damaged" not in desk.post("context", project="diary")["text"]


def test_a_damaged_hive_is_not_deleted_unasked(desk, team):
    cut_short(desk, team)
    assert "--yes" in desk.refused("hive", "leave", "team")["message"] and team.owner_key_file.exists()
    desk.cli("hive", "leave", "team", "--yes")
    assert not team.path.exists()


def test_a_damaged_first_hive_takes_no_writes_and_stops_no_other(desk, team, tmp_path):
    desk.cli("backup", tmp_path / "whole.zip")
    cut_short(desk, desk.home)

    desk.remember("deploys need the VPN", project="shop")

    assert set(found_in(desk, project="shop")) == {"the queue is NATS", "deploys need the VPN"}
    assert len(desk.status()["warnings"]) == len(desk.post("search", project="shop")["remarks"]) == 1
    assert hives_of(desk)["first"]["membership"] == "damaged"
    for command in (["remember", "lost", "--project", "diary"], ["backup", tmp_path / "empty.zip"]):
        assert "damaged" in desk.refused(*command)["message"]
    assert "first does not open" in desk.run("doctor").stdout
    assert (desk.home.store_folder / "data.mdb").stat().st_size == 9_000
    desk.cli("restore", tmp_path / "whole.zip", "--force")
    assert "the dentist is on Friday" in found_in(desk.start()) and not desk.home.stand_in_folder.exists()


def test_a_restore_undoes_leaving(desk, laptop, team, tmp_path):
    sync(desk, laptop)
    laptop.cli("backup", tmp_path / "laptop.zip")
    laptop.cli("hive", "leave", "team", "--yes")
    sync(desk, laptop)
    assert desk.post("sync")["unreachable"] == []

    laptop.cli("restore", tmp_path / "laptop.zip", "--force")
    sync(laptop.start(), desk)
    laptop.stop()

    assert laptop.start().remember("deploys need the VPN", project="shop")["hive"] == "team"


async def test_a_node_that_is_stopping_opens_no_hive(workshop):
    async with running_node(workshop) as call:
        await call.node.hives.close()
        with pytest.raises(HivenodeError, match="stopping"):
            await call.node.hives.add(b"h" * 32, "desk", [])
