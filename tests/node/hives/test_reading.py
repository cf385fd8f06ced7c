"""Reads, tokens and upkeep across several hives."""

import shutil
import threading

import pytest

from tests.harness import Refusal, eventually
from tests.node.hives.people import create_hive, found_in, hives_of, sync


@pytest.fixture
def node(desk):
    create_hive(desk, "team", "shop")
    create_hive(desk, "personal", "diary")
    return desk


def test_one_ranking_whichever_hive_has_the_best(node):
    node.remember_all((f"the cache of service {name} is small" for name in "abcdefghijkl"), project="shop")
    node.remember("the redis cache is flushed on deploy")
    node.remember("redis runs here on a socket", local=True)
    node.remember("a redis cache for the diary", project="diary")
    reply = node.post("search", query="redis cache deploy", project="shop", limit=3)
    assert [each["hive"] for each in reply["results"]][:2] == ["first", "local"]
    assert list(found_in(node, "redis cache", limit=2).values()) in (
        ["first", "personal"],
        ["personal", "first"],
    )
    assert list(found_in(node, limit=3).values()) == ["personal", "local", "first"]
    assert list(found_in(node, "redis", **{"global": True}).values()).count("personal") == 0
    assert [(each["name"], each["memories"]) for each in node.post("project_list")["projects"]] == [
        ("diary", 1),
        ("shop", 12),
    ]
    context = node.post("context", query="redis cache deploy", project="shop", budget=330)
    assert "flushed on deploy" in context["text"] and "diary" not in context["text"]
    assert "diary" not in node.cli("context", "redis cache")["text"]
    assert "for the diary" in node.cli("context", "redis cache", "--all-projects")["text"]
    node.post("used", ids=[each["id"] for each in reply["results"]])
    assert all(each["text"] for each in node.post("activity")["items"][0]["memories"])


def test_the_feed_has_each_change_once_and_an_old_cursor_still_works(desk):
    desk.remember("before")
    cursor = desk.post("feed")["cursor"]
    create_hive(desk, "team", "shop")
    for text, fields in (
        ("one", {"project": "shop"}),
        ("two", {}),
        ("three", {"local": True}),
        ("four", {"project": "shop"}),
    ):
        desk.remember(f"fact {text}", **fields)
    seen = []
    while events := desk.post("feed", after=cursor, limit=1)["events"]:
        seen.append(events[0]["memory"]["text"])
        cursor = events[0]["cursor"]
    assert sorted(seen) == ["fact four", "fact one", "fact three", "fact two"]
    now = desk.post("feed", after="now")["cursor"]
    writing = threading.Timer(0.2, desk.remember, ["fact five"], {"project": "shop"})
    writing.start()
    assert [each["memory"]["hive"] for each in desk.post("feed", after=now, wait_seconds=30)["events"]] == [
        "team"
    ]
    writing.join()


def test_a_token_reaches_its_projects_and_learns_of_no_other_hive(node):
    for project in ("shop", "diary", "blog"):
        secret = node.remember(f"a fact of the {project}", project=project)
    secret = node.remember("dear diary", project="diary")
    token = node.post("token_create", agent="bot", projects=["shop", "blog"], quota=2)["token"]
    scoped = {"env": {"HIVENODE_TOKEN": token}}
    found = node.cli("search", "--all-projects", **scoped)["results"]
    assert {each["project"] for each in found} == {"shop", "blog"}
    said = [
        node.run(*command, **scoped)
        for command in (
            ["status"],
            ["feed"],
            ["show", secret["id"]],
            ["remember", "x y", "--project", "diary"],
            ["hive", "list"],
            ["search", "--hive", "nowhere"],
        )
    ]
    assert [each.returncode for each in said] == [0, 0, 1, 1, 1, 1]
    assert not any(
        word in each.stdout + each.stderr
        for each in said
        for word in ("personal", hives_of(node)["personal"]["id"][:8])
    )
    assert [
        node.cli("remember", f"by the bot {each}", "--project", each, **scoped)["hive"]
        for each in ("shop", "blog")
    ] == ["team", "first"]
    assert node.refused("remember", "one too many", "--project", "shop", **scoped)["code"] == "quota"


@pytest.mark.parametrize("damage", ["overwritten", "cut short", "identity"])
def test_one_damaged_hive_does_not_stop_the_others(node, damage):
    node.remember_all((f"entry {n} " * 40 for n in range(300)), project="diary")
    node.remember("prices are in cents", project="shop")
    home = node.home.of_hive(bytes.fromhex(hives_of(node)["personal"]["id"]))
    node.stop()
    file = home.identity_file if damage == "identity" else home.store_folder / "data.mdb"
    sound = file.read_bytes()
    file.write_bytes(sound[: 5 * 4096] if damage == "cut short" else b"x" * len(sound))

    assert found_in(node.start()) == {"prices are in cents": "team"}
    assert node.remember("still writing")["hive"] == "first"
    with pytest.raises(Refusal, match="personal is damaged"):
        node.remember("dear diary", project="diary")
    assert "personal is damaged" in node.post("search", project="diary")["remarks"][0]
    assert (
        "personal does not open" in node.run("doctor").stdout
        and "personal, damaged" in node.run("status").stdout
    )

    file.write_bytes(sound)
    assert node.cli("doctor")["ok"] and len(node.found(project="diary")) == 10


def test_a_store_that_is_deleted_under_the_node_refills(desk, colleague):
    colleague.remember("prices are in cents", project="shop")
    sync(colleague, desk)
    home = colleague.home.of_hive(bytes.fromhex(hives_of(colleague)["team"]["id"]))
    shutil.rmtree(home.store_folder)
    eventually(home.store_folder.exists)
    sync(colleague)
    assert colleague.remember("and VAT is extra", project="shop")["hive"] == "team" and colleague.found(
        "cents"
    )


def test_a_lost_list_of_assignments_never_sends_a_private_write_to_the_first_hive(node):
    node.stop()
    first, second = node.home.placement_files
    first.write_text("{")
    assert node.start().remember("dear diary", project="diary")["hive"] == "personal"
    node.stop()
    second.unlink()
    assert (
        "says which projects are private"
        in node.refused("remember", "dear diary", "--project", "diary")["message"]
    )


def test_a_backup_has_every_hive(node, new_device, tmp_path):
    (
        node.remember("prices are in cents", project="shop"),
        node.remember("use tabs"),
        node.remember("my proxy", local=True),
    )
    before = found_in(node)
    node.cli("backup", tmp_path / "all.zip")
    node.stop()
    fresh = new_device("fresh")
    fresh.cli("restore", tmp_path / "all.zip")
    assert (
        found_in(fresh.start()) == before
        and fresh.remember("dear diary", project="diary")["hive"] == "personal"
    )
    fresh.cli("owner", "set", "device_cap", "3", "--hive", "team")
    assert fresh.cli("doctor")["ok"]
