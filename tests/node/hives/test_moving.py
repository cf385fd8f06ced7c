"""Carrying a project into another hive."""

import pytest

from tests.harness import eventually, git
from tests.node.hives.people import create_hive, found_in, join_hive, own_hive, sync

SHOP = "example.invalid/shop"


@pytest.fixture
def guest(desk, new_device, repository):
    """A member of the first hive, in which the project has some history."""
    guest = desk.admit(new_device("guest-pc"), "--principal", "guest")
    (repository / "src/tax.py").write_text("RATE = 20\n")
    git(repository, "add", ".")
    old = desk.remember("the zanzibar port is 5433", project=SHOP, key="port", agent="coder")
    new = desk.remember("the zanzibar port is 6543", replaces=old["id"], agent="coder")
    desk.post(
        "decide",
        text="pin zanzibar",
        why="drift",
        project=SHOP,
        informed=[new["id"], desk.remember("use tabs")["id"]],
    )
    desk.remember(
        "src/tax.py has the zanzibar rate", project=SHOP, worktree=str(repository), kind="instruction"
    )
    desk.post("task_add", text="rotate the zanzibar key", project=SHOP)
    desk.post("task_done", id=desk.post("task_add", text="ship zanzibar", project=SHOP)["id"])
    desk.post("note_append", name="plan", text="zanzibar first", project=SHOP)
    desk.post("handoff", text="half way", project=SHOP)
    desk.remember("prices are in cents", project="blog")
    guest.remember("prices are in cents", project=SHOP, agent="reviewer")
    guest.remember("I like long answers", project=SHOP, kind="preference")
    sync(desk, guest)
    create_hive(desk, "team")
    return guest


def test_it_previews_and_then_carries_everything_with_its_provenance(desk, guest, new_device, repository):
    (preview,) = desk.cli("hive", "assign", SHOP, "team", "--dry-run")["sources"]
    assert preview["carried"] == {"fact": 4, "decision": 1, "task": 2, "note": 1}
    assert preview["left"] == {"handoffs": 1, "other people's preferences": 1}
    assert desk.remember("still here", project=SHOP)["hive"] == "first"

    said = desk.run("hive", "assign", SHOP, "team", "--move").stdout
    entries = desk.cli("status", "--hive", "team")["entries"]
    desk.cli("hive", "assign", SHOP, "team", "--move")
    assert desk.cli("status", "--hive", "team")["entries"] == entries
    assert "The originals are still on desk, guest-pc (guest)" in said

    other = join_hive(desk, "team", own_hive(new_device("other")))
    results = {each["text"]: each for each in other.cli("search", "--limit", "50", cwd=repository)["results"]}
    port, prices = results["the zanzibar port is 6543"], results["prices are in cents"]
    assert (port["key"], len(port["replaces"]), results["pin zanzibar"]["informed"]) == (
        "port",
        1,
        [port["id"]],
    )
    assert (prices["origin"]["author"], prices["tags"], prices["confidence"]) == ("reviewer", [], 0.45)
    assert [each["device_name"] for each in other.post("show", id=prices["id"])["evidence"]] == ["desk"]
    rate = results["src/tax.py has the zanzibar rate"]
    assert (rate["kind"], rate["anchors"][0]["status"]) == ("instruction", "fresh")
    assert [task["status"] for task in other.post("task_list", project=SHOP, all=True)["tasks"]] == [
        "open",
        "done",
    ]
    assert other.post("note_read", name="plan", project=SHOP)["text"] == "zanzibar first\n"
    assert [other.holders(word) for word in ("guest-pc", "use tabs", "blog", "long answers")] == [[]] * 4


def test_a_copy_stands_for_its_original(desk, guest):
    desk.cli("hive", "assign", SHOP, "team", "--move")
    desk.remember("the zanzibar port is 7000", project=SHOP, key="port")
    desk.post("task_done", id=desk.post("task_list", project=SHOP)["tasks"][0]["id"])
    assert found_in(desk, "port", project=SHOP) == {"the zanzibar port is 7000": "team"}
    assert desk.post("task_list", project=SHOP)["tasks"] == [] and len(desk.post("note_list")["notes"]) == 1
    for fields in ({"event": "session-start"}, {"event": "prompt", "prompt": "which zanzibar port?"}):
        text = desk.post("hook", session=fields["event"], project=SHOP, **fields)["text"]
        assert "7000" in text and "6543" not in text and "rotate" not in text


def test_the_originals_can_be_erased_and_the_project_moved_back(desk, guest):
    with desk.at_terminal("hive", "assign", SHOP, "team", "--move") as terminal:
        terminal.answer("Carry these across?", "y")
        terminal.answer("Erase the originals from desk, guest-pc (guest)?", "y")
        assert terminal.finish() == 0, terminal.screen
    sync(desk, guest)
    assert guest.holders("zanzibar") == [] and "prices are in cents" in guest.found(project="blog")
    assert len(desk.found("zanzibar", project=SHOP)) == 5

    desk.cli("hive", "assign", SHOP, "first", "--move")
    sync(desk, guest)
    assert sorted(guest.found("zanzibar", project=SHOP)) == sorted(desk.found("zanzibar", project=SHOP))
    assert len(guest.found("zanzibar", project=SHOP)) == 5


def test_a_crash_loses_nothing_and_a_second_run_finishes(desk):
    texts = [f"finding {number} about part {number * 7}" for number in range(1_500)]
    desk.remember_all(texts, project="shop")
    create_hive(desk, "team")

    def arrived():
        return desk.request("POST", "/v1/status", "{}", {"Hivenode-Hive": "team"})[1]["memories"]

    with desk.launch("hive", "assign", "shop", "team", "--move") as moving:
        eventually(arrived)
        desk.kill()
        moving.communicate()
    assert desk.start().cli("export", "all.jsonl", "--project", "shop")["exported"] == len(texts)
    desk.cli("hive", "assign", "shop", "team", "--move")
    assert arrived() == len(texts)
