"""A project that has memories in two hives, because it was assigned or moved."""

import pytest

from tests.node.hives.people import create_hive, found_in


@pytest.fixture(autouse=True)
def team(desk):
    create_hive(desk, "team")


def move(desk):
    return desk.cli("hive", "assign", "shop", "team", "--move")


def test_an_id_from_before_the_move_reaches_the_copy(desk):
    task = desk.post("task_add", text="rotate the key", project="shop")
    wrong, old = (desk.remember(text, project="shop") for text in ("the queue is NATS", "the port is 5433"))
    move(desk)

    desk.cli("task", "done", task["id"][:10])
    desk.cli("retract", wrong["id"], "--channel", "sense")
    corrected = desk.remember("the port is 6543", replaces=old["id"])

    assert desk.post("task_list", project="shop")["tasks"] == [] and corrected["replaces"]
    assert "NATS" not in desk.post("context", project="shop")["text"]
    assert found_in(desk, "port") == {"the port is 6543": "team"}


def test_counts_usage_and_handoffs_go_by_the_copies(desk):
    shop = {"project": "shop"}
    for name in ("rota", "plan", "menu"):
        desk.post("note_write", name=name, text="text", **shop)
        task = desk.post("task_add", text=f"write the {name}", **shop)
        desk.remember(f"Ines owns the {name}", entities=["Ines"], **shop)
    used = desk.remember("the queue is NATS", **shop)
    desk.post("used", ids=[used["id"]], session="one")
    handoff = desk.post("handoff", **shop)
    move(desk)

    for operation, field in (("note_list", "notes"), ("task_list", "tasks"), ("task_board", "tasks")):
        page = desk.post(operation, limit=1, **shop)
        assert (len(page[field]), page["omitted"]) == (1, 2), operation
    assert desk.post("entity_show", name="Ines", limit=1, **shop)["omitted"] == 2
    assert [each["memories"] for each in desk.post("entity_list", **shop)["entities"]] == [3]
    # The handoff stays behind, and is the one memory that the first hive still adds.
    assert [(each["name"], each["memories"]) for each in desk.post("project_list")["projects"]] == [
        ("shop", 11)
    ]
    assert desk.post("note_list", offset=2, limit=1)["omitted"] == 0
    usage = desk.post("usage", **shop)
    assert ([(each["memory"]["hive"], each["used"]) for each in usage["memories"]], usage["never"]) == (
        [("team", 1)],
        3,
    )
    desk.post("task_done", id=task["id"])
    handed = desk.post("show", id=handoff["id"])["hands_over"]
    assert [each["text"] for each in handed if each["state"] == "closed"] == [task["text"]]


@pytest.mark.parametrize("verb", [["forget"], ["erase", "--yes"]])
def test_hiding_the_copy_keeps_the_original_hidden_and_says_where_that_is(desk, verb):
    original = desk.remember("the courier costs 90 a day", project="shop")
    move(desk)
    (copy,) = desk.post("search")["results"]

    said = desk.run("owner", *verb, copy["id"], "--hive", "team").stdout

    assert f"hivenode owner {verb[0]} {original['id'][:10]} --hive first" in said and found_in(desk) == {}


def test_a_dispute_is_not_settled_by_the_move_and_relations_come_along(desk, laptop):
    disputed, one, other = (
        desk.remember(text, project="shop")
        for text in ("the queue is NATS", "deploys need a tag", "releases are weekly")
    )
    desk.post("relate", new=one["id"], old=other["id"], relation="contradicts")
    laptop.post("sync")
    laptop.post("retract", id=disputed["id"], channel="sense")

    (source,) = move(desk)["sources"]

    copies = {each["text"]: each for each in desk.cli("search", "--hive", "team")["results"]}
    assert source["left"] == {"contested": 1} and disputed["text"] not in copies
    (link,) = desk.post("show", id=copies[one["text"]]["id"])["related"]
    assert (link["relation"], link["id"]) == ("conflicts", copies[other["text"]]["id"])


def test_a_note_that_stayed_behind_is_not_begun_afresh(desk):
    desk.post("note_append", name="Journal", text="first day", project="shop")
    desk.cli("hive", "assign", "shop", "team")

    assert "--move" in desk.refused("note", "append", "journal", "second day", "--project", "shop")["message"]
    move(desk)
    assert desk.post("note_append", name="journal", text="second day", project="shop")["text"] == (
        "first day\nsecond day\n"
    )


def test_a_correction_across_hives_ends_the_old_value_and_inherits_no_tags(desk):
    tagged = desk.remember("the launch is in May", project="shop", tags=["falcon"], entities=["Falcon"])
    desk.remember("the port is 5433", project="shop", key="port")
    desk.cli("hive", "assign", "shop", "team")

    corrected = desk.remember("the launch is in June", replaces=tagged["id"])
    desk.remember("the port is 6543", project="shop", key="port")

    given = desk.post("context", project="shop")["text"]
    assert "falcon" not in str([corrected["tags"], corrected["entities"]]).lower()
    assert "6543" in given and "5433" not in given and "May" not in given
