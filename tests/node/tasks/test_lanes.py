"""Tasks by lane, and one task's story, on real nodes."""

from tests.harness import eventually
from tests.node.dispatch.test_dispatch import arrive, dispatch
from tests.node.hives.people import create_hive


def lanes(device, **fields):
    return {lane["name"]: lane for lane in device.post("task_lanes", **fields)["lanes"]}


def ids(lane):
    return [task["id"] for task in lane["tasks"]]


def test_each_task_is_in_one_lane_and_the_next_in_line_gets_the_next_offer(desk):
    def add(text, **fields):
        return desk.post("task_add", text=text, project="shop", **fields)["id"]

    arrive(desk, "codex", "qa")
    arrive(desk, "claude", "code")
    goal, free = add("launch the new checkout"), add("rotate the staging certificates")
    signed, done = add("sign the contract", person="owner", parent=goal), add("add the form", parent=goal)
    desk.post("task_done", id=done)
    desk.post("task_claim", id=goal, agent="gemini")
    offered = dispatch(desk, "test the signup flow")["task"]["id"]

    found = lanes(desk)
    expected = {"person": [signed], "open": [free], "offered": [offered], "claimed": [goal], "done": [done]}
    assert {name: ids(lane) for name, lane in found.items()} == expected
    assert [found["claimed"]["tasks"][0][name] for name in ("subtasks", "subtasks_done")] == [2, 1]
    assert found["done"]["tasks"][0]["parent_text"] == "launch the new checkout"
    assert [lane["total"] for lane in lanes(desk, parent=goal).values()] == [1, 0, 0, 0, 1]
    assert not any(lane["total"] for lane in lanes(desk, project="blog").values())

    candidates = desk.cli("task", "show", offered)["candidates"]
    assert [each["agent"] for each in candidates if each["score"] is not None] == ["claude"]
    desk.post("task_decline", id=offered, agent="codex")
    eventually(
        lambda: (desk.post("task_show", id=offered)["task"]["assignee"] or {}).get("agent") == "claude"
    )
    shown = desk.post("task_show", id=offered, offset=1, limit=2)
    assert ([each["action"] for each in shown["receipts"]], shown["omitted"]) == (["declined", "offered"], 1)
    assert "declined by codex on desk" in desk.run("task", "show", offered).stdout


def test_pages_cross_hives_and_a_moved_task_counts_once(desk):
    def add(number, project):
        return desk.post("task_add", text=f"migrate the table number {number}", project=project)["id"]

    moved = [add(number, "shop") for number in range(4)]
    create_hive(desk, "team")
    desk.cli("hive", "assign", "shop", "team", "--move", "--yes")
    for number in range(4, 9):
        add(number, ("shop", "blog")[number % 2])

    whole = lanes(desk)["open"]
    pages = [lanes(desk, lane="open", offset=offset, limit=4)["open"] for offset in (0, 4, 8, 12)]
    assert [(page["total"], page["omitted"]) for page in pages] == [(9, 5), (9, 1), (9, 0), (9, 0)]
    assert [each for page in pages for each in ids(page)] == ids(whole)
    assert [task["hive"] for task in whole["tasks"][:4]] == ["team", "first", "team", "first"]
    assert desk.post("task_show", id=moved[0])["task"]["hive"] == "team"
