"""Pages of a node's neighbours, and the graph of what is new."""

from tests.node.hives.people import create_hive


def every_page(device, **fields):
    names, offset = [], 0
    while offset is not None:
        page = device.post("neighbours", offset=offset, **fields)
        assert page["neighbours"]
        names += [node["name"] for node in page["neighbours"]]
        offset = page["next_offset"]
    return sorted(names)


def test_pages_give_every_neighbour_once_across_hives(desk):
    create_hive(desk, "team", "shop")
    ours = [f"job {number} calls the Blue Service" for number in range(30)]
    theirs = [f"cron {number} waits for the blue service" for number in range(7)]
    desk.remember_all([*ours, *(f"service {number} is not blue" for number in range(40))])
    desk.remember_all(theirs, project="shop", kind="preference")

    assert every_page(desk, name="Blue Service") == sorted([*ours, *theirs])
    assert every_page(desk, name="Blue Service", kind="preference", limit=3) == theirs
    assert every_page(desk, name="Blue Service", project="blog") == sorted(ours)
    assert desk.post("neighbours", name="Blue Service")["kinds"] == {"fact": 70, "preference": 7}


def test_a_note_has_all_its_backlinks_from_notes_and_memories(desk):
    desk.post("note_write", name="runbook", text="steps")
    desk.remember_all(["read [[Runbook]] before a deploy", "the runbook is long"])
    for number in range(205):
        desk.post("note_write", name=f"day {number}", text="as in [[runbook]]")
    assert desk.post("neighbours", name="runbook")["kinds"] == {"note": 205, "fact": 1}
    assert len(set(every_page(desk, name="runbook", limit=50))) == 206


def test_any_memory_can_be_the_centre_and_the_newest_give_a_start(desk):
    old = desk.remember("the Kafka cluster has three brokers")
    new = desk.remember("the cluster has five brokers", replaces=old["id"], tags=["infra"])
    upcoming = desk.remember("Redis will take over", valid_from="2999-01-01")
    desk.remember("backups go to Glacier")

    around = desk.post("neighbours", name=old["id"][:10])

    assert [node["id"] for node in (*around["neighbours"], *around["beyond"])] == [new["id"], "tag:infra"]
    assert {edge["kind"] for edge in around["edges"]} == {"replaces", "tagged"}
    assert desk.post("neighbours", name=upcoming["id"])["centre"]["id"] == upcoming["id"]
    newest = desk.cli("graph", "--recent", "1")["nodes"]
    assert {node["name"] for node in newest} == {"backups go to Glacier", "Glacier"}
